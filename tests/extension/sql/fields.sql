SET TIME ZONE 'UTC';
SET DateStyle = ISO;

-- The seconds are unsigned.
SELECT id, objectid_timestamp(id)
FROM unnest('{000000000000000000000000, 7fffffffffffffffffffffff, 800000000000000000000000,
              ffffffffffffffffffffffff, 58ce9d76c65f10f0e30f5510}'::objectid[]) AS id;

-- Fractions are dropped, on both sides of 2000.
SELECT time, objectid_min(time), objectid_max(time), objectid_timestamp(objectid_generate(time)) AS generated
FROM unnest('{1970-01-01, "1999-12-31 23:59:59.999999", "2017-03-19 15:02:14.9",
              "2106-02-07 06:28:15.999999"}'::timestamptz[]) AS time;

-- Nothing wraps.
SELECT objectid_min('1969-12-31 23:59:59.999999');
\set VERBOSITY sqlstate
SELECT objectid_min('2106-02-07 06:28:16');
SELECT objectid_min('infinity');
SELECT objectid_max('-infinity');
SELECT objectid_max('294276-01-01');
SELECT objectid_generate('4000-01-01 BC');
SELECT objectid_generate('infinity');
SELECT objectid_from_parts('2107-01-01', '\x0000000000', 0);
\set VERBOSITY default

SELECT * FROM objectid_parts('58ce9d76c65f10f0e30f5510');
SELECT objectid_from_parts(generated_at => '2017-03-19 15:02:14', random => '\xc65f10f0e3', counter => 1004816);
SELECT count(*) FILTER (WHERE objectid_from_parts(generated_at, random, counter) = id) AS round_trips
FROM generate_series(1, 1000) AS n, CAST(left(md5(n::text), 24) AS objectid) AS id, objectid_parts(id);
SELECT objectid_from_parts('2020-01-01', '\xffffffffff', 16777215);
SELECT objectid_from_parts('2020-01-01', '\xffffffffff', 16777216);
SELECT objectid_from_parts('2020-01-01', '\xffffffffff', -1);
SELECT objectid_from_parts('2020-01-01', '\xffffffff', 0);
