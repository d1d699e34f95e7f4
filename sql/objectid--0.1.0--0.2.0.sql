-- From 0.1.0 to 0.2.0. The rules at the top of objectid.sql hold here too.

\echo Use "ALTER EXTENSION objectid UPDATE" to load this file. \quit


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
