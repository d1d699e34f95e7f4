-- From 0.2.0 to 0.3.0. The rules at the top of objectid.sql hold here too.

\echo Use "ALTER EXTENSION objectid UPDATE" to load this file. \quit


-- Time bounds
-- -----------

DROP FUNCTION
    objectid_list_lower_bound(timestamptz[], integer, integer),
    objectid_list_upper_bound(timestamptz[], integer, integer),
    objectid_recheck(boolean),
    objectid_recheck(boolean, timestamptz),
    objectid_recheck_support(internal),
    objectid_step_lower_bound(anyelement, boolean, text[]),
    objectid_step_upper_bound(anyelement, boolean, text[]);

CREATE FUNCTION objectid_step_lower_bound(operator text, skips_overflow boolean, VARIADIC "any")
    RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_lower_bound_steps' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_step_lower_bound(text, boolean, "any")
    IS 'the lowest id whose time, taken through the calls, may compare so with the operand';

CREATE FUNCTION objectid_step_upper_bound(operator text, skips_overflow boolean, VARIADIC "any")
    RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_upper_bound_steps' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_step_upper_bound(text, boolean, "any")
    IS 'the highest id whose time, taken through the calls, may compare so with the operand';


-- BRIN
-- ----
-- Each calls BRIN's function of that name, in a way that works on a domain too.

CREATE FUNCTION objectid_brin_minmax_add_value(internal, internal, internal, internal)
    RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_brin_minmax_add_value(internal, internal, internal, internal)
    IS 'BRIN support';

CREATE FUNCTION objectid_brin_minmax_consistent(internal, internal, internal) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_brin_minmax_consistent(internal, internal, internal) IS 'BRIN support';

CREATE FUNCTION objectid_brin_minmax_union(internal, internal, internal) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_brin_minmax_union(internal, internal, internal) IS 'BRIN support';

CREATE FUNCTION objectid_brin_minmax_multi_add_value(internal, internal, internal, internal)
    RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_brin_minmax_multi_add_value(internal, internal, internal, internal)
    IS 'BRIN support';

CREATE FUNCTION objectid_brin_minmax_multi_consistent(internal, internal, internal, integer)
    RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_brin_minmax_multi_consistent(internal, internal, internal, integer)
    IS 'BRIN support';

CREATE FUNCTION objectid_brin_minmax_multi_union(internal, internal, internal) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_brin_minmax_multi_union(internal, internal, internal)
    IS 'BRIN support';


-- Nothing below creates an object, and its queries must not meet a user's operators.
SET LOCAL search_path = pg_catalog, pg_temp;

-- No command replaces a function of an operator class, and dropping the class would drop its
-- indexes. So this writes the rows that CREATE OPERATOR CLASS would have.
WITH replaced AS (
    UPDATE pg_amproc SET amproc = wrapper.oid
    FROM pg_extension, pg_opfamily family, pg_proc built_in, pg_proc wrapper
    WHERE extname = 'objectid'
      AND family.oid = amprocfamily AND opfnamespace = extnamespace
      AND opfname IN ('objectid_minmax_ops', 'objectid_minmax_multi_ops')
      AND built_in.oid = amproc AND amprocnum IN (2, 3, 4)
      AND (wrapper.pronamespace, wrapper.proname, wrapper.proargtypes)
        = (extnamespace, 'objectid_' || built_in.proname, built_in.proargtypes)
    RETURNING pg_amproc.oid, amproc
)
INSERT INTO pg_depend (classid, objid, objsubid, refclassid, refobjid, refobjsubid, deptype)
SELECT 'pg_amproc'::regclass, oid, 0, 'pg_proc'::regclass, amproc, 0, 'n' FROM replaced;


-- The schema
-- ----------
-- public is where a plain CREATE EXTENSION used to put it. Any other schema was somebody's choice.

DO $$
DECLARE
    home name := (
        SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
        WHERE extname = 'objectid'
    );
    client_level text := current_setting('client_min_messages');
    added text;
    obstacle text;
BEGIN
    IF home = 'public' THEN
        BEGIN
            ALTER EXTENSION objectid SET SCHEMA pg_catalog;

            -- The extension's owner can add their own objects to it, and in pg_catalog those would
            -- capture other users' queries. Our snapshot may not show that one is a member, but it
            -- does show every row that the move wrote.
            WITH superuser AS (SELECT oid FROM pg_roles WHERE rolsuper), not_ours AS (
                SELECT tableoid, oid, xmin FROM pg_proc
                WHERE proowner NOT IN (TABLE superuser)
                   OR probin IS DISTINCT FROM 'MODULE_PATHNAME'
                      AND oid NOT IN ('min(objectid)'::regprocedure, 'max(objectid)'::regprocedure)
                UNION ALL SELECT tableoid, oid, xmin FROM pg_operator
                WHERE oprowner NOT IN (TABLE superuser) OR oprleft <> 'objectid'::regtype
                UNION ALL SELECT tableoid, oid, xmin FROM pg_class
                UNION ALL SELECT tableoid, oid, xmin FROM pg_type
                WHERE 'objectid'::regtype NOT IN (oid, typelem)
                UNION ALL SELECT tableoid, oid, xmin FROM pg_collation
                UNION ALL SELECT tableoid, oid, xmin FROM pg_conversion
                UNION ALL SELECT tableoid, oid, xmin FROM pg_ts_config
                UNION ALL SELECT tableoid, oid, xmin FROM pg_ts_dict
            )
            SELECT pg_describe_object(tableoid, oid, 0) INTO added FROM not_ours
            WHERE xmin = (SELECT xmin FROM pg_extension WHERE extname = 'objectid');
            IF FOUND THEN
                RAISE feature_not_supported
                USING MESSAGE = added || ' was added to it; use ALTER EXTENSION objectid DROP';
            END IF;
            home := 'pg_catalog';

            -- A script's notices are hidden unless it asks.
            SET LOCAL client_min_messages = notice;
            RAISE NOTICE 'extension "objectid" moved from schema "public" to "pg_catalog"'
            USING HINT = 'Take the schema off names such as public.objectid in your SQL.';
            PERFORM set_config('client_min_messages', client_level, true);
        EXCEPTION
            WHEN feature_not_supported OR duplicate_object OR duplicate_function OR unique_violation
            THEN obstacle := format(' The extension could not be moved: %s.', SQLERRM);
        END;
    END IF;

    IF home <> 'pg_catalog' THEN
        RAISE WARNING 'extension "objectid" is in schema "%", where a restore can lose tables', home
        USING DETAIL = concat('A restore finds operators only in pg_catalog. It cannot create what '
                'compares ids with IS DISTINCT FROM, NULLIF, CASE, JOIN USING or as rows.', obstacle),
            HINT = 'As a superuser, run ALTER EXTENSION objectid SET SCHEMA pg_catalog.';
    END IF;
END
$$;
