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
