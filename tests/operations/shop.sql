-- A database that uses the type in every place where a definition can hold it.
-- A test that wants the extension in another schema creates it first.
CREATE EXTENSION IF NOT EXISTS objectid;
CREATE EXTENSION amcheck;

CREATE TABLE customers (id objectid PRIMARY KEY DEFAULT objectid_generate(), name text);

CREATE TABLE orders (
    id       objectid PRIMARY KEY DEFAULT objectid_generate(),
    customer objectid REFERENCES customers,
    related  objectid[],
    CHECK (id <> '000000000000000000000000')
);
CREATE INDEX by_time ON orders (objectid_timestamp(id));
CREATE INDEX by_related ON orders USING gin (related);

CREATE TABLE hashed (id objectid PRIMARY KEY DEFAULT objectid_generate()) PARTITION BY HASH (id);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 3, REMAINDER 0);
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 3, REMAINDER 1);
CREATE TABLE hashed_2 PARTITION OF hashed FOR VALUES WITH (MODULUS 3, REMAINDER 2);

CREATE TABLE ranged (id objectid PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE ranged_early PARTITION OF ranged
    FOR VALUES FROM (MINVALUE) TO (objectid_min('2040-01-01'));
CREATE TABLE ranged_late PARTITION OF ranged DEFAULT;

-- One column for each operator class, so that a query chooses its index.
CREATE TABLE indexed (
    btree objectid, hash objectid, gist objectid, gin objectid,
    minmax objectid, multi objectid, bloom objectid
);
ALTER TABLE indexed REPLICA IDENTITY FULL;
CREATE INDEX by_btree ON indexed (btree);
CREATE INDEX by_hash ON indexed USING hash (hash);
CREATE INDEX by_gist ON indexed USING gist (gist);
CREATE INDEX by_gin ON indexed USING gin (gin);
CREATE INDEX by_minmax ON indexed USING brin (minmax);
CREATE INDEX by_multi ON indexed USING brin (multi objectid_minmax_multi_ops);
CREATE INDEX by_bloom ON indexed USING brin (bloom objectid_bloom_ops);

CREATE VIEW late_orders AS
SELECT o.id, name FROM orders o JOIN customers c ON c.id = o.customer
WHERE objectid_timestamp(o.id) >= '2040-01-01';

CREATE VIEW last_orders AS SELECT customer, max(id) FROM orders GROUP BY customer;
