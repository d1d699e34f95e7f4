CREATE EXTENSION amcheck;

SELECT amname, opcname, opcdefault, amvalidate(c.oid)
FROM pg_opclass AS c JOIN pg_am AS m ON m.oid = opcmethod
WHERE opcintype = 'objectid'::regtype ORDER BY 1, 2;

-- Built by a sort with abbreviated keys, by one that gives them up, and by inserts.
CREATE TABLE ids (spread objectid, burst objectid, repeated objectid);
CREATE INDEX inserted ON ids (spread DESC, burst);
INSERT INTO ids
SELECT left(md5(n::text), 24), '6500000000' || left(md5(n::text), 14), left(md5((n % 20)::text), 24)
FROM generate_series(1, 40000) AS n;
CREATE INDEX abbreviated ON ids (spread);
CREATE INDEX aborted ON ids (burst);
CREATE INDEX deduplicated ON ids (repeated);
CREATE INDEX not_deduplicated ON ids (repeated) WITH (deduplicate_items = off);
SELECT indexrelid::regclass, bt_index_parent_check(indexrelid, heapallindexed => true, rootdescend => true)
FROM pg_index WHERE indrelid = 'ids'::regclass ORDER BY indexrelid;
SELECT pg_relation_size('deduplicated') * 3 < pg_relation_size('not_deduplicated') AS deduplicates;

CREATE UNIQUE INDEX ON ids (burst);
INSERT INTO ids (burst) VALUES ('6500000000' || left(md5('1'), 14));
