-- Changes a database from one edition to the other, in place. See docs/portable.md.
--
--     psql --set=to=extension --file=sql/convert.sql
--     psql --set=to=portable --file=sql/convert.sql
--
-- portable.sql does the work, as it does for an update: everything is kept, or nothing changes.

\set ON_ERROR_STOP on
\if :{?to}
\else
    \set to ''
\endif
BEGIN;

SELECT set_config('objectid_portable.to', :'to', true) \gset
DO $$
DECLARE
    wanted text := current_setting('objectid_portable.to');
    found text := (SELECT CASE typtype WHEN 'd' THEN 'portable' WHEN 'b' THEN 'extension' END
                   FROM pg_type WHERE oid = to_regtype('objectid'));
    old_schema name := (SELECT nspname FROM pg_type JOIN pg_namespace n ON n.oid = typnamespace
                        WHERE pg_type.oid = to_regtype('objectid'));
    new_schema name := CASE wanted WHEN 'extension' THEN 'pg_catalog' ELSE current_schema() END;
    -- The catalog records no dependency for a body that is a string.
    functions text := (
        SELECT string_agg(oid::regprocedure::text, ', ') FROM pg_proc
        WHERE strpos(lower(translate(prosrc, '"', '')), lower(old_schema) || '.objectid') > 0);
BEGIN
    IF wanted NOT IN ('extension', 'portable') THEN
        RAISE 'give --set=to=extension or --set=to=portable';
    ELSIF found IS NULL THEN
        RAISE 'neither edition of objectid is on the search_path';
    ELSIF found = wanted THEN
        RAISE 'this database already has the % edition', wanted;
    ELSIF functions IS NOT NULL AND old_schema <> new_schema THEN
        RAISE 'cannot replace objectid while these functions name its schema: %', functions
        USING HINT = format('It will be in %I. Take "%s." off its names.', new_schema, old_schema);
    END IF;
END $$;

-- portable.sql calls this when the columns are text, and nothing else needs the old edition.
CREATE FUNCTION pg_temp.objectid_remove_edition() RETURNS void LANGUAGE plpgsql
SET client_min_messages = warning AS $$
BEGIN
    IF current_setting('objectid_portable.to') = 'portable' THEN
        DROP EXTENSION objectid;
        RETURN;
    END IF;
    -- What version 0.2.0 lacks is skipped, without a notice.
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
END $$;

\ir portable.sql
DROP FUNCTION pg_temp.objectid_remove_edition;
COMMIT;
