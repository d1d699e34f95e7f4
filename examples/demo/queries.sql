-- New rows get their ids from the column default.
INSERT INTO orders (customer, total)
SELECT _id, 25 FROM customers ORDER BY _id LIMIT 3
RETURNING _id, objectid_timestamp(_id) AS created, total;

-- A time range, though the table has no time column.
SELECT _id, objectid_timestamp(_id) AS created, shipping__city, total FROM orders
WHERE objectid_timestamp(_id) >= '2025-02-14 06:00' AND objectid_timestamp(_id) < '2025-02-14 14:00'
ORDER BY _id;

-- The planner turns it into a range of the primary key.
EXPLAIN (ANALYZE, TIMING OFF, SUMMARY OFF)
SELECT * FROM orders
WHERE objectid_timestamp(_id) >= '2025-02-14 06:00' AND objectid_timestamp(_id) < '2025-02-14 14:00';

-- Newest first, from the same index and with no sort.
SELECT _id, objectid_timestamp(_id) AS created, total FROM orders ORDER BY created DESC LIMIT 10;

EXPLAIN (COSTS OFF) SELECT * FROM orders ORDER BY objectid_timestamp(_id) DESC LIMIT 10;
