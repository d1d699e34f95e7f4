-- From 0.3.0 to 0.4.0. The rules at the top of objectid.sql hold here too.

\echo Use "ALTER EXTENSION objectid UPDATE" to load this file. \quit

-- In pg_catalog, a script has no other schema on its search_path, and an event trigger would not
-- find its own tables. pg_catalog stays first, so no name below changes its meaning.
SELECT pg_catalog.set_config(
    'search_path', pg_catalog.concat_ws(', ', 'pg_catalog', nullif(reset_val, ''), 'pg_temp'), true)
FROM pg_catalog.pg_settings
WHERE name = 'search_path' AND pg_catalog.current_schema() = 'pg_catalog';


-- Time bounds
-- -----------

DROP FUNCTION
    objectid_step_lower_bound(text, boolean, "any"),
    objectid_step_upper_bound(text, boolean, "any");

CREATE FUNCTION objectid_step_lower_bound(operator text, VARIADIC "any") RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_step_lower_bound_0_4' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_step_lower_bound(text, "any")
    IS 'the lowest id whose time, taken through the calls, may compare so with the operand';

CREATE FUNCTION objectid_step_upper_bound(operator text, VARIADIC "any") RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_step_upper_bound_0_4' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_step_upper_bound(text, "any")
    IS 'the highest id whose time, taken through the calls, may compare so with the operand';


-- Names that other extensions have stored
-- ---------------------------------------
-- TimescaleDB and pg_partman store a function's schema by name, so moving the extension, as the
-- update to 0.3.0 used to, left them with names that lead nowhere.

-- Nothing below may be DDL, and its queries must not meet a user's operators.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
    home pg_namespace := (
        SELECT n FROM pg_namespace n JOIN pg_extension ON extnamespace = n.oid
        WHERE extname = 'objectid');
    -- We run as a superuser for any caller, and using a table can run its owner's code.
    trusted_tables oid[] := ARRAY(
        SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind = 'r' AND ARRAY[relowner, nspowner] <@ ARRAY(
            SELECT oid FROM pg_roles WHERE rolsuper));
    callers_role text := current_setting('session_replication_role');
    setting record;
BEGIN
    -- Others may have the right to add a trigger to such a table.
    SET LOCAL session_replication_role = replica;

    IF to_regclass('_timescaledb_catalog.dimension') = ANY (trusted_tables) THEN
        UPDATE _timescaledb_catalog.dimension SET partitioning_func_schema = home.nspname
        WHERE partitioning_func ~ '^objectid_'
            AND partitioning_func IN (SELECT proname FROM pg_proc WHERE pronamespace = home.oid)
            AND (partitioning_func_schema, partitioning_func) NOT IN (
                SELECT nspname, proname FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace);
    END IF;

    FOR setting IN
        SELECT attrelid::regclass, attname FROM pg_extension
        JOIN pg_class c ON relnamespace = extnamespace JOIN pg_attribute ON attrelid = c.oid
        WHERE extname = 'pg_partman' AND relname IN ('part_config', 'part_config_sub')
            AND attname ~ 'time_(en|de)coder$' AND c.oid = ANY (trusted_tables)
    LOOP
        EXECUTE format($update$
            UPDATE ONLY %s SET %I = $1 || '.' || split_part(%2$I, '.', -1)
            WHERE CASE WHEN split_part(%2$I, '.', -1) IN ('objectid_min', 'objectid_timestamp')
                       THEN to_regproc(%2$I) IS NULL END
        $update$, setting.attrelid, setting.attname) USING quote_ident(home.nspname);
    END LOOP;

    PERFORM set_config('session_replication_role', callers_role, true);

    -- An update cannot move it: clients and other servers may name the schema, unseen from here.
    IF home.nspname <> 'pg_catalog' THEN
        RAISE WARNING 'extension "objectid" is in schema "%", where a restore can lose tables',
            home.nspname
        USING DETAIL = 'A restore finds operators only in pg_catalog. It cannot create what '
                'compares ids with IS DISTINCT FROM, NULLIF, CASE, JOIN USING or as rows.',
            HINT = 'See "Move the extension" in docs/operations.md.';
    END IF;
END
$$;
