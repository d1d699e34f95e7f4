-- Random ids, and ids that differ only from the 5th, 8th, 9th or 12th byte on; each twice.
CREATE TABLE ids AS
SELECT bytes, bytes::objectid AS id
FROM generate_series(1, 3000) AS n, unnest('{0, 4, 7, 8, 11}'::int[]) AS shared, generate_series(1, 2),
     decode(repeat('80', shared) || left(md5(n::text), 24 - 2 * shared), 'hex') AS bytes;
ANALYZE ids;

SELECT count(*) AS pairs,
       count(*) FILTER (WHERE (a.id = b.id, a.id <> b.id, a.id < b.id, a.id <= b.id, a.id > b.id, a.id >= b.id)
           <> (a.bytes = b.bytes, a.bytes <> b.bytes, a.bytes < b.bytes, a.bytes <= b.bytes, a.bytes > b.bytes, a.bytes >= b.bytes)
           OR objectid_cmp(a.id, b.id) <> sign(byteacmp(a.bytes, b.bytes))) AS disagreements
FROM (SELECT * FROM ids LIMIT 400) AS a, (SELECT * FROM ids LIMIT 400) AS b;

CREATE VIEW sorts AS
SELECT ARRAY(SELECT bytes FROM ids ORDER BY id) = ARRAY(SELECT bytes FROM ids ORDER BY bytes) AS ascending,
       ARRAY(SELECT id::bytea FROM (SELECT id FROM ids ORDER BY id DESC) AS s)
           = ARRAY(SELECT bytes FROM ids ORDER BY bytes DESC) AS descending,
       ARRAY(SELECT bytes FROM ids ORDER BY id LIMIT 50) = ARRAY(SELECT bytes FROM ids ORDER BY bytes LIMIT 50) AS top;
SET work_mem = '64MB';
TABLE sorts;
SET work_mem = '64kB';
TABLE sorts;
RESET work_mem;

-- Hash values are bytea's, which hashvarlena computes for any type.
CREATE FUNCTION bytea_hash(bytea) RETURNS integer LANGUAGE internal STRICT AS 'hashvarlena';
CREATE FUNCTION bytea_hash(bytea, bigint) RETURNS bigint LANGUAGE internal STRICT AS 'hashvarlenaextended';
SELECT count(*) AS disagreements FROM ids
WHERE objectid_hash(id) <> bytea_hash(bytes) OR objectid_hash_extended(id, -7) <> bytea_hash(bytes, -7);

-- They are stored in indexes and decide partitions: these lines must never change.
SELECT id, objectid_hash(id), objectid_hash_extended(id, 0) AS seed_0, objectid_hash_extended(id, 1) AS seed_1
FROM unnest('{000000000000000000000000, 507f1f77bcf86cd799439011, ffffffffffffffffffffffff}'::objectid[]) AS id;

-- The three join methods agree with a join on bytea.
CREATE INDEX ids_id ON ids (id);
SET max_parallel_workers_per_gather = 0;
CREATE VIEW joined AS SELECT count(*), sum(bytea_hash(a.bytes || b.bytes)) FROM ids AS a JOIN ids AS b USING (id);
CREATE FUNCTION join_method() RETURNS text LANGUAGE plpgsql AS $$
DECLARE plan json;
BEGIN
    EXPLAIN (FORMAT json) SELECT * FROM joined INTO plan;
    RETURN plan #>> '{0,Plan,Plans,0,Node Type}';
END $$;
SELECT count(*), sum(bytea_hash(a.bytes || b.bytes)) FROM ids AS a JOIN ids AS b USING (bytes);
SET enable_mergejoin = off; SET enable_nestloop = off;
SELECT join_method(), * FROM joined;
SET enable_mergejoin = on; SET enable_hashjoin = off;
DISCARD PLANS;
SELECT join_method(), * FROM joined;
SET enable_nestloop = on; SET enable_mergejoin = off;
DISCARD PLANS;
SELECT join_method(), * FROM joined;
RESET ALL;

-- min and max: from an index, in parallel, and of nothing.
CREATE VIEW extremes AS SELECT min(id), max(id) FROM ids;
SELECT encode((SELECT bytes FROM ids ORDER BY bytes LIMIT 1), 'hex') AS min,
       encode((SELECT bytes FROM ids ORDER BY bytes DESC LIMIT 1), 'hex') AS max;
BEGIN;
TABLE extremes;
SELECT pg_stat_get_xact_tuples_returned('ids_id'::regclass) AS before \gset
SELECT pg_stat_get_xact_tuples_returned('ids'::regclass) AS scanned \gset
TABLE extremes;
SELECT pg_stat_get_xact_tuples_returned('ids_id'::regclass) - :before AS index_entries_read,
       pg_stat_get_xact_tuples_returned('ids'::regclass) - :scanned AS rows_scanned;
COMMIT;
DROP INDEX ids_id;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
EXPLAIN (COSTS OFF) TABLE extremes;
TABLE extremes;
SELECT min(id) IS NULL AS is_null FROM (VALUES (NULL::objectid)) AS v (id);
