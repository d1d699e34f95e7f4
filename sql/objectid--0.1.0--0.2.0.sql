-- From 0.1.0 to 0.2.0. The rules at the top of objectid.sql hold here too.

\echo Use "ALTER EXTENSION objectid UPDATE" to load this file. \quit


-- Time bounds
-- -----------

COMMENT ON FUNCTION objectid_timestamp_support(internal)
    IS 'planner support for an id''s time and text';

-- The planner asks this about id::text.
ALTER FUNCTION objectid_out(objectid) SUPPORT objectid_timestamp_support;

CREATE FUNCTION objectid_step_lower_bound(anyelement, inclusive boolean, steps text[])
    RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_step_lower_bound(anyelement, boolean, text[])
    IS 'the lowest id whose time the steps may take above that value, or to it if inclusive';

CREATE FUNCTION objectid_step_upper_bound(anyelement, inclusive boolean, steps text[])
    RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_step_upper_bound(anyelement, boolean, text[])
    IS 'the highest id whose time the steps may take below that value, or to it if inclusive';

CREATE FUNCTION objectid_list_lower_bound(timestamptz[], part integer, parts integer)
    RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_list_lower_bound(timestamptz[], integer, integer)
    IS 'the lowest id for one part of a list of times';

CREATE FUNCTION objectid_list_upper_bound(timestamptz[], part integer, parts integer)
    RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_list_upper_bound(timestamptz[], integer, integer)
    IS 'the highest id for one part of a list of times';


-- Patterns
-- --------

CREATE FUNCTION objectid_like(objectid, text) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT objectid_timestamp_support;
COMMENT ON FUNCTION objectid_like(objectid, text) IS 'implementation of the ~~ operator';

CREATE FUNCTION objectid_not_like(objectid, text) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT objectid_timestamp_support;
COMMENT ON FUNCTION objectid_not_like(objectid, text) IS 'implementation of the !~~ operator';

CREATE FUNCTION objectid_ilike(objectid, text) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT objectid_timestamp_support;
COMMENT ON FUNCTION objectid_ilike(objectid, text) IS 'implementation of the ~~* operator';

CREATE FUNCTION objectid_not_ilike(objectid, text) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT objectid_timestamp_support;
COMMENT ON FUNCTION objectid_not_ilike(objectid, text) IS 'implementation of the !~~* operator';

CREATE OPERATOR ~~ (
    LEFTARG = objectid, RIGHTARG = text, FUNCTION = objectid_like,
    RESTRICT = likesel, JOIN = likejoinsel
);
COMMENT ON OPERATOR ~~ (objectid, text) IS 'LIKE, on the id''s text';

CREATE OPERATOR !~~ (
    LEFTARG = objectid, RIGHTARG = text, FUNCTION = objectid_not_like,
    NEGATOR = ~~, RESTRICT = nlikesel, JOIN = nlikejoinsel
);
COMMENT ON OPERATOR !~~ (objectid, text) IS 'NOT LIKE, on the id''s text';

CREATE OPERATOR ~~* (
    LEFTARG = objectid, RIGHTARG = text, FUNCTION = objectid_ilike,
    RESTRICT = iclikesel, JOIN = iclikejoinsel
);
COMMENT ON OPERATOR ~~* (objectid, text) IS 'ILIKE, on the id''s text';

CREATE OPERATOR !~~* (
    LEFTARG = objectid, RIGHTARG = text, FUNCTION = objectid_not_ilike,
    NEGATOR = ~~*, RESTRICT = icnlikesel, JOIN = icnlikejoinsel
);
COMMENT ON OPERATOR !~~* (objectid, text) IS 'NOT ILIKE, on the id''s text';


-- JSON documents
-- --------------

CREATE FUNCTION objectid_from_json(json) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_json(json) IS 'cast from {"$oid": ...}, a string or a DBRef';

CREATE FUNCTION objectid_array_from_json(json) RETURNS objectid[]
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_array_from_json(json) IS 'cast from a JSON array of ids';

CREATE CAST (json AS objectid) WITH FUNCTION objectid_from_json(json) AS ASSIGNMENT;
CREATE CAST (json AS objectid[]) WITH FUNCTION objectid_array_from_json(json) AS ASSIGNMENT;

CREATE FUNCTION objectid_try_parse(jsonb) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_try_parse_jsonb'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_try_parse(jsonb) IS 'the id, or NULL if the JSON value is none';

CREATE FUNCTION objectid_plain_json(jsonb) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_plain_json(jsonb)
    IS 'the document with plain values in place of Extended JSON''s wrappers';
