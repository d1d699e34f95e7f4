-- Changes a database from one edition to the other, in place. See docs/portable.md.
--
--     psql --set=to=extension --file=sql/convert.sql
--     psql --set=to=portable --file=sql/convert.sql
--
-- The two cannot share a name, so the columns are text in between. Nothing is dropped with CASCADE:
-- any other object that needs the old edition stops the script, and the transaction undoes it all.

\set ON_ERROR_STOP on
\if :{?to}
\else
    \set to ''
\endif
BEGIN;

SELECT :'to' = 'extension' AS to_extension, set_config('objectid_portable.to', :'to', true) \gset
DO $$
DECLARE
    wanted text := current_setting('objectid_portable.to');
    found text := (SELECT CASE typtype WHEN 'd' THEN 'portable' WHEN 'b' THEN 'extension' END
                   FROM pg_type WHERE oid = to_regtype('objectid'));
BEGIN
    IF wanted NOT IN ('extension', 'portable') THEN
        RAISE 'give --set=to=extension or --set=to=portable';
    ELSIF found IS NULL THEN
        RAISE 'neither edition of objectid is on the search_path';
    ELSIF found = wanted THEN
        RAISE 'this database already has the % edition', wanted;
    END IF;
END $$;

-- Each step has a statement to run before the editions change, and one that reverses it afterwards.
CREATE TEMP TABLE objectid_steps ON COMMIT DROP AS
WITH id_columns AS (
    SELECT attrelid, attnum, attname, attinhcount,
           CASE WHEN atttypid = 'objectid'::regtype THEN '' ELSE '[]' END AS brackets
    FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE atttypid IN ('objectid'::regtype, 'objectid[]'::regtype) AND relkind IN ('r', 'p')
)
SELECT 1 AS stage,
       format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS before,
       format('ALTER TABLE %1$s ADD CONSTRAINT %2$I %3$s; '
              'COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
              conrelid::regclass, conname, pg_get_constraintdef(oid),
              obj_description(oid, 'pg_constraint')) AS after
FROM pg_constraint
WHERE contype = 'f' AND conparentid = 0 AND EXISTS (
    SELECT FROM id_columns WHERE attrelid = conrelid AND attnum = ANY (conkey)
                              OR attrelid = confrelid AND attnum = ANY (confkey))
UNION ALL
SELECT 2, format('ALTER TABLE ONLY %s ALTER %I DROP DEFAULT', adrelid::regclass, attname),
       format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT %s',
              adrelid::regclass, attname, pg_get_expr(adbin, adrelid))
FROM id_columns JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
UNION ALL
-- One statement for all of a table's columns rewrites it once. Partitions follow their parent.
SELECT 3,
       format('ALTER TABLE %s ', attrelid::regclass)
           || string_agg(format('ALTER %I TYPE text%s COLLATE "C"', attname, brackets), ', '),
       format('ALTER TABLE %s ', attrelid::regclass)
           || string_agg(format('ALTER %I TYPE objectid%s', attname, brackets), ', ')
FROM id_columns WHERE attinhcount = 0 GROUP BY attrelid
UNION ALL
-- A change of type discards the column's statistics.
SELECT DISTINCT 0, NULL, format('ANALYZE %s', attrelid::regclass) FROM id_columns;

SELECT before FROM objectid_steps ORDER BY stage \gexec

\if :to_extension
    -- What version 0.2.0 lacks is skipped, without a notice.
    SET LOCAL client_min_messages = warning;
    DROP OPERATOR IF EXISTS <> (objectid, objectid), <> (objectid, text), <> (text, objectid),
        === (objectid, objectid), === (objectid, text), === (text, objectid),
        <> ("char", text), <> (text, "char");
    DROP FUNCTION IF EXISTS objectid_try_parse(text), objectid_try_parse(jsonb),
        objectid_is_valid(text), objectid_from_text(text), objectid_from_jsonb(jsonb),
        objectid_array_from_jsonb(jsonb), objectid_to_ejson(objectid), objectid_timestamp(objectid),
        objectid_min(timestamptz), objectid_max(timestamptz), objectid_generate(),
        objectid_generate(timestamptz), objectid_plain_json(jsonb),
        objectid_internal_eq(objectid, objectid), objectid_internal_ne(objectid, objectid),
        objectid_internal_eq(objectid, text), objectid_internal_ne(objectid, text),
        objectid_internal_eq(text, objectid), objectid_internal_ne(text, objectid),
        objectid_internal_ne("char", text), objectid_internal_ne(text, "char"),
        objectid_internal_refuse, objectid_internal_at, objectid_internal_integer,
        objectid_internal_real, objectid_internal_millis, objectid_internal_date,
        objectid_internal_binary, objectid_internal_plain;
    DROP DOMAIN objectid;
    DROP FUNCTION IF EXISTS objectid_internal_locale_sorts_hex;
    DROP COLLATION IF EXISTS objectid;
    CREATE EXTENSION objectid;
\else
    DROP EXTENSION objectid;
    \ir portable.sql
\endif

SELECT after FROM objectid_steps ORDER BY stage DESC \gexec
COMMIT;
