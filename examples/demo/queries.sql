-- New rows get their ids from the column default.
INSERT INTO orders (customer, item, total)
SELECT customer, 'gift card', 25 FROM orders ORDER BY id LIMIT 3
RETURNING id, objectid_timestamp(id) AS created, item;

-- A time range, though the table has no time column.
SELECT id, objectid_timestamp(id) AS created, item, total FROM orders
WHERE objectid_timestamp(id) >= '2025-02-14 09:00' AND objectid_timestamp(id) < '2025-02-14 12:00'
ORDER BY id;

-- The planner turns it into a range of the primary key.
EXPLAIN (ANALYZE, TIMING OFF, SUMMARY OFF)
SELECT * FROM orders
WHERE objectid_timestamp(id) >= '2025-02-14 09:00' AND objectid_timestamp(id) < '2025-02-14 12:00';

-- Newest first, from the same index and with no sort.
SELECT id, objectid_timestamp(id) AS created, item, total FROM orders
ORDER BY created DESC LIMIT 10;

EXPLAIN (COSTS OFF) SELECT * FROM orders ORDER BY objectid_timestamp(id) DESC LIMIT 10;
