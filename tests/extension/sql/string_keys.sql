-- Ids bound as strings use the index.
CREATE TABLE things (id objectid PRIMARY KEY);
INSERT INTO things SELECT lpad(to_hex(n), 24, '0') FROM generate_series(1, 20000) AS n;
ANALYZE things;
SET enable_bitmapscan = off;
SET plan_cache_mode = force_generic_plan;
PREPARE by_id (varchar) AS SELECT * FROM things WHERE id = $1;
EXPLAIN (COSTS OFF) EXECUTE by_id('00000000000000000000000a');
EXECUTE by_id('00000000000000000000000a');
PREPARE by_list (text[]) AS SELECT * FROM things WHERE id = ANY ($1);
EXPLAIN (COSTS OFF) EXECUTE by_list('{}');
EXECUTE by_list('{00000000000000000000000a, 00000000000000000000000B}');
RESET enable_bitmapscan;
PREPARE by_two (varchar, varchar) AS SELECT * FROM things WHERE id IN ($1, $2);
BEGIN;
EXECUTE by_two('00000000000000000000000a', '00000000000000000000000b');
SELECT pg_stat_get_xact_tuples_returned('things'::regclass) < 100 AS no_table_scan;
COMMIT;

-- An existing string key converts with a plain ALTER, and back.
CREATE TABLE legacy (a varchar(24) PRIMARY KEY, b char(24) UNIQUE, c text, d text[]);
INSERT INTO legacy VALUES
    ('507f1f77bcf86cd799439011', '507F1F77BCF86CD799439012', NULL, '{507f1f77bcf86cd799439013}');
ALTER TABLE legacy ALTER a TYPE objectid, ALTER b TYPE objectid, ALTER c TYPE objectid, ALTER d TYPE objectid[];
SELECT pg_typeof(a), * FROM legacy;
ALTER TABLE legacy ALTER a TYPE varchar(24), ALTER b TYPE char(24), ALTER c TYPE text, ALTER d TYPE text[];
SELECT pg_typeof(a), * FROM legacy;

-- One bad key stops the conversion, and nothing changes.
INSERT INTO legacy (a) VALUES ('guest');
ALTER TABLE legacy ALTER a TYPE objectid;
SELECT pg_typeof(a), a FROM legacy ORDER BY a;
