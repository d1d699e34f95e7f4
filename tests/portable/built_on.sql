-- What an application builds on the tables of shop.sql, and an update must put back as it was.
CREATE FUNCTION norm(who objectid, name text DEFAULT 'é') RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public AS $$ BEGIN RETURN lower(name); END $$;
COMMENT ON FUNCTION norm IS 'it''s private';
REVOKE ALL ON FUNCTION norm, objectid_timestamp FROM PUBLIC;
GRANT EXECUTE ON FUNCTION norm TO reader WITH GRANT OPTION;

CREATE VIEW "Recent %s" WITH (security_barrier) AS
SELECT id, referrer, objectid_timestamp(id) AS made FROM customers
WHERE id >= objectid_min('2020-01-01 00:00:00.25+00') WITH LOCAL CHECK OPTION;
ALTER VIEW "Recent %s" ALTER id SET DEFAULT objectid_generate();
COMMENT ON VIEW "Recent %s" IS 'a view';
COMMENT ON COLUMN "Recent %s".made IS 'a column';
GRANT SELECT (id), UPDATE (referrer) ON "Recent %s" TO reader;
CREATE FUNCTION newest() RETURNS SETOF "Recent %s"
BEGIN ATOMIC SELECT * FROM "Recent %s" ORDER BY id DESC LIMIT 1; END;
CREATE VIEW tally WITH (security_invoker) AS
SELECT count(*), '0.30000000000000004'::float8 AS exact FROM newest() JOIN "Recent %s" USING (id);
CREATE PROCEDURE forget(who objectid) LANGUAGE sql AS 'SELECT FROM tally';
GRANT SELECT ON tally TO PUBLIC;
CREATE VIEW keys AS SELECT id FROM customers;
ALTER VIEW keys OWNER TO reader;

CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER instead INSTEAD OF INSERT ON tally FOR EACH ROW EXECUTE FUNCTION pass();
CREATE TRIGGER moved BEFORE UPDATE OF referrer ON customers FOR EACH ROW EXECUTE FUNCTION pass();
CREATE RULE kept AS ON DELETE TO tally DO INSTEAD NOTHING;

CREATE INDEX made ON customers (objectid_timestamp(id)) WITH (fillfactor = 80);
COMMENT ON INDEX made IS 'an index';
ALTER TABLE customers CLUSTER ON made, REPLICA IDENTITY USING INDEX customers_pkey;
CREATE INDEX ON "Odd; schema"."it's %s" USING brin (objectid_timestamp(customer));
ALTER TABLE "Odd; schema"."it's %s" ADD CHECK (customer > objectid_min('2001-01-01 00:00+00'));
CREATE STATISTICS together ON id, referrer FROM customers;

CREATE TABLE notes (token text DEFAULT objectid_generate(), about objectid, doc jsonb);
CREATE TABLE old_notes () INHERITS (notes);
ALTER TABLE notes ADD CHECK (about > '000000000000000000000000'::objectid) NOT VALID;
CREATE INDEX ON notes ((objectid_plain_json(doc) ->> 'kind'));
INSERT INTO notes (doc) VALUES ('{"kind": {"$symbol": "memo"}}');

-- These must not reach the objects that an update makes again.
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO reader;
