SET TIME ZONE 'UTC';
SET DateStyle = ISO;

-- No btree_gist is needed.
CREATE TABLE bookings (room objectid, during tstzrange, EXCLUDE USING gist (room WITH =, during WITH &&));
INSERT INTO bookings
SELECT left(md5(room::text), 24), tstzrange(day, day + '1 day')
FROM generate_series(1, 200) AS room, generate_series(timestamptz '2025-01-01', '2025-01-20', '1 day') AS day;
INSERT INTO bookings VALUES (left(md5('7'), 24), '[2025-01-05 10:00, 2025-01-05 11:00)');

-- Each existing booking conflicts, wherever the page splits have put it; other rooms and NULL do not.
WITH added AS (INSERT INTO bookings TABLE bookings ON CONFLICT DO NOTHING RETURNING 1) SELECT count(*) FROM added;
INSERT INTO bookings VALUES (left(md5('201'), 24), '(,)'), (NULL, '(,)'), (NULL, '(,)');

-- A desk may be booked twice, but only by the same person.
CREATE TABLE desks (desk objectid, person objectid, EXCLUDE USING gist (desk WITH =, person WITH <>));
INSERT INTO desks VALUES (repeat('d', 24), repeat('1', 24)), (repeat('d', 24), repeat('1', 24));
INSERT INTO desks VALUES (repeat('d', 24), repeat('2', 24));
