-- The objectid extension. Installed as objectid--<version>.sql.
--
-- A user who is no superuser may install this, in a schema that they have prepared. So every name
-- here is in pg_catalog or is made here, is matched exactly, and no function has an SQL body.
-- A query that needs looser matches first takes that schema off the search_path. No DDL may follow
-- that, because event triggers run with the script's search_path.

\echo Use "CREATE EXTENSION objectid" to load this file. \quit


-- The type
-- --------

CREATE TYPE objectid;

CREATE FUNCTION objectid_in(cstring) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_in(cstring) IS 'text input';

CREATE FUNCTION objectid_out(objectid) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_out(objectid) IS 'text output';

CREATE FUNCTION objectid_recv(internal) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_recv(internal) IS 'binary input';

CREATE FUNCTION objectid_send(objectid) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_send(objectid) IS 'binary output: the 12 bytes';

CREATE TYPE objectid (
    INPUT = objectid_in,
    OUTPUT = objectid_out,
    RECEIVE = objectid_recv,
    SEND = objectid_send,
    INTERNALLENGTH = 12,
    ALIGNMENT = char,
    STORAGE = plain
);
COMMENT ON TYPE objectid IS 'MongoDB''s ObjectId: 12 bytes that start with their creation time';

CREATE FUNCTION objectid_is_valid(text) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_is_valid(text) IS 'whether the text is an id, in any accepted form';

CREATE FUNCTION objectid_try_parse(text) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_try_parse(text) IS 'the id, or NULL if the text is none';


-- New ids
-- -------

CREATE FUNCTION objectid_generate() RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_generate() IS 'a new id';

CREATE FUNCTION objectid_generate(timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_generate_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_generate(timestamptz) IS 'a new id that carries the given time';


-- Time and the other fields
-- -------------------------

CREATE FUNCTION objectid_timestamp_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_timestamp_support(internal)
    IS 'planner support for an id''s time and text';

-- The planner asks this about id::text.
ALTER FUNCTION objectid_out(objectid) SUPPORT objectid_timestamp_support;

CREATE FUNCTION objectid_timestamp(objectid) RETURNS timestamptz
    AS 'MODULE_PATHNAME'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
    SUPPORT objectid_timestamp_support;
COMMENT ON FUNCTION objectid_timestamp(objectid) IS 'when the id was made, to the second';

CREATE FUNCTION objectid_min(timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_min(timestamptz) IS 'the lowest id of that second';

CREATE FUNCTION objectid_max(timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_max(timestamptz) IS 'the highest id of that second';

CREATE FUNCTION objectid_parts(
    objectid, OUT generated_at timestamptz, OUT random bytea, OUT counter integer
)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_parts(objectid) IS 'the three fields of an id';

CREATE FUNCTION objectid_from_parts(generated_at timestamptz, random bytea, counter integer)
    RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_parts(timestamptz, bytea, integer)
    IS 'the id with these three fields';


-- Conversions
-- -----------
-- Casts to the string types go through objectid_out, on assignment, as for every type.

CREATE FUNCTION objectid_from_text(text) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_text(text) IS 'cast from text and varchar';

CREATE FUNCTION objectid_from_char(character) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_from_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_char(character) IS 'cast from character';

CREATE FUNCTION objectid_from_name(name) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_name(name) IS 'cast from name';

CREATE FUNCTION objectid_from_bytea(bytea) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_bytea(bytea) IS 'cast from exactly 12 bytes';

CREATE FUNCTION objectid_from_jsonb(jsonb) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_jsonb(jsonb) IS 'cast from {"$oid": ...}, a string or a DBRef';

CREATE FUNCTION objectid_array_from_jsonb(jsonb) RETURNS objectid[]
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_array_from_jsonb(jsonb) IS 'cast from a JSON array of ids';

-- Implicit, because drivers bind ids as strings.
CREATE CAST (text AS objectid) WITH FUNCTION objectid_from_text(text) AS IMPLICIT;
CREATE CAST (varchar AS objectid) WITH FUNCTION objectid_from_text(text) AS IMPLICIT;
CREATE CAST (character AS objectid) WITH FUNCTION objectid_from_char(character) AS IMPLICIT;
CREATE CAST (name AS objectid) WITH FUNCTION objectid_from_name(name) AS ASSIGNMENT;
CREATE CAST (jsonb AS objectid) WITH FUNCTION objectid_from_jsonb(jsonb) AS ASSIGNMENT;
CREATE CAST (jsonb AS objectid[]) WITH FUNCTION objectid_array_from_jsonb(jsonb) AS ASSIGNMENT;
CREATE CAST (bytea AS objectid) WITH FUNCTION objectid_from_bytea(bytea);
CREATE CAST (objectid AS bytea) WITH FUNCTION objectid_send(objectid);

CREATE FUNCTION objectid_to_ejson(objectid) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_to_ejson(objectid) IS 'the id as Extended JSON: {"$oid": ...}';

CREATE FUNCTION objectid_to_uuid(id objectid, pad text DEFAULT 'left') RETURNS uuid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_to_uuid(objectid, text)
    IS 'the id with four zero bytes on the left or right';

CREATE FUNCTION objectid_from_uuid(id uuid, pad text DEFAULT 'left') RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_from_uuid(uuid, text) IS 'the inverse of objectid_to_uuid';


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


-- Operators
-- ---------

CREATE FUNCTION objectid_eq(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_eq(objectid, objectid) IS 'implementation of the = operator';

CREATE FUNCTION objectid_ne(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_ne(objectid, objectid) IS 'implementation of the <> operator';

CREATE FUNCTION objectid_lt(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_lt(objectid, objectid) IS 'implementation of the < operator';

CREATE FUNCTION objectid_le(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_le(objectid, objectid) IS 'implementation of the <= operator';

CREATE FUNCTION objectid_gt(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_gt(objectid, objectid) IS 'implementation of the > operator';

CREATE FUNCTION objectid_ge(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_ge(objectid, objectid) IS 'implementation of the >= operator';

CREATE FUNCTION objectid_range_sel(internal, oid, internal, integer) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_range_sel(internal, oid, internal, integer)
    IS 'restriction selectivity of <, <=, > and >=';

CREATE OPERATOR = (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR = (objectid, objectid) IS 'equal';

CREATE OPERATOR <> (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (objectid, objectid) IS 'not equal';

CREATE OPERATOR < (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = objectid_range_sel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (objectid, objectid) IS 'less than';

CREATE OPERATOR <= (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = objectid_range_sel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (objectid, objectid) IS 'less than or equal';

CREATE OPERATOR > (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = objectid_range_sel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (objectid, objectid) IS 'greater than';

CREATE OPERATOR >= (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = objectid_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = objectid_range_sel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (objectid, objectid) IS 'greater than or equal';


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


-- Aggregates
-- ----------

CREATE FUNCTION objectid_smaller(objectid, objectid) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_smaller(objectid, objectid) IS 'the lower of two ids';

CREATE FUNCTION objectid_larger(objectid, objectid) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_larger(objectid, objectid) IS 'the higher of two ids';

CREATE AGGREGATE min(objectid) (
    SFUNC = objectid_smaller, STYPE = objectid, COMBINEFUNC = objectid_smaller,
    SORTOP = <, PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(objectid) IS 'the lowest id';

CREATE AGGREGATE max(objectid) (
    SFUNC = objectid_larger, STYPE = objectid, COMBINEFUNC = objectid_larger,
    SORTOP = >, PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(objectid) IS 'the highest id';


-- btree
-- -----

CREATE FUNCTION objectid_cmp(objectid, objectid) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_cmp(objectid, objectid) IS 'less-equal-greater';

CREATE FUNCTION objectid_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_sortsupport(internal) IS 'sort support';

CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 objectid_cmp(objectid, objectid),
    FUNCTION 2 objectid_sortsupport(internal),
    FUNCTION 4 btequalimage(oid);


-- hash
-- ----

CREATE FUNCTION objectid_hash(objectid) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_hash(objectid) IS 'hash, the same as for the equal bytea';

CREATE FUNCTION objectid_hash_extended(objectid, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_hash_extended(objectid, bigint)
    IS 'seeded hash, the same as for the equal bytea';

CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 objectid_hash(objectid),
    FUNCTION 2 objectid_hash_extended(objectid, bigint);


-- BRIN
-- ----

CREATE FUNCTION objectid_brin_distance(internal, internal) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_brin_distance(internal, internal) IS 'BRIN multi minmax support';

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

CREATE OPERATOR CLASS objectid_minmax_ops DEFAULT FOR TYPE objectid USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_opcinfo(internal),
    FUNCTION 2 objectid_brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 objectid_brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 objectid_brin_minmax_union(internal, internal, internal);

CREATE OPERATOR CLASS objectid_minmax_multi_ops FOR TYPE objectid USING brin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 brin_minmax_multi_opcinfo(internal),
    FUNCTION 2 objectid_brin_minmax_multi_add_value(internal, internal, internal, internal),
    FUNCTION 3 objectid_brin_minmax_multi_consistent(internal, internal, internal, integer),
    FUNCTION 4 objectid_brin_minmax_multi_union(internal, internal, internal),
    FUNCTION 5 brin_minmax_multi_options(internal),
    FUNCTION 11 objectid_brin_distance(internal, internal);

CREATE OPERATOR CLASS objectid_bloom_ops FOR TYPE objectid USING brin AS
    OPERATOR 1 =,
    FUNCTION 1 brin_bloom_opcinfo(internal),
    FUNCTION 2 brin_bloom_add_value(internal, internal, internal, internal),
    FUNCTION 3 brin_bloom_consistent(internal, internal, internal, integer),
    FUNCTION 4 brin_bloom_union(internal, internal, internal),
    FUNCTION 5 brin_bloom_options(internal),
    FUNCTION 11 objectid_hash(objectid);


-- GiST
-- ----

CREATE FUNCTION objectid_gist_consistent(internal, objectid, smallint, oid, internal)
    RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gist_consistent(internal, objectid, smallint, oid, internal)
    IS 'GiST support';

CREATE FUNCTION objectid_gist_union(internal, internal) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gist_union(internal, internal) IS 'GiST support';

CREATE FUNCTION objectid_gist_compress(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gist_compress(internal) IS 'GiST support';

CREATE FUNCTION objectid_gist_penalty(internal, internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gist_penalty(internal, internal, internal) IS 'GiST support';

CREATE FUNCTION objectid_gist_picksplit(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gist_picksplit(internal, internal) IS 'GiST support';

CREATE FUNCTION objectid_gist_same(bytea, bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gist_same(bytea, bytea, internal) IS 'GiST support';

CREATE FUNCTION objectid_gist_fetch(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gist_fetch(internal) IS 'GiST support';

CREATE FUNCTION objectid_gist_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gist_sortsupport(internal) IS 'GiST support';

-- The strategy numbers are the ones that gist_translate_cmptype_common knows.
CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING gist AS
    OPERATOR 18 =, OPERATOR 19 <>, OPERATOR 20 <, OPERATOR 21 <=, OPERATOR 22 >, OPERATOR 23 >=,
    FUNCTION 1 objectid_gist_consistent(internal, objectid, smallint, oid, internal),
    FUNCTION 2 objectid_gist_union(internal, internal),
    FUNCTION 3 objectid_gist_compress(internal),
    FUNCTION 5 objectid_gist_penalty(internal, internal, internal),
    FUNCTION 6 objectid_gist_picksplit(internal, internal),
    FUNCTION 7 objectid_gist_same(bytea, bytea, internal),
    FUNCTION 9 objectid_gist_fetch(internal),
    FUNCTION 11 objectid_gist_sortsupport(internal),
    STORAGE bytea;

-- WITHOUT OVERLAPS needs a support function that earlier versions refuse.
DO $$
BEGIN
    IF pg_catalog.current_setting('server_version_num')::integer >= 180000 THEN
        ALTER OPERATOR FAMILY objectid_ops USING gist
            ADD FUNCTION 12 ("any", "any") pg_catalog.gist_translate_cmptype_common(integer);
    END IF;
END
$$;


-- GIN
-- ---

CREATE FUNCTION objectid_gin_extract_value(objectid, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gin_extract_value(objectid, internal) IS 'GIN support';

CREATE FUNCTION objectid_gin_extract_query(objectid, internal, smallint, internal, internal)
    RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gin_extract_query(objectid, internal, smallint, internal, internal)
    IS 'GIN support';

CREATE FUNCTION objectid_gin_consistent(internal, smallint, objectid, integer, internal, internal)
    RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gin_consistent(internal, smallint, objectid, integer, internal, internal)
    IS 'GIN support';

CREATE FUNCTION objectid_gin_compare_partial(objectid, objectid, smallint, internal)
    RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_gin_compare_partial(objectid, objectid, smallint, internal)
    IS 'GIN support';

CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING gin AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 objectid_cmp(objectid, objectid),
    FUNCTION 2 objectid_gin_extract_value(objectid, internal),
    FUNCTION 3 objectid_gin_extract_query(objectid, internal, smallint, internal, internal),
    FUNCTION 4 objectid_gin_consistent(internal, smallint, objectid, integer, internal, internal),
    FUNCTION 5 objectid_gin_compare_partial(objectid, objectid, smallint, internal);


-- Time bounds
-- -----------
-- For a condition on objectid_timestamp(id), an index scan calls these. Each gives the
-- lowest or highest id that can match, or NULL if none can.

CREATE FUNCTION objectid_lower_bound(timestamptz, inclusive boolean) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_lower_bound_timestamptz'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_lower_bound(timestamptz, boolean)
    IS 'the lowest id after that time, or at it if inclusive';

CREATE FUNCTION objectid_upper_bound(timestamptz, inclusive boolean) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_upper_bound_timestamptz'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_upper_bound(timestamptz, boolean)
    IS 'the highest id before that time, or at it if inclusive';

CREATE FUNCTION objectid_lower_bound(timestamp, inclusive boolean) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_lower_bound_timestamp'
    LANGUAGE c STABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_lower_bound(timestamp, boolean)
    IS 'the lowest id after that time, or at it if inclusive';

CREATE FUNCTION objectid_upper_bound(timestamp, inclusive boolean) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_upper_bound_timestamp'
    LANGUAGE c STABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_upper_bound(timestamp, boolean)
    IS 'the highest id before that time, or at it if inclusive';

CREATE FUNCTION objectid_lower_bound(date, inclusive boolean) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_lower_bound_date'
    LANGUAGE c STABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_lower_bound(date, boolean)
    IS 'the lowest id after that time, or at it if inclusive';

CREATE FUNCTION objectid_upper_bound(date, inclusive boolean) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_upper_bound_date'
    LANGUAGE c STABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_upper_bound(date, boolean)
    IS 'the highest id before that time, or at it if inclusive';

CREATE FUNCTION objectid_lower_bound(tstzrange) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_lower_bound_range'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_lower_bound(tstzrange) IS 'the lowest id that may be in the range';

CREATE FUNCTION objectid_upper_bound(tstzrange) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_upper_bound_range'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_upper_bound(tstzrange) IS 'the highest id that may be in the range';

CREATE FUNCTION objectid_day_lower_bound(date, inclusive boolean) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_day_lower_bound(date, boolean)
    IS 'the lowest id after that local day, or on it if inclusive';

CREATE FUNCTION objectid_day_upper_bound(date, inclusive boolean) RETURNS objectid
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION objectid_day_upper_bound(date, boolean)
    IS 'the highest id before that local day, or on it if inclusive';

CREATE FUNCTION objectid_step_lower_bound(operator text, VARIADIC "any") RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_step_lower_bound_0_4' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_step_lower_bound(text, "any")
    IS 'the lowest id whose time, taken through the calls, may compare so with the operand';

CREATE FUNCTION objectid_step_upper_bound(operator text, VARIADIC "any") RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_step_upper_bound_0_4' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_step_upper_bound(text, "any")
    IS 'the highest id whose time, taken through the calls, may compare so with the operand';


-- The schema
-- ----------
-- A restore finds operators only in pg_catalog, so the extension goes there unless the statement
-- named a schema. A control file cannot say that: its "schema" would refuse every older dump.
-- This stays last, so that an object of the same name in the default schema stops the install
-- instead of being hidden.

DO $$
DECLARE
    home name := pg_catalog.current_schema();
    omitted boolean := false;
    citus_propagates text := pg_catalog.current_setting('citus.enable_ddl_propagation', true);
BEGIN
    BEGIN
        CREATE FUNCTION objectid_schema_was_omitted(name) RETURNS boolean
            AS 'MODULE_PATHNAME' LANGUAGE c STRICT;
        omitted := objectid_schema_was_omitted(home);
        -- A rollback removes the function even where an event trigger forbids DROP.
        RAISE SQLSTATE 'OID01';
    -- After a syntax error, a caller's text does not parse as statements, so there is no telling.
    EXCEPTION WHEN SQLSTATE 'OID01' OR syntax_error THEN
        NULL;
    END;

    IF omitted AND citus_propagates IS NULL THEN
        ALTER EXTENSION objectid SET SCHEMA pg_catalog;
    ELSIF omitted THEN
        -- Citus's workers lack the extension so far. They get it afterwards, in its final schema.
        SET LOCAL citus.enable_ddl_propagation = off;
        ALTER EXTENSION objectid SET SCHEMA pg_catalog;
        PERFORM pg_catalog.set_config('citus.enable_ddl_propagation', citus_propagates, true);
    ELSIF home <> 'pg_catalog' THEN
        RAISE WARNING 'extension "objectid" is in schema "%", where a restore can lose tables', home
        USING DETAIL = 'A restore finds operators only in pg_catalog. It cannot create what '
                'compares ids with IS DISTINCT FROM, NULLIF, CASE, JOIN USING or as rows.',
            HINT = 'See "Move the extension" in docs/operations.md.';
    END IF;
END
$$;
