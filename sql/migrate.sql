-- Moves MongoDB's documents into typed tables, exactly or not at all. docs/migration.md is the
-- guide. Run this as the database's owner, after either edition of objectid, as often as you like:
--
--     psql --single-transaction --set=ON_ERROR_STOP=1 --file=sql/migrate.sql
--
-- Call propose, problems, load, children and foreign_keys; the rest serves them. Nothing here
-- depends on the type objectid, which is found on the caller's search_path.
--
-- `make sql/migrate.sql` joins this file from the parts in sql/migrate/. Edit those.

DO $$
DECLARE
    messages text := current_setting('client_min_messages');
BEGIN
    IF to_regtype('objectid') IS NULL THEN
        RAISE undefined_object USING MESSAGE = 'type "objectid" is not on the search_path',
            HINT = 'First run CREATE EXTENSION objectid, or sql/portable.sql.';
    END IF;
    SET LOCAL client_min_messages = warning;
    CREATE SCHEMA IF NOT EXISTS objectid_migrate;
    -- A type cannot be replaced. Only the script's own functions go with these.
    DROP TYPE IF EXISTS objectid_migrate.field, objectid_migrate.target_column CASCADE;
    PERFORM set_config('client_min_messages', messages, true);
END $$;


-- Values: which BSON type a value has, and how to read it
-- =======================================================

-- A "number" is a bare one, of the relaxed form, which does not say what type it had.
CREATE OR REPLACE FUNCTION objectid_migrate.kind(v jsonb) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN coalesce(nullif(jsonb_typeof(v), 'object'), CASE
    WHEN v ? '$oid' THEN 'id'
    WHEN v ? '$date' THEN 'date'
    WHEN v ? '$numberInt' THEN 'int'
    WHEN v ? '$numberDouble' THEN 'double'
    WHEN v ? '$numberDecimal' THEN 'decimal'
    WHEN v ? '$numberLong' THEN 'long'
    WHEN v ? '$uuid' THEN 'UUID'
    WHEN v ? '$binary' THEN CASE
        WHEN coalesce(v #>> '{$binary,subType}', v ->> '$type') IN ('4', '04')
            AND coalesce(v #>> '{$binary,base64}', v ->> '$binary') LIKE '______________________=='
        THEN 'UUID' ELSE 'binary' END
    WHEN v ? '$symbol' THEN 'symbol'
    WHEN v ? '$ref' AND v ? '$id' THEN 'DBRef'
    WHEN v ?| '{$timestamp, $regularExpression, $code, $dbPointer, $minKey, $maxKey}' THEN 'special'
    WHEN v = '{"$undefined": true}' THEN 'null'
    WHEN v IS NOT NULL THEN 'document' END);

-- SQL for whether the value is of a kind, which for the common kinds is quicker than finding its
-- kind. An object with the keys of two wrappers passes as either, and reading it then fails.
CREATE OR REPLACE FUNCTION objectid_migrate.has_kind(v text, kind text) RETURNS text STABLE
RETURN CASE
    WHEN kind IN ('string', 'number', 'boolean') THEN format('jsonb_typeof(%s) = %L', v, kind)
    WHEN kind IN ('int', 'long', 'double', 'decimal')
        THEN format('%s -> %L IS NOT NULL', v, '$number' || initcap(kind COLLATE "C"))
    WHEN kind IN ('id', 'date')
        THEN format('%s -> %L IS NOT NULL', v, CASE kind WHEN 'id' THEN '$oid' ELSE '$date' END)
    ELSE format('objectid_migrate.kind(%s) = %L', v, kind) END;

CREATE OR REPLACE FUNCTION objectid_migrate.has_fields(v jsonb) RETURNS boolean
IMMUTABLE PARALLEL SAFE
RETURN objectid_migrate.kind(v) IN ('document', 'DBRef');

-- Enough of a document to find it again, with `doc @> ...` or in MongoDB.
CREATE OR REPLACE FUNCTION objectid_migrate.identity(doc jsonb) RETURNS jsonb STABLE PARALLEL SAFE
RETURN CASE
    WHEN doc ? 'parent_id' AND doc ? 'position' THEN jsonb_strip_nulls(jsonb_build_object(
        '_id', doc -> '_id', 'parent_id', doc -> 'parent_id', 'position', doc -> 'position'))
    WHEN doc -> '_id' IS NOT NULL THEN jsonb_set('{}', '{_id}', doc -> '_id')
    ELSE coalesce(doc, 'null') END;

-- Each function from here to `readings` gives NULL for a value that it would have to change.

CREATE OR REPLACE FUNCTION objectid_migrate.whole(n numeric, highest numeric) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$ BEGIN
    RETURN CASE WHEN n = trunc(n) AND n <= highest AND -n <= highest + 1 THEN n END;
END $$;

-- A double's digits are the shortest that name it, so above 2^53 they are not its value:
-- 5.947789413087396E+17 is 594778941308739584.
CREATE OR REPLACE FUNCTION objectid_migrate.number_of_double(digits text) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    double float8 := digits;
BEGIN
    RETURN CASE WHEN abs(double) >= 2 ^ 53 AND double >= -(2 ^ 63) AND double < 2 ^ 63
        THEN double::bigint ELSE digits::numeric END;
END $$;

-- The double that equals the number: 0.5 has one, and 0.1 has none.
CREATE OR REPLACE FUNCTION objectid_migrate.equal_double(n numeric) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    mantissa numeric := abs(n);
BEGIN
    IF n IN ('NaN', 'Infinity', '-Infinity') OR n = trunc(n) AND mantissa <= 9007199254740992 THEN
        RETURN n;
    ELSIF mantissa NOT BETWEEN 1e-300 AND 1e300 THEN
        RETURN NULL;
    END IF;
    mantissa := mantissa * round(2::numeric ^ min_scale(n));
    WHILE mantissa > 9007199254740992 AND mantissa % 2 = 0 LOOP
        mantissa := div(mantissa, 2);
    END LOOP;
    RETURN CASE WHEN mantissa = trunc(mantissa) AND mantissa <= 9007199254740992 THEN n END;
END $$;

-- For digits that may be a double's own: the double that prints as them, or else equals them.
CREATE OR REPLACE FUNCTION objectid_migrate.named_double(n numeric) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$ BEGIN
    IF abs(n) BETWEEN 5e-324 AND 1.7976931348623157e308 THEN
        -- The cast to numeric keeps 15 digits. PostgreSQL prints 1e23 with more than others do.
        IF n::float8::numeric = n OR n::float8::text::numeric = n THEN
            RETURN n;
        END IF;
    END IF;
    RETURN objectid_migrate.equal_double(n);
END $$;

CREATE OR REPLACE FUNCTION objectid_migrate.equal_real(double float8) RETURNS real
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$ BEGIN
    IF double IN (0, 'NaN', 'Infinity', '-Infinity')
        OR abs(double) BETWEEN 2 ^ -149 AND 2 ^ 128 - 2 ^ 104 THEN
        RETURN CASE WHEN double::real = double THEN double END;
    END IF;
    RETURN NULL;
END $$;

-- A leading zero, as in a postcode, would be lost.
CREATE OR REPLACE FUNCTION objectid_migrate.number_in(string text) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$ BEGIN
    RETURN CASE WHEN string ~ '(?x) ^( NaN | -?Infinity
        | [+-]? ((0|[1-9][0-9]*) ([.][0-9]+)? | [.][0-9]+) ([eE][+-]?[0-9]{1,4})? )$'
        THEN string END;
END $$;

-- ISO 8601. PostgreSQL would round a finer fraction, and move a leap second.
CREATE OR REPLACE FUNCTION objectid_migrate.instant_in(string text) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$ BEGIN
    RETURN CASE WHEN string ~ '(?x) ^ [0-9]{4}-[0-9]{2}-[0-9]{2} [Tt ]
        ([01][0-9]|2[0-3]) : [0-5][0-9] (: [0-5][0-9] ([.][0-9]{1,6}0{0,3})?)?
        ([Zz] | [+-][0-9]{2} (:?[0-9]{2})?) $' THEN string::timestamptz END;
END $$;

CREATE OR REPLACE FUNCTION objectid_migrate.midnight(instant timestamptz) RETURNS date
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$ BEGIN
    RETURN CASE WHEN (instant AT TIME ZONE 'UTC')::time = '00:00'
        THEN instant AT TIME ZONE 'UTC' END;
END $$;

CREATE OR REPLACE FUNCTION objectid_migrate.bytes(v jsonb) RETURNS bytea
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    base64 text := v #>> '{$binary,base64}';
    subtype text := v #>> '{$binary,subType}';
    plain text;
BEGIN
    IF subtype ~ '^[0-9a-fA-F]{1,2}$' AND v = jsonb_build_object(
        '$binary', jsonb_build_object('base64', base64, 'subType', subtype)) THEN
        RETURN decode(base64, 'base64');
    END IF;
    plain := objectid_plain_json(v) #>> '{}';
    RETURN CASE WHEN objectid_migrate.kind(v) = 'UUID' THEN uuid_send(plain::uuid)
                ELSE plain::bytea END;
END $$;

-- Whether the object has this key and no other. Its size tells at a tenth of the cost of comparing
-- it: jsonb takes 16 bytes around one key and its string, and 8 for each further key.
CREATE OR REPLACE FUNCTION objectid_migrate.has_only(v jsonb, key text) RETURNS boolean
STABLE PARALLEL SAFE
RETURN pg_column_size(v) <= 16 + octet_length(key) + octet_length(v ->> key);

-- The SQL that each {name} in a rule stands for, by the kind of the value {v}. It may use others.
-- objectid_plain_json knows every spelling and refuses the malformed. Where `usual` holds,
-- `directly` gives the same result sooner; for some wrappers that is so only without the library.
CREATE OR REPLACE VIEW objectid_migrate.readings (name, kinds, sql, usual, directly) AS
SELECT name, kinds::text[], sql, usual, directly FROM (VALUES
    ('id', '{id}', $$objectid_try_parse({v})$$,
        $$NOT {library} AND objectid_migrate.has_only({v}, '$oid')
          AND jsonb_typeof({v} -> '$oid') = 'string' AND octet_length({v} ->> '$oid') = 24
          AND lower(({v} ->> '$oid') COLLATE "C") = {v} ->> '$oid'$$,
        $$({v} ->> '$oid')::objectid$$),
    ('id', '{DBRef}', $$objectid_try_parse({v})$$, NULL, NULL),
    ('id', '{string, symbol}', $$objectid_try_parse({text})$$, NULL, NULL),

    -- jsonb keeps a scalar as an array of one.
    ('text', '{string, boolean}', $$({v} ->> 0)$$, NULL, NULL),
    ('text', '{symbol}', $${plain}$$, NULL, NULL),
    ('text', '{id}', $${id}::text$$, NULL, NULL),
    ('text', '{number, int, long, double, decimal}', $${number}::text$$, NULL, NULL),

    ('integer', '{int}', $$objectid_plain_json({v})::bigint$$,
        $$objectid_migrate.has_only({v}, '$numberInt')$$, $$({v} ->> '$numberInt')::integer$$),
    ('integer', '{long}', $$objectid_plain_json({v})::bigint$$,
        $$objectid_migrate.has_only({v}, '$numberLong')$$, $$({v} ->> '$numberLong')::bigint$$),
    -- From the wrapper's own string, because jsonb has no negative zero.
    ('digits', '{double}',
        $$CASE WHEN objectid_plain_json({v}) IS NOT NULL THEN {v} ->> '$numberDouble' END$$,
        $$NOT {library} AND objectid_migrate.has_only({v}, '$numberDouble')
          AND {v} ->> '$numberDouble' ~ '^-?[0-9]{1,20}[.][0-9]{1,20}(E[+-][0-9][0-9])?$'$$,
        $${v} ->> '$numberDouble'$$),

    ('number', '{number}', $${v}::numeric$$, NULL, NULL),
    ('number', '{int, long}', $${integer}::numeric$$, NULL, NULL),
    ('number', '{double}', $$objectid_migrate.number_of_double({digits})$$, NULL, NULL),
    ('number', '{decimal}',
        -- NaN and Infinity end in a letter, and become strings.
        $$CASE WHEN ascii(right({v} ->> '$numberDecimal', 1)) <= ascii('9')
          THEN objectid_plain_json({v})::numeric ELSE {plain}::numeric END$$,
        $$NOT {library} AND objectid_migrate.has_only({v}, '$numberDecimal')
          AND octet_length({v} ->> '$numberDecimal') <= 34
          AND {v} ->> '$numberDecimal' ~ '^-?[0-9]+([.][0-9]+)?$'$$,
        $$({v} ->> '$numberDecimal')::numeric$$),
    ('number', '{string, symbol}', $$objectid_migrate.number_in({text})$$, NULL, NULL),

    ('double', '{double}', $$({digits})::float8$$, NULL, NULL),
    ('double', '{int}', $${integer}::float8$$, NULL, NULL),
    ('double', '{long, decimal}', $$objectid_migrate.equal_double({number})$$, NULL, NULL),
    ('double', '{number, string, symbol}', $$objectid_migrate.named_double({number})$$, NULL, NULL),

    -- Sized as in has_only: the two objects take 47 bytes, and a relaxed date under 55 in all. Up
    -- to 13 digits, multiplying an interval rounds nothing.
    ('instant', '{date}', $${relaxed instant}$$,
        $$pg_column_size({v}) BETWEEN 55 AND 47 + 13
          AND pg_column_size({v}) <= 47 + octet_length({milliseconds})$$,
        $$timestamptz 'epoch' + {milliseconds}::bigint * interval '1 ms'$$),
    ('milliseconds', '{date}', $$({v} -> '$date' ->> '$numberLong')$$, NULL, NULL),
    ('relaxed instant', '{date}', $${plain}::timestamptz$$,
        $$NOT {library} AND objectid_migrate.has_only({v}, '$date')
          AND translate(({v} ->> '$date') COLLATE "C", '123456789', '000000000') IN (
              '0000-00-00T00:00:00.000Z', '0000-00-00T00:00:00.00Z', '0000-00-00T00:00:00.0Z',
              '0000-00-00T00:00:00Z')
          AND {v} ->> '$date' NOT LIKE ALL ('{0000%, %T24%, %:60%}')$$,
        $$({v} ->> '$date')::timestamptz$$),
    ('instant', '{string, symbol}', $$objectid_migrate.instant_in({text})$$, NULL, NULL),

    ('plain', '{symbol, decimal, date}', $$(objectid_plain_json({v}) ->> 0)$$, NULL, NULL)
) AS reading (name, kinds, sql, usual, directly);


-- Rules: which value goes into which type
-- =======================================

-- The first rule for a kind and a type applies. Its `value` is NULL if this value does not fit, and
-- `needs` then says why. With no rule, no value of that kind fits. The type "other" is any that no
-- rule names. A null fits everywhere, and an array does where all its elements do.
CREATE OR REPLACE VIEW objectid_migrate.rules (place, kinds, types, value, needs) AS
SELECT row_number() OVER (), kinds::text[], types::text[], value, needs FROM (VALUES
    ('{id, DBRef, string, symbol}', '{objectid}', $${id}$$, 'an id of 24 hex digits'),
    ('{string, id, number, int, long, double, decimal, boolean, symbol}', '{text, varchar, bpchar}',
        $${text}$$, 'to be short enough'),

    ('{date}', '{timestamptz}', $${instant}$$, 'no finer a fraction than the column has'),
    ('{date}', '{timestamp}',
        $${instant} AT TIME ZONE 'UTC'$$, 'no finer a fraction than the column has'),
    ('{date}', '{date}', $$objectid_migrate.midnight({instant})$$, 'to be midnight UTC'),

    ('{int, long}', '{int8}', $${integer}$$, NULL),
    ('{int}', '{int4}', $${integer}$$, NULL),
    ('{number}', '{int8}',
        $$CASE WHEN scale({number}) = 0 AND abs({number}) < 1e18 THEN {number}::bigint
          ELSE objectid_migrate.whole({number}, 9223372036854775807) END$$,
        'a whole number in range'),
    ('{double, decimal, string, symbol}', '{int8}',
        $$objectid_migrate.whole({number}, 9223372036854775807)$$, 'a whole number in range'),
    ('{number, long, double, decimal, string, symbol}', '{int4}',
        $$objectid_migrate.whole({number}, 2147483647)$$, 'a whole number in range'),
    ('{number, int, long, double, decimal, string, symbol}', '{int2}',
        $$objectid_migrate.whole({number}, 32767)$$, 'a whole number in range'),
    ('{decimal, number, int, long, double, string, symbol}', '{numeric}',
        $${number}$$, 'a number with fewer digits'),
    ('{double, number, int, long, decimal, string, symbol}', '{float8}',
        $${double}$$, 'a number that the type holds without rounding'),
    ('{double, number, int, long, decimal, string, symbol}', '{float4}',
        $$objectid_migrate.equal_real({double})$$, 'a number that the type holds without rounding'),

    ('{boolean}', '{bool}', $${v}$$, NULL),
    ('{binary, UUID}', '{bytea}', $$objectid_migrate.bytes({v})$$, NULL),
    ('{UUID}', '{uuid}', $$encode(objectid_migrate.bytes({v}), 'hex')$$, NULL),
    ('{binary}', '{uuid}', $$NULL$$, 'subtype 4, as the driver decides the byte order of others'),

    ('{string, symbol}', '{bool}',
        $$CASE WHEN lower({text} COLLATE "C") IN ('true', 'false', 't', 'f', 'yes', 'no', '1', '0')
          THEN {text} END$$, 'true or false'),
    -- Bare hex is how a CSV export writes any binary, also a UUID in some driver's byte order.
    ('{string, symbol}', '{uuid}',
        $$CASE WHEN {text} ~ '^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$'
          THEN {text} END$$, 'a UUID with its hyphens'),
    ('{string, symbol}', '{bytea}', $$NULL$$, 'to be a binary, which only a JSON export keeps'),
    ('{string, symbol}', '{timestamptz}', $${instant}$$, 'an ISO 8601 time with a zone'),
    ('{string, symbol}', '{timestamp}',
        $$coalesce({instant}, objectid_migrate.instant_in({text} || 'Z')) AT TIME ZONE 'UTC'$$,
        'an ISO 8601 time'),
    ('{string, symbol}', '{date}',
        $$objectid_migrate.midnight(
              coalesce({instant}, objectid_migrate.instant_in({text} || 'T00:00Z')))$$,
        'an ISO 8601 date, or midnight UTC'),
    ('{string, symbol}', '{time}',
        $$CASE WHEN {text} ~ '^([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6})?)?$'
          THEN {text} END$$, 'an ISO 8601 time of day'),
    ('{string, symbol}', '{enum}',
        $$CASE WHEN {text} = ANY (enum_range(NULL::{type})::text[]) THEN {text} END$$,
        'one of the type''s labels'),
    ('{string, symbol}', '{other}',
        $$CASE WHEN concat({text}::{type}) = {text} THEN {text} END$$,
        'to be spelled as the type prints it'),

    ('{anything}', '{jsonb, json}', $$nullif(objectid_plain_json({v}), 'null')$$, NULL)
) AS rule (kinds, types, value, needs);

-- A type without its domains, and its name in the rules.
CREATE OR REPLACE FUNCTION objectid_migrate.resolve(
    INOUT type regtype, INOUT typmod integer, OUT family text, OUT element regtype)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    entry pg_type;
BEGIN
    LOOP
        SELECT * INTO entry FROM pg_type WHERE oid = type;
        EXIT WHEN entry.typtype <> 'd' OR type = 'objectid'::regtype;
        type := entry.typbasetype;
        typmod := entry.typtypmod;
    END LOOP;
    element := (SELECT oid FROM pg_type WHERE oid = entry.typelem AND typarray = type);
    family := CASE
        WHEN element IS NOT NULL THEN 'array'
        WHEN type = 'objectid'::regtype THEN 'objectid'
        WHEN entry.typtype = 'e' THEN 'enum'
        WHEN entry.typname = 'citext' THEN 'text'
        WHEN entry.typnamespace = 'pg_catalog'::regnamespace AND EXISTS (
            SELECT FROM objectid_migrate.rules WHERE entry.typname = ANY (types))
            THEN entry.typname::text
        ELSE 'other' END;
END $$;

-- The type of `conversion`'s result. A cast to it cuts nothing and checks nothing.
CREATE OR REPLACE FUNCTION objectid_migrate.base_type(declared regtype) RETURNS text
LANGUAGE plpgsql STABLE AS $$ BEGIN
    RETURN (SELECT CASE family WHEN 'array' THEN objectid_migrate.base_type(element) || '[]'
                               ELSE format_type(type, -1) END
            FROM objectid_migrate.resolve(declared, -1));
END $$;

CREATE OR REPLACE FUNCTION objectid_migrate.has_library() RETURNS boolean LANGUAGE plpgsql STABLE
AS $$ BEGIN
    RETURN (SELECT typtype = 'b' FROM pg_type WHERE oid = 'objectid'::regtype);
END $$;

-- Replaces each {name} of `readings` by its SQL for this kind.
CREATE OR REPLACE FUNCTION objectid_migrate.expand(template text, kind text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    reading record;
BEGIN
    FOR reading IN
        SELECT * FROM objectid_migrate.readings
        WHERE kind = ANY (kinds) AND strpos(template, '{' || name || '}') > 0
    LOOP
        IF reading.usual IS NOT NULL THEN
            reading.sql := format('(CASE WHEN %s THEN %s ELSE %s END)',
                                  reading.usual, reading.directly, reading.sql);
        END IF;
        template := replace(
            template, '{' || reading.name || '}', objectid_migrate.expand(reading.sql, kind));
    END LOOP;
    RETURN replace(template, '{library}', objectid_migrate.has_library()::text);
END $$;

-- SQL that turns the jsonb column `v` into a value of the type, or into NULL if it does not fit.
-- It raises an error for a malformed wrapper, or a string that the type's input function refuses.
CREATE OR REPLACE FUNCTION objectid_migrate.conversion(declared regtype, modifier integer, v text)
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    it record := objectid_migrate.resolve(declared, modifier);
    base text := objectid_migrate.base_type(declared);
    limited text := format_type(it.type, it.typmod);
    size integer := it.typmod - 4;
    scale integer := ((size & 2047) # 1024) - 1024;  -- A signed 11 bits, as in numeric.c.
    sql text;
BEGIN
    IF it.family = 'array' THEN
        sql := format($sql$(
            SELECT CASE WHEN bool_and(x IS NOT NULL OR objectid_migrate.kind(e) = 'null')
                        IS NOT FALSE THEN coalesce(array_agg(x), '{}') END
            FROM (SELECT e, %s AS x
                  FROM (SELECT jsonb_path_query(%s, 'strict $[*]') AS e) AS s OFFSET 0) AS s)$sql$,
            objectid_migrate.conversion(it.element, it.typmod, 'e'), v);
        -- The path is true if every element is an id. The library's cast is faster than a subquery.
        RETURN format($sql$CASE %s WHEN jsonb_typeof(%s) = 'array' THEN %s END$sql$,
            CASE WHEN base = 'objectid[]' AND objectid_migrate.has_library() THEN format(
                $sql$WHEN %1$s @? 'strict $[*]."$oid"' THEN %1$s::objectid[]$sql$, v) END, v, sql);
    END IF;

    WITH applicable AS (
        SELECT DISTINCT ON (kind) kind, place, n, format('(%s)::%s', replace(replace(
            objectid_migrate.expand(value, kind), '{v}', v), '{type}', limited), base) AS value
        FROM objectid_migrate.rules, unnest(kinds) WITH ORDINALITY AS listed (kind, n)
        WHERE it.family = ANY (types) ORDER BY kind, place)
    SELECT coalesce(
        min(value) FILTER (WHERE kind = 'anything'),
        format('CASE %s END', string_agg(
            format('WHEN %s THEN %s', objectid_migrate.has_kind(v, kind), value),
            ' ' ORDER BY place, n)))
    INTO sql FROM applicable;

    IF it.typmod < 0 OR it.family = 'other' THEN
        RETURN sql;
    END IF;
    -- A cast to varchar(3), numeric(10, 2) or timestamp(0) would cut or round without an error.
    RETURN format('(SELECT x FROM (SELECT %s AS x OFFSET 0) AS unlimited WHERE %s)', sql,
        CASE it.family
        WHEN 'varchar' THEN format('length(x) <= %s', size)
        WHEN 'bpchar' THEN format(
            $sql$length(concat(x)) = %1$s OR length(x) < %1$s AND concat(x) = x::text$sql$, size)
        WHEN 'numeric' THEN format(
            $sql$x = 'NaN' OR x = round(x, %s) AND abs(x) < 1e%s$sql$, scale, (size >> 16) - scale)
        ELSE format('x = x::%s', limited) END);
END $$;

-- A value's kind, as a problem names it.
CREATE OR REPLACE FUNCTION objectid_migrate.describe(v jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$ BEGIN
    IF jsonb_typeof(v) = 'array' AND v <> '[]' THEN
        RETURN 'array of ' || (
            SELECT string_agg(DISTINCT kind, ', ' ORDER BY kind)
            FROM jsonb_array_elements(v) AS e, objectid_migrate.kind(e));
    END IF;
    RETURN CASE WHEN v = '""' THEN 'empty string' ELSE objectid_migrate.kind(v) END;
END $$;

-- The problem of a value that `conversion` refused.
CREATE OR REPLACE FUNCTION objectid_migrate.misfit(
    described text, declared regtype, modifier integer)
RETURNS text STABLE
RETURN (
    SELECT format('%s does not fit %s', described, format_type(declared, modifier)) || coalesce(
        ': it needs ' || (
            SELECT needs FROM objectid_migrate.rules
            WHERE described = ANY (kinds) AND family = ANY (types) ORDER BY place LIMIT 1),
        CASE described WHEN 'document' THEN ': it needs jsonb, or a column for each field' END, '')
    FROM objectid_migrate.resolve(declared, modifier));


-- Columns: which key goes to which column
-- =======================================

CREATE OR REPLACE FUNCTION objectid_migrate.snake_case(key text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    -- Only ASCII has case or separates words, so that no locale changes a name.
    words text COLLATE "C" := key;
    separator CONSTANT text := '(?:(?![0-9A-Za-z_])[[:ascii:]])+';
BEGIN
    words := regexp_replace(words, format('^%1$s|%1$s$', separator), '', 'g');
    words := regexp_replace(words, separator, '_', 'g');
    words := regexp_replace(
        words, '(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])(?![A-Z]s(?![a-z]))', '_', 'g');
    RETURN lower(words);
END $$;

-- The names of the columns that can take a field, in the order in which they are tried. The first
-- is for a key that has no other name to itself. The cast shortens a name as PostgreSQL does.
CREATE OR REPLACE FUNCTION objectid_migrate.column_names(
    path text[], OUT hashed name, OUT exact name, OUT snake name, OUT dotted name)
LANGUAGE plpgsql STABLE STRICT AS $$ BEGIN
    exact := array_to_string(path, '__');
    dotted := array_to_string(path, '.');
    snake := array_to_string(ARRAY(SELECT objectid_migrate.snake_case(unnest(path))), '__');
    IF snake IN ('', 'tableoid', 'xmin', 'cmin', 'xmax', 'cmax', 'ctid') THEN
        snake := snake || '_';
    END IF;
    -- What is left of the name after nine other bytes has room for the hash.
    hashed := substr(('123456789' || snake)::name, 10) || '_' || left(
        encode(sha256(convert_to(array_to_string(path, '.'), 'UTF8')), 'hex'), 8);
END $$;

-- A key of the source, at the top or in a subdocument that is taken apart.
CREATE TYPE objectid_migrate.field AS (
    path text[],
    column_name name,
    is_ignored boolean,
    is_kept boolean,  -- By its own column, or by that of a subdocument around it.
    is_taken_apart boolean);

-- SQL for the value at a path of `doc`.
CREATE OR REPLACE FUNCTION objectid_migrate.at(path text[]) RETURNS text IMMUTABLE
RETURN '(doc' || array_to_string(ARRAY(SELECT ' -> ' || quote_literal(unnest(path))), '') || ')';

-- SQL for whether that value can be taken apart. At the top, no object is a wrapper.
CREATE OR REPLACE FUNCTION objectid_migrate.is_document(path text[]) RETURNS text STABLE
RETURN format(CASE path WHEN '{}' THEN $sql$jsonb_typeof(%s) = 'object'$sql$
              ELSE 'objectid_migrate.has_fields(%s)' END, objectid_migrate.at(path));

-- The distinct keys at a path. Removing those of the first documents from the others is several
-- times as fast as listing them all.
CREATE OR REPLACE FUNCTION objectid_migrate.keys(source regclass, path text[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    at text := objectid_migrate.at(path);
    is_document text := objectid_migrate.is_document(path);
    usual text[];
BEGIN
    EXECUTE format(
        'SELECT ARRAY(SELECT DISTINCT jsonb_object_keys(%s)
                      FROM (SELECT doc FROM %s LIMIT 100) AS s WHERE %s LIMIT 100)',
        at, source, is_document) INTO usual;
    -- A scalar has no "-", and "||" makes it an array. UNION would size its hash table for a
    -- hundred new keys in every document.
    RETURN QUERY EXECUTE format(
        $sql$SELECT unnest($1) UNION ALL
             SELECT DISTINCT key FROM (
                 SELECT jsonb_object_keys(%1$s - $1) AS key FROM %2$s
                 WHERE CASE WHEN (%1$s || '{}') - $1 <> '{}' THEN %3$s END) AS s$sql$,
        at, source, is_document) USING usual;
END $$;

CREATE FUNCTION objectid_migrate.fields(
    target regclass, source regclass, ignore text[], parent text[] = '{}', is_kept boolean = false)
RETURNS objectid_migrate.field[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    columns name[] := ARRAY(
        SELECT attname FROM pg_attribute
        WHERE attrelid = target AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
    fields objectid_migrate.field[];
    field objectid_migrate.field;
BEGIN
    fields := ARRAY(
        SELECT (path, taker, is_ignored, is_kept OR taker IS NOT NULL, NOT is_ignored AND EXISTS (
            SELECT FROM unnest(columns) AS name
            WHERE name ^@ (exact || '__') OR name ^@ (snake || '__') OR name ^@ (dotted || '.')
        ))::objectid_migrate.field
        FROM objectid_migrate.keys(source, parent) AS key, array_append(parent, key) AS path,
            objectid_migrate.column_names(path),
            coalesce(array_to_string(path, '.') = ANY (ignore), false) AS is_ignored,
            LATERAL (SELECT (SELECT name FROM unnest(ARRAY[hashed, exact, snake, dotted]) AS name
                             WHERE name = ANY (columns) AND NOT is_ignored LIMIT 1)) AS t (taker)
        ORDER BY path);
    FOR field IN SELECT * FROM unnest(fields) AS f WHERE f.is_taken_apart LOOP
        -- A field that is kept anyway leaves the column a__b to a key of that name.
        fields := fields || ARRAY(
            SELECT inside
            FROM unnest(objectid_migrate.fields(target, source, ignore, field.path, field.is_kept))
                AS inside
            WHERE NOT field.is_kept OR NOT EXISTS (
                SELECT FROM unnest(fields) AS f WHERE f.column_name = inside.column_name));
    END LOOP;
    RETURN fields;
END $$;

-- A column that a load writes. The members of type text, other than `key`, are SQL.
CREATE TYPE objectid_migrate.target_column AS (
    number smallint,
    name name,
    type regtype,
    typmod integer,
    base_type text,
    collate_clause text,
    path text[],                -- NULL if no key of the source goes here.
    key text,
    raw text,                   -- Its jsonb value in `doc`.
    default_value text,
    default_varies boolean,     -- As now() does. An update then keeps what the row has.
    is_required boolean,
    is_in_primary_key boolean,
    is_ignored boolean);

CREATE FUNCTION objectid_migrate.target_columns(
    target regclass, fields objectid_migrate.field[], ignore text[])
RETURNS objectid_migrate.target_column[] STABLE
RETURN ARRAY(
    SELECT (
        attnum, attname, atttypid, atttypmod, base,
        CASE WHEN attcollation <> 0 THEN ' COLLATE ' || attcollation::regcollation ELSE '' END,
        path, coalesce(array_to_string(path, '.'), attname),
        CASE WHEN path IS NULL THEN 'NULL::jsonb' ELSE objectid_migrate.at(path) END,
        format('(%s)::%s', CASE
            WHEN attidentity <> '' THEN
                format('nextval(%L)', pg_get_serial_sequence(target::text, attname))
            ELSE coalesce(pg_get_expr(tree, target), 'NULL') END, base),
        -- SQL has no function for an expression's volatility, so this reads its stored tree.
        attidentity <> ''
        OR coalesce(tree::text ~ 'SQLVALUEFUNCTION|COERCEVIAIO', false) OR EXISTS (
            SELECT FROM regexp_matches(tree::text, 'funcid ([0-9]+)', 'g') AS called
            JOIN pg_proc ON pg_proc.oid = called[1]::oid WHERE provolatile <> 'i'),
        attnotnull OR typnotnull,
        EXISTS (SELECT FROM pg_constraint
                WHERE conrelid = target AND contype = 'p' AND attnum = ANY (conkey) AND NOT EXISTS (
                    SELECT FROM pg_attribute AS part WHERE part.attrelid = target
                        AND part.attnum = ANY (conkey) AND part.attgenerated <> '')),
        path IS NULL AND EXISTS (
            SELECT FROM unnest(ignore) AS key,
                objectid_migrate.column_names(string_to_array(key, '.'))
            WHERE attname IN (hashed, exact, snake, dotted))
    )::objectid_migrate.target_column
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    LEFT JOIN (SELECT column_name, min(path) AS path FROM unnest(fields) GROUP BY 1) AS fed
        ON column_name = attname,
    coalesce(adbin, typdefaultbin) AS tree, objectid_migrate.base_type(atttypid) AS base
    WHERE attrelid = target AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    ORDER BY attnum);

CREATE OR REPLACE FUNCTION objectid_migrate.without(doc jsonb, path text[]) RETURNS jsonb
IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN doc #> path IS NULL THEN doc ELSE doc #- path END;

-- A query for `doc` and each column's converted value, which for column 3 is x3. OFFSET 0 keeps the
-- planner from repeating a step wherever its result is used. The first step decompresses `doc`.
CREATE FUNCTION objectid_migrate.converted(
    documents text, columns objectid_migrate.target_column[], ignore text[])
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    doc text := $sql$doc || '{}'$sql$;
    key text;
BEGIN
    FOR key IN SELECT k FROM unnest(ignore) AS k WHERE k LIKE '%.%' LOOP
        doc := format('objectid_migrate.without(%s, %L)', doc, string_to_array(key, '.'));
    END LOOP;
    RETURN (
        SELECT format(
            'SELECT doc %s FROM (
                 SELECT doc %s FROM (SELECT %s AS doc FROM %s OFFSET 0) AS s OFFSET 0) AS s',
            string_agg(format(', %s AS x%s', CASE WHEN path IS NULL THEN 'NULL::' || base_type
                ELSE objectid_migrate.conversion(type, typmod, 'v' || number) END, number), ''),
            string_agg(format(', %s AS v%s', raw, number), '') FILTER (WHERE path IS NOT NULL),
            doc, documents)
        FROM unnest(columns));
END $$;

CREATE OR REPLACE FUNCTION objectid_migrate.check_source(source regclass) RETURNS void
LANGUAGE plpgsql STABLE AS $$ BEGIN
    IF to_regtype('objectid') IS NULL THEN
        RAISE undefined_object USING MESSAGE = 'type "objectid" is not on the search_path';
    ELSIF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = source AND attname = 'doc'
                          AND atttypid = 'jsonb'::regtype) THEN
        RAISE undefined_column USING
            MESSAGE = format('source %s has no column "doc" of type jsonb', source),
            HINT = 'The target comes first, and then the source.';
    END IF;
END $$;


-- Writing: the one statement that loads a table
-- =============================================

-- Stops the statement. `diagnose` then finds every cause, so the error need not name one.
CREATE OR REPLACE FUNCTION objectid_migrate.refuse(anyelement) RETURNS anyelement
LANGUAGE plpgsql VOLATILE AS $$ BEGIN
    RAISE data_exception USING MESSAGE = 'a document does not fit the table';
END $$;

-- For each level of a document that is taken apart: SQL for its value, and the keys it may have.
CREATE FUNCTION objectid_migrate.levels(fields objectid_migrate.field[])
RETURNS TABLE (path text[], raw text, allowed text[]) STABLE
BEGIN ATOMIC
    SELECT level.path, objectid_migrate.at(level.path), ARRAY(
        SELECT f.path[cardinality(f.path)] FROM unnest(fields) AS f
        WHERE trim_array(f.path, 1) = level.path AND (is_kept OR is_ignored OR is_taken_apart))
    FROM (SELECT '{}' UNION ALL
          SELECT f.path FROM unnest(fields) AS f WHERE is_taken_apart AND NOT is_kept)
        AS level (path);
END;

-- Whether `open` locks the source. Otherwise it can gain a key after `fields` has listed them.
CREATE OR REPLACE FUNCTION objectid_migrate.can_lock(source regclass) RETURNS boolean STABLE
RETURN has_table_privilege(source, 'TRUNCATE')
    AND (SELECT relkind = 'r' FROM pg_class WHERE oid = source);

-- Checks the arguments, and finds the fields.
CREATE FUNCTION objectid_migrate.open(target regclass, source regclass, ignore text[])
RETURNS objectid_migrate.field[] LANGUAGE plpgsql AS $$ BEGIN
    PERFORM objectid_migrate.check_source(source);
    IF objectid_migrate.can_lock(source) THEN
        EXECUTE format('LOCK TABLE %s IN SHARE MODE', source);
    END IF;
    RETURN (SELECT objectid_migrate.fields(target, source, ignore));
END $$;

-- SQL for whether `doc` has documents where it is taken apart, and in them only the known keys.
CREATE FUNCTION objectid_migrate.guard(source regclass, fields objectid_migrate.field[])
RETURNS text STABLE
RETURN (
    SELECT string_agg(format(CASE
        WHEN path <> '{}' THEN
            $sql$CASE WHEN objectid_migrate.has_fields(%1$s) THEN %1$s - %2$L::text[] = '{}'
                      ELSE coalesce(objectid_migrate.kind(%1$s) = 'null', true) END$sql$
        WHEN objectid_migrate.can_lock(source) THEN $sql$jsonb_typeof(%s) = 'object'$sql$
        ELSE $sql$%s - %L::text[] = '{}'$sql$ END, raw, allowed), ' AND ')
    FROM objectid_migrate.levels(fields));

-- A statement that writes the documents: an INSERT for an empty table, and otherwise one that
-- returns (inserted, updated, deleted). Being one statement, it checks the very documents that it
-- writes, and foreign keys see only its result.
CREATE FUNCTION objectid_migrate.write(
    target regclass, documents text, fields objectid_migrate.field[], ignore text[],
    guard text, is_empty boolean, delete_missing boolean)
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    columns objectid_migrate.target_column[] :=
        objectid_migrate.target_columns(target, fields, ignore);
    sql record;
BEGIN
    WITH steps AS (
        SELECT *, format('(coalesce(x%s, CASE WHEN %s IS NULL THEN %s '
                         'WHEN objectid_migrate.kind(%2$s) <> ''null'' '
                         'THEN objectid_migrate.refuse(NULL::%4$s) END))%5$s',
                number, raw, CASE
                    WHEN is_empty OR NOT default_varies THEN default_value
                    WHEN is_in_primary_key
                        THEN format('objectid_migrate.refuse(NULL::%s)', base_type)
                    ELSE 'NULL' END, base_type, collate_clause) AS value,
            -- Such a default waits until it is known whether the row is new.
            NOT is_empty AND default_varies AND NOT is_in_primary_key AS is_deferred,
            NOT is_in_primary_key AND NOT is_ignored AND NOT (default_varies AND path IS NULL)
                AS is_updated,
            format_type(type, typmod) AS declared
        FROM unnest(columns)
    ), results AS (
        SELECT *,
            CASE WHEN is_deferred
                THEN format('CASE WHEN s.missing%1$s THEN %2$s ELSE s.c%1$s END', number,
                            default_value)
                ELSE 's.c' || number END AS for_insert,
            CASE WHEN is_deferred
                THEN format('CASE WHEN s.missing%1$s THEN t.%2$I ELSE s.c%1$s END', number, name)
                ELSE 's.c' || number END AS for_update
        FROM steps)
    SELECT format('SELECT %s FROM (%s) AS s WHERE CASE WHEN %s THEN true
                                                  ELSE objectid_migrate.refuse(false) END',
               string_agg(format('%s AS c%s', value, number) || CASE WHEN is_deferred
                   THEN format(', %s IS NULL AS missing%s', raw, number) ELSE '' END, ', '),
               objectid_migrate.converted(documents, columns, ignore), guard) AS rows,
           format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s', target,
               string_agg(quote_ident(name), ', '), string_agg(for_insert, ', ')) AS insert,
           string_agg('s.c' || number, ', ') FILTER (WHERE is_in_primary_key) AS key,
           string_agg(format('t.%I = s.c%s', name, number), ' AND ')
               FILTER (WHERE is_in_primary_key) AS same_key,
           string_agg(format('%I = %s', name, for_update), ', ')
               FILTER (WHERE is_updated) AS assignments,
           string_agg(format('t.%I', name), ', ') FILTER (WHERE is_updated) AS old,
           string_agg(format('(%s)::%s', for_update, declared), ', ')
               FILTER (WHERE is_updated) AS new
    INTO sql FROM results;

    IF is_empty THEN
        RETURN format('%s FROM (%s) AS s', sql.insert, sql.rows);
    ELSIF sql.key IS NULL THEN
        RETURN 'SELECT objectid_migrate.refuse(false)';
    END IF;
    -- Each step reads the count of the one before, so that a unique value is freed before it is
    -- used again. Images are compared because some types have no "=", and 1.0 equals 1.00.
    RETURN format($sql$
        WITH "source rows" AS MATERIALIZED (%2$s),
        "repeated rows" AS (
            SELECT objectid_migrate.refuse(false) AS refused FROM "source rows" AS s
            GROUP BY %3$s HAVING count(*) > 1),
        "deleted rows" AS (%5$s),
        "updated rows" AS (%6$s),
        "inserted rows" AS (
            %7$s FROM "source rows" AS s
            WHERE (SELECT count(*) FROM "updated rows") >= 0
                AND NOT EXISTS (SELECT FROM %1$s AS t WHERE %4$s) RETURNING true)
        SELECT (SELECT count(*) FROM "inserted rows"), (SELECT count(*) FROM "updated rows"),
               (SELECT count(*) FROM "deleted rows")
        WHERE (SELECT count(refused) FROM "repeated rows") = 0$sql$,
        target, sql.rows, sql.key, sql.same_key,
        CASE WHEN delete_missing THEN format(
            'DELETE FROM %s AS t WHERE NOT EXISTS (SELECT FROM "source rows" AS s WHERE %s)
             RETURNING true', target, sql.same_key) ELSE 'SELECT WHERE false' END,
        CASE WHEN sql.assignments IS NOT NULL THEN format(
            'UPDATE %s AS t SET %s FROM "source rows" AS s
             WHERE (SELECT count(*) FROM "deleted rows") >= 0
                 AND %s AND record_image_ne(ROW(%s), ROW(%s))
             RETURNING true', target, sql.assignments, sql.same_key, sql.old, sql.new)
            ELSE 'SELECT FROM "deleted rows" WHERE false' END,
        sql.insert);
END $$;

CREATE OR REPLACE FUNCTION objectid_migrate.is_empty(relation regclass, OUT answer boolean)
LANGUAGE plpgsql AS $$ BEGIN
    EXECUTE format('SELECT NOT EXISTS (SELECT FROM %s)', relation) INTO answer;
END $$;

CREATE FUNCTION objectid_migrate.run(
    target regclass, source regclass, fields objectid_migrate.field[], ignore text[],
    delete_missing boolean, OUT inserted bigint, OUT updated bigint, OUT deleted bigint)
LANGUAGE plpgsql AS $$
DECLARE
    guard text := objectid_migrate.guard(source, fields);
BEGIN
    IF (SELECT count(column_name) > count(DISTINCT column_name)
            OR NOT bool_and(is_kept OR is_ignored OR is_taken_apart) FROM unnest(fields)) THEN
        PERFORM objectid_migrate.refuse(false);
    END IF;
    -- No other writer may add a row between finding that it is missing and inserting it.
    EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', target);
    IF objectid_migrate.is_empty(target) THEN
        EXECUTE objectid_migrate.write(target, source::text, fields, ignore, guard, true, false);
        GET DIAGNOSTICS inserted = ROW_COUNT;
        SELECT 0, 0 INTO updated, deleted;
    ELSE
        EXECUTE objectid_migrate.write(
            target, source::text, fields, ignore, guard, false, delete_missing)
        INTO inserted, updated, deleted;
    END IF;
END $$;

-- Whether documents can cause this error, unlike a deadlock, a full disk or a missing privilege.
CREATE OR REPLACE FUNCTION objectid_migrate.is_about_data(state text) RETURNS boolean IMMUTABLE
RETURN left(state, 2) NOT IN ('08', '25', '40', '53', '55', '57', '58', 'XX') AND state <> '42501';


-- Problems: why a load failed
-- ===========================
-- These functions add to the temporary table objectid_migrate_found, which `diagnose` makes.

-- The documents on which the temporary function fails. Halving a batch that fails takes a few
-- subtransactions for each bad document, and none of its own for a good one. A batch of up to
-- `smallest` is returned whole.
CREATE OR REPLACE FUNCTION objectid_migrate.bisect(docs jsonb[], smallest integer)
RETURNS TABLE (doc jsonb, message text, constraint_name text) LANGUAGE plpgsql AS $$
DECLARE
    half integer := cardinality(docs) / 2;
BEGIN
    PERFORM pg_temp.objectid_migrate_attempt(docs);
EXCEPTION WHEN OTHERS THEN
    IF NOT objectid_migrate.is_about_data(SQLSTATE) THEN
        RAISE;
    ELSIF cardinality(docs) > smallest THEN
        RETURN QUERY SELECT * FROM objectid_migrate.bisect(docs[:half], smallest);
        RETURN QUERY SELECT * FROM objectid_migrate.bisect(docs[half + 1:], smallest);
    ELSE
        GET STACKED DIAGNOSTICS constraint_name = CONSTRAINT_NAME;
        -- Without the value or the path at its end, the message is one for all such documents.
        message := regexp_replace(SQLERRM, ': ".*"$| at [$].*', '');
        FOREACH doc IN ARRAY docs LOOP
            RETURN NEXT;
        END LOOP;
    END IF;
END $$;

-- Runs a PL/pgSQL statement over `unnest($1) AS doc` on all the documents, a batch at a time, and
-- returns those on which it fails. It is planned once, to find rows by their keys while the table
-- grows.
CREATE OR REPLACE FUNCTION objectid_migrate.failures(
    documents text, statement text, smallest integer = 1)
RETURNS TABLE (doc jsonb, message text, constraint_name text) LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    batch jsonb[] := '{}';
    bytes bigint := 0;
    next jsonb;
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION pg_temp.objectid_migrate_attempt(jsonb[]) RETURNS void
         LANGUAGE plpgsql SET enable_seqscan = off SET enable_hashjoin = off
         SET enable_mergejoin = off SET enable_nestloop = on AS %L', format(
            E'#variable_conflict use_column\nDECLARE r record; BEGIN %s; END', statement));
    FOR next IN EXECUTE format(
        $sql$SELECT doc || '{}' FROM %s WHERE jsonb_typeof(doc) = 'object'$sql$, documents)
    LOOP
        batch := batch || next;
        bytes := bytes + pg_column_size(next);
        IF bytes > 200000 THEN
            RETURN QUERY SELECT * FROM objectid_migrate.bisect(batch, smallest);
            batch := '{}';
            bytes := 0;
        END IF;
    END LOOP;
    IF bytes > 0 THEN
        RETURN QUERY SELECT * FROM objectid_migrate.bisect(batch, smallest);
    END IF;
END $$;

CREATE FUNCTION objectid_migrate.key_problems(source regclass, fields objectid_migrate.field[])
RETURNS TABLE (key text, problem text, documents bigint, such_as text) LANGUAGE plpgsql AS $$
DECLARE
    level record;
    rival record;
BEGIN
    FOR level IN SELECT * FROM objectid_migrate.levels(fields) LOOP
        RETURN QUERY EXECUTE format($sql$
            SELECT nullif(array_to_string($1 || array_remove(ARRAY[key], NULL), '.'), CASE
                       WHEN key IS NULL THEN '' END),
                   CASE WHEN key IS NOT NULL THEN 'no column takes this key'
                        ELSE coalesce(kind, 'NULL') || ' is not a document' END,
                   count(*), min(objectid_migrate.identity(doc)::text COLLATE "C")
            FROM (SELECT doc, objectid_migrate.kind(%1$s) AS kind,
                         jsonb_object_keys(%1$s - $2) AS key
                  FROM %2$s WHERE CASE WHEN %3$s THEN %1$s - $2 <> '{}' END
                  UNION ALL
                  SELECT doc, objectid_migrate.kind(%1$s), NULL FROM %2$s
                  WHERE (%3$s) IS NOT TRUE
                      AND ($1 = '{}' OR objectid_migrate.kind(%1$s) <> 'null')) AS s
            GROUP BY 1, 2$sql$, level.raw, source, objectid_migrate.is_document(level.path))
        USING level.path, level.allowed;
    END LOOP;
    FOR rival IN
        SELECT a.path, a.column_name, array_to_string(min(b.path), '.') AS other
        FROM unnest(fields) AS a JOIN unnest(fields) AS b USING (column_name)
        WHERE a.path <> b.path GROUP BY a.path, a.column_name
    LOOP
        RETURN QUERY EXECUTE format(
            'SELECT $1, $2, count(*), min(objectid_migrate.identity(doc)::text COLLATE "C")
             FROM %s WHERE %s IS NOT NULL', source, objectid_migrate.at(rival.path))
        USING array_to_string(rival.path, '.'),
            format('column %I also takes the key "%s"', rival.column_name, rival.other);
    END LOOP;
END $$;

-- Fills the temporary table objectid_migrate_rows, which has the target's columns without their
-- constraints, and NULL for each value that does not fit.
CREATE FUNCTION objectid_migrate.find_in_values(
    source regclass, columns objectid_migrate.target_column[], ignore text[], is_empty boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT text := 'unnest($1) AS doc';
    -- The cast to the declared type applies a domain's checks.
    checked CONSTANT text := 'CASE WHEN x%1$s IS NOT NULL THEN x%1$s::%2$s::%3$s END';
    definitions text;
    insert text;
    c objectid_migrate.target_column;
BEGIN
    SELECT string_agg(format('%I %s%s', name, base_type, collate_clause), ', '),
           format($sql$INSERT INTO pg_temp.objectid_migrate_rows
                       SELECT coalesce(doc -> '$identity', objectid_migrate.identity(doc)),
                              ARRAY[%s], %s FROM $sql$,
               string_agg(format(
                   $sql$CASE WHEN x%1$s IS NOT NULL THEN NULL
                             WHEN %2$s IS NULL THEN %3$L
                             ELSE nullif(objectid_migrate.describe(%2$s), 'null') END$sql$,
                   number, raw,
                   CASE WHEN is_in_primary_key AND default_varies AND NOT is_empty
                        THEN 'missing' END
               ), ', '),
               string_agg(format('CASE WHEN x%s IS NULL AND %s IS NULL THEN %s ELSE %s END',
                   number, raw, default_value,
                   format(checked, number, format_type(type, typmod), base_type)), ', '))
    INTO definitions, insert FROM unnest(columns);
    insert := format(
        '%s (%s OFFSET 0) AS s', insert, objectid_migrate.converted(batch, columns, ignore));
    EXECUTE format('CREATE TEMP TABLE objectid_migrate_rows (
        "objectid_migrate.document" jsonb, "objectid_migrate.misfits" text[], %s)', definitions);
    CREATE TEMP TABLE objectid_migrate_unread (doc jsonb, document jsonb);

    -- This statement is slow to start, so the last halvings are left to those of single columns.
    INSERT INTO pg_temp.objectid_migrate_unread
    SELECT doc, objectid_migrate.identity(doc)
    FROM objectid_migrate.failures(source::text, insert, smallest => 32);

    -- Some values raised an error. Find their columns, blank them, and read those documents again.
    -- Each brings its identity, as that may be what was blanked.
    IF FOUND THEN
        FOR c IN SELECT * FROM unnest(columns) WHERE path IS NOT NULL LOOP
            WITH failed AS (
                SELECT DISTINCT doc, message FROM objectid_migrate.failures(
                    'pg_temp.objectid_migrate_unread', format(
                        'PERFORM count(%s) FROM (%s OFFSET 0) AS s',
                        format(checked, c.number, format_type(c.type, c.typmod), c.base_type),
                        objectid_migrate.converted(batch, ARRAY[c], ignore)))
            ), blanked AS (
                UPDATE pg_temp.objectid_migrate_unread AS unread
                SET doc = jsonb_set(unread.doc, c.path, 'null')
                FROM failed WHERE failed.doc = unread.doc RETURNING document, message)
            INSERT INTO pg_temp.objectid_migrate_found SELECT document, c.key, message FROM blanked;
        END LOOP;
        PERFORM objectid_migrate.failures(
            $sql$(SELECT doc || jsonb_build_object('$identity', document) AS doc
                  FROM pg_temp.objectid_migrate_unread) AS s$sql$,
            insert);
    END IF;

    WITH misfits AS MATERIALIZED (
        SELECT r.document, misfit.n::integer, misfit.described
        FROM (SELECT "objectid_migrate.document", "objectid_migrate.misfits"
              FROM pg_temp.objectid_migrate_rows) AS r (document, misfits),
            unnest(r.misfits) WITH ORDINALITY AS misfit (described, n)
        WHERE array_remove(r.misfits, NULL) <> '{}' AND misfit.described IS NOT NULL
    ), problems AS MATERIALIZED (
        SELECT n, described, CASE described
            WHEN 'missing' THEN 'is missing, so no row can be matched'
            ELSE objectid_migrate.misfit(described, (columns[n]).type, (columns[n]).typmod) END
            AS problem
        FROM misfits GROUP BY n, described)
    INSERT INTO pg_temp.objectid_migrate_found
    SELECT document, (columns[n]).key, problem FROM misfits JOIN problems USING (n, described);
END $$;

-- The usual constraints, each as a query for the rows `r` of objectid_migrate_rows that break it.
CREATE FUNCTION objectid_migrate.constraint_checks(
    target regclass, columns objectid_migrate.target_column[])
RETURNS TABLE (keys text[], problem text, query text) STABLE
BEGIN ATOMIC
    SELECT ARRAY[key], 'is null or missing, but the column is NOT NULL',
        format('SELECT * FROM pg_temp.objectid_migrate_rows WHERE %I IS NULL', name)
    FROM unnest(columns) WHERE is_required
    UNION ALL
    SELECT keys,
        format(CASE contype WHEN 'c' THEN 'violates check constraint "%s"'
                            WHEN 'f' THEN 'violates foreign key constraint "%s"'
                            ELSE 'duplicate key value violates unique constraint "%s"' END,
               conname),
        'SELECT * FROM pg_temp.objectid_migrate_rows AS r WHERE ' || CASE contype
        WHEN 'c' THEN format('NOT (%s)', pg_get_expr(conbin, conrelid))
        -- A reference that the table has already is not checked again.
        WHEN 'f' THEN format(
            '(%1$s) IS NOT NULL AND NOT EXISTS (SELECT FROM %3$s AS t WHERE (%2$s) = (%1$s))
             AND NOT EXISTS (SELECT FROM %4$s AS t WHERE (%5$s) = (%1$s) %6$s)',
            in_row, referenced, confrelid::regclass, target, in_target, same_key)
            || CASE WHEN confrelid = target THEN format(
                ' AND NOT EXISTS (SELECT FROM pg_temp.objectid_migrate_rows AS t
                                  WHERE (%s) = (%s))',
                referenced, in_row) ELSE '' END
        ELSE format('(%s) IN (SELECT %2$s FROM pg_temp.objectid_migrate_rows AS t
                              GROUP BY %2$s HAVING count(*) > 1)', in_row, in_target) END
    FROM pg_constraint,
        LATERAL (
            SELECT array_agg(c.key ORDER BY n) AS keys,
                string_agg(format('r.%I', c.name), ', ' ORDER BY n) AS in_row,
                string_agg(format('t.%I', c.name), ', ' ORDER BY n) AS in_target,
                string_agg('t.' || quote_ident(attname), ', ' ORDER BY n) AS referenced
            FROM unnest(conkey, confkey) WITH ORDINALITY AS pair (own, theirs, n)
            JOIN unnest(columns) AS c ON c.number = own
            LEFT JOIN pg_attribute ON (attrelid, attnum) = (confrelid, theirs)) AS parts,
        (SELECT string_agg(format('AND t.%1$I = r.%1$I', name), ' ') AS same_key
         FROM unnest(columns) WHERE is_in_primary_key) AS primary_key
    WHERE conrelid = target AND conparentid = 0 AND cardinality(keys) = cardinality(conkey)
        AND (contype IN ('p', 'u', 'f') OR contype = 'c' AND convalidated);
END;

CREATE FUNCTION objectid_migrate.find_in_constraints(
    target regclass, columns objectid_migrate.target_column[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    rule record;
BEGIN
    -- A value that did not fit is NULL here, which is no fault of the document's.
    CREATE TEMP TABLE objectid_migrate_blanks AS TABLE pg_temp.objectid_migrate_found;
    ANALYZE pg_temp.objectid_migrate_blanks;
    FOR rule IN SELECT * FROM objectid_migrate.constraint_checks(target, columns) LOOP
        BEGIN
            EXECUTE format(
                'INSERT INTO pg_temp.objectid_migrate_found
                 SELECT "objectid_migrate.document", $1, $2 FROM (%s) AS r WHERE NOT EXISTS (
                     SELECT FROM pg_temp.objectid_migrate_blanks AS blank
                     WHERE blank.document = r."objectid_migrate.document"
                         AND blank.key = ANY ($3))',
                rule.query) USING array_to_string(rule.keys, ', '), rule.problem, rule.keys;
        EXCEPTION WHEN data_exception OR raise_exception OR insufficient_privilege THEN
            NULL;  -- The check itself failed, as on a division by zero. Writing finds the document.
        END;
    END LOOP;
END $$;

-- Writes the documents that have no problem yet, to see what else refuses them: a trigger, an
-- index, a partition's bounds.
CREATE FUNCTION objectid_migrate.find_by_writing(
    target regclass, source regclass, fields objectid_migrate.field[], ignore text[],
    is_empty boolean)
RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    SET CONSTRAINTS ALL IMMEDIATE;
    ANALYZE pg_temp.objectid_migrate_found;
    INSERT INTO pg_temp.objectid_migrate_found
    SELECT objectid_migrate.identity(doc), coalesce((
            SELECT string_agg(c.key, ', ' ORDER BY c.number)
            FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid,
                unnest(objectid_migrate.target_columns(target, fields, ignore)) AS c
            WHERE indrelid = target AND relname = constraint_name AND c.number = ANY (indkey)),
            nullif(constraint_name, '')), message
    FROM objectid_migrate.failures(
        format('(SELECT doc FROM %s AS s WHERE NOT EXISTS (
                     SELECT FROM pg_temp.objectid_migrate_found AS f
                     WHERE f.document = objectid_migrate.identity(s.doc))) AS s', source),
        objectid_migrate.write(target, 'unnest($1) AS doc', fields, ignore, 'true', is_empty, false)
            || CASE WHEN is_empty THEN '' ELSE ' INTO r' END)
    -- A reference within the table may be to a document of a later batch.
    WHERE NOT EXISTS (SELECT FROM pg_constraint
                      WHERE conrelid = target AND confrelid = target AND conname = constraint_name);
END $$;

-- Every problem of a load that has failed. The planner may expect one row from a view or a broken
-- constraint, and a nested loop over the problems found so far would then take quadratic time.
CREATE FUNCTION objectid_migrate.diagnose(
    target regclass, source regclass, fields objectid_migrate.field[], ignore text[])
RETURNS TABLE (key text, problem text, documents bigint, such_as text) LANGUAGE plpgsql
SET enable_nestloop = off AS $$
DECLARE
    columns objectid_migrate.target_column[] :=
        objectid_migrate.target_columns(target, fields, ignore);
    is_empty boolean := objectid_migrate.is_empty(target);
BEGIN
    RETURN QUERY SELECT * FROM objectid_migrate.key_problems(source, fields);
    CREATE TEMP TABLE objectid_migrate_found (document jsonb, key text, problem text);
    PERFORM objectid_migrate.find_in_values(source, columns, ignore, is_empty);
    PERFORM objectid_migrate.find_in_constraints(target, columns);
    IF NOT is_empty AND NOT EXISTS (SELECT FROM unnest(columns) WHERE is_in_primary_key) THEN
        INSERT INTO pg_temp.objectid_migrate_found
        SELECT "objectid_migrate.document", NULL, 'the table has rows, and no key to match them by'
        FROM pg_temp.objectid_migrate_rows;
    ELSIF objectid_migrate.is_empty('pg_temp.objectid_migrate_found')
        OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = target AND NOT tgisinternal)
        OR EXISTS (SELECT FROM pg_index
                   WHERE indrelid = target AND NOT indisprimary AND (indisunique OR indisexclusion))
        OR EXISTS (SELECT FROM pg_class WHERE oid = target AND (relkind = 'p' OR relispartition))
        OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = target AND attgenerated <> '')
        OR EXISTS (SELECT FROM pg_constraint
                   WHERE conrelid = target AND contype = 'c' AND NOT convalidated)
    THEN
        PERFORM objectid_migrate.find_by_writing(target, source, fields, ignore, is_empty);
    END IF;
    RETURN QUERY
    SELECT f.key, f.problem, count(*), min(f.document::text COLLATE "C") COLLATE "default"
    FROM pg_temp.objectid_migrate_found AS f GROUP BY f.key, f.problem;
    RAISE SQLSTATE 'OM000';
EXCEPTION WHEN SQLSTATE 'OM000' THEN
    NULL;  -- Undoes the temporary objects and the trial's writes. The rows returned so far stay.
END $$;


-- load and problems
-- =================
-- Compiling their large expressions would take longer than it saves, and cannot be cancelled. The
-- other settings fix how a value prints, which some rules compare with the value as it was given.

CREATE OR REPLACE FUNCTION objectid_migrate.load(
    target regclass, source regclass, ignore text[] = '{}', delete_missing boolean = false,
    OUT inserted bigint, OUT updated bigint, OUT deleted bigint)
LANGUAGE plpgsql SET jit = off SET extra_float_digits = 1 SET DateStyle = ISO AS $$
DECLARE
    fields objectid_migrate.field[] := objectid_migrate.open(target, source, ignore);
    first record;
BEGIN
    IF delete_missing AND objectid_migrate.is_empty(source) THEN
        RAISE data_exception USING MESSAGE = format('source %s is empty', source),
            DETAIL = format('delete_missing would delete every row of %s.', target);
    END IF;
    BEGIN
        SELECT * INTO inserted, updated, deleted
        FROM objectid_migrate.run(target, source, fields, ignore, delete_missing);
    EXCEPTION WHEN OTHERS THEN
        IF NOT objectid_migrate.is_about_data(SQLSTATE) THEN
            RAISE;
        END IF;
        SELECT *, count(*) OVER () AS problems INTO first
        FROM objectid_migrate.diagnose(target, source, fields, ignore)
        ORDER BY key, problem LIMIT 1;
        IF NOT FOUND THEN
            RAISE;
        END IF;
        RAISE USING ERRCODE = SQLSTATE,
            MESSAGE = format('cannot load %s%s: %s', 'key "' || first.key || '" of ',
                             left(first.such_as, 200), first.problem),
            DETAIL = format('Documents with this problem: %s. Other problems: %s. Nothing changed.',
                            first.documents, first.problems - 1),
            HINT = 'objectid_migrate.problems() lists them all.';
    END;
END $$;
COMMENT ON FUNCTION objectid_migrate.load
    IS 'writes the source''s documents into the target exactly, or changes nothing';

CREATE OR REPLACE FUNCTION objectid_migrate.problems(
    target regclass, source regclass, ignore text[] = '{}')
RETURNS TABLE (key text, problem text, documents bigint, such_as text)
LANGUAGE plpgsql SET jit = off SET extra_float_digits = 1 SET DateStyle = ISO AS $$
DECLARE
    fields objectid_migrate.field[] := objectid_migrate.open(target, source, ignore);
BEGIN
    -- Only the load itself can show that nothing refuses it, so it runs and is undone.
    BEGIN
        PERFORM objectid_migrate.run(target, source, fields, ignore, false);
        SET CONSTRAINTS ALL IMMEDIATE;
        RAISE SQLSTATE 'OM000';
    EXCEPTION WHEN SQLSTATE 'OM000' THEN
        RETURN;
    WHEN OTHERS THEN
        IF NOT objectid_migrate.is_about_data(SQLSTATE) THEN
            RAISE;
        END IF;
        RETURN QUERY SELECT d.key, d.problem, d.documents, left(d.such_as, 200)
        FROM objectid_migrate.diagnose(target, source, fields, ignore) AS d ORDER BY 1, 2;
        IF NOT FOUND THEN
            problem := SQLERRM;
            RETURN NEXT;
        END IF;
    END;
END $$;
COMMENT ON FUNCTION objectid_migrate.problems IS 'every reason why load would refuse';


-- children and propose
-- ====================

CREATE OR REPLACE FUNCTION objectid_migrate.children(doc jsonb, key text) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 5 AS $$
DECLARE
    elements jsonb := doc -> key;
    parent jsonb := doc -> '_id';
    position integer := 0;
    child jsonb;
    taken text;
BEGIN
    IF coalesce(objectid_migrate.kind(elements), 'null') = 'null' THEN
        RETURN;
    ELSIF jsonb_typeof(elements) <> 'array' THEN
        RAISE data_exception USING MESSAGE = format('key "%s" of %s: %s is not an array',
            key, left(objectid_migrate.identity(doc)::text, 200), objectid_migrate.kind(elements));
    END IF;
    FOR child IN SELECT jsonb_array_elements(elements) LOOP
        IF objectid_migrate.kind(child) <> 'document' THEN
            child := jsonb_build_object('value', child);
        END IF;
        -- The element's own key of either name is kept, as own_position or own_parent_id.
        FOREACH taken IN ARRAY '{parent_id, position}'::text[] LOOP
            IF child ? taken THEN
                child := jsonb_insert(child, ARRAY['own_' || taken], child -> taken);
            END IF;
        END LOOP;
        position := position + 1;
        RETURN NEXT child || jsonb_build_object('parent_id', parent, 'position', position);
    END LOOP;
END $$;
COMMENT ON FUNCTION objectid_migrate.children
    IS 'each element of the document''s array, as a document with parent_id and position';

-- A key gets the first of these types that is meant for all its kinds, has its `telling` kind among
-- them, and by the rules takes every value. Values of the `certain` kinds need not be tried.
CREATE OR REPLACE VIEW objectid_migrate.proposals (place, type, kinds, telling, certain) AS
SELECT row_number() OVER (), type, (certain || uncertain), telling, certain FROM (VALUES
    ('objectid', '{id}'::text[], '{DBRef, string}'::text[], '{id, DBRef}'::text[]),
    ('timestamptz', '{date}', '{}', '{date}'),
    ('boolean', '{boolean}', '{}', '{boolean}'),
    ('uuid', '{UUID}', '{}', '{UUID}'),
    ('bytea', '{binary, UUID}', '{}', '{binary}'),
    ('bigint', '{int, long}', '{number}', '{int, long, number}'),
    ('double precision', '{int, double}', '{long, number}', '{double, number}'),
    ('numeric', '{number, int, long, double, decimal}', '{}', '{number, long, decimal}'),
    ('text', '{string, symbol, id, boolean, number, int, long, double, decimal}', '{}',
        '{string, symbol, id}')
) AS proposal (type, certain, uncertain, telling);

-- How often each key has each kind. The kinds in its arrays are rows too.
CREATE OR REPLACE FUNCTION objectid_migrate.census(source regclass)
RETURNS TABLE (key text, kind text, is_element boolean, times bigint) LANGUAGE plpgsql STABLE AS $$
DECLARE
    arrays text[] := '{}';
BEGIN
    -- Not jsonb_each, which keeps some memory from each call until the query ends.
    FOR key, kind, is_element, times IN EXECUTE format($sql$
        SELECT key, objectid_migrate.kind(v), false, count(*)
        FROM (SELECT key, doc -> key AS v
              FROM (SELECT doc, jsonb_object_keys(doc) AS key
                    FROM (SELECT doc || '{}' AS doc FROM %s OFFSET 0) AS s
                    WHERE jsonb_typeof(doc) = 'object') AS s OFFSET 0) AS s
        GROUP BY 1, 2$sql$, source)
    LOOP
        IF kind = 'array' THEN
            arrays := arrays || key;
        END IF;
        RETURN NEXT;
    END LOOP;
    IF arrays <> '{}' THEN
        RETURN QUERY EXECUTE format($sql$
            SELECT key, objectid_migrate.kind(element), true, count(*)
            FROM (SELECT key, jsonb_path_query(doc -> key, 'strict $[*]', silent => true) AS element
                  FROM (SELECT doc, unnest($1) AS key
                        FROM (SELECT doc || '{}' AS doc FROM %s OFFSET 0) AS s) AS s) AS s
            GROUP BY 1, 2$sql$, source) USING arrays;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION objectid_migrate.reads_children(source regclass) RETURNS boolean
LANGUAGE sql STABLE AS $$
    WITH RECURSIVE used (catalog, object) AS (
        SELECT 'pg_class'::regclass::oid, source::oid
        UNION
        SELECT refclassid, refobjid FROM used
        JOIN pg_rewrite ON catalog = 'pg_class'::regclass AND ev_class = object
        JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid)
    SELECT ('pg_proc'::regclass::oid, 'objectid_migrate.children'::regproc::oid) IN (TABLE used)
$$;

-- Each key of the source, with a type that takes all its values.
CREATE OR REPLACE FUNCTION objectid_migrate.profile(source regclass)
RETURNS TABLE (key text, type text, documents bigint, has_null boolean, mixture text)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    keys jsonb;
    trials text;
    passed boolean[];
BEGIN
    WITH counted AS (
        SELECT key, sum(times) FILTER (WHERE NOT is_element) AS documents,
            bool_or(kind = 'null' AND NOT is_element) AS has_null,
            array_agg(kind) FILTER (WHERE kind <> 'null' AND NOT is_element) AS kinds,
            array_agg(kind) FILTER (WHERE kind <> 'null' AND is_element) AS elements,
            string_agg(times || ' ' || kind, ', ' ORDER BY times DESC, kind)
                FILTER (WHERE kind <> 'null' AND NOT is_element) AS counts,
            string_agg(times || ' ' || kind, ', ' ORDER BY times DESC, kind)
                FILTER (WHERE kind <> 'null' AND is_element) AS element_counts
        FROM objectid_migrate.census(source) GROUP BY key
    ), candidates AS (
        SELECT key, documents, has_null, 'mixed: ' || CASE
                WHEN cardinality(counted.kinds) > 1 THEN counts
                WHEN cardinality(elements) > 1 THEN 'arrays of ' || element_counts END AS mixture,
            coalesce(type || CASE counted.kinds WHEN '{array}' THEN '[]' ELSE '' END, 'jsonb')
                AS type,
            coalesce(held <@ certain, true) AS is_certain,
            row_number() OVER (ORDER BY key, place) AS n
        FROM counted
        CROSS JOIN LATERAL (
            SELECT CASE counted.kinds WHEN '{array}' THEN elements ELSE counted.kinds END
        ) AS h (held)
        LEFT JOIN objectid_migrate.proposals AS p ON held <@ p.kinds AND held && telling)
    SELECT jsonb_agg(candidates ORDER BY n),
        string_agg(CASE WHEN is_certain THEN 'true' ELSE format(
        $sql$bool_and((SELECT %s IS NOT NULL OR coalesce(objectid_migrate.kind(v) = 'null', true)
                       FROM (SELECT doc -> %L AS v OFFSET 0) AS s))$sql$,
        objectid_migrate.conversion(type::regtype, -1, 'v'), key) END, ', ' ORDER BY n)
    INTO keys, trials FROM candidates;
    EXECUTE format($sql$SELECT ARRAY[%s]::boolean[]
                        FROM (SELECT doc || '{}' AS doc FROM %s OFFSET 0) AS s GROUP BY ()$sql$,
                   trials, source) INTO passed;
    RETURN QUERY
    SELECT DISTINCT ON (key) key, CASE WHEN passed[n] THEN type ELSE 'jsonb' END,
        documents, has_null, mixture
    FROM jsonb_to_recordset(keys)
        AS (key text, type text, documents bigint, has_null boolean, mixture text, n integer)
    ORDER BY key, passed[n] DESC, n;
END $$;

-- The first of the types in which no two values of the key are the same, as 1 and "1" are in text.
CREATE OR REPLACE FUNCTION objectid_migrate.key_type(source regclass, key text, types text[])
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    type text;
    is_unique boolean;
BEGIN
    FOREACH type IN ARRAY types LOOP
        EXECUTE format(
            $sql$SELECT count(DISTINCT %s) = count(DISTINCT v)
                 FROM (SELECT doc -> %L AS v FROM %s OFFSET 0) AS s$sql$,
            objectid_migrate.conversion(type::regtype, -1, 'v'), key, source) INTO is_unique;
        IF is_unique THEN
            RETURN type;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION objectid_migrate.propose(source regclass, name text) RETURNS text
LANGUAGE plpgsql STABLE SET jit = off SET extra_float_digits = 1 AS $$
DECLARE
    total bigint;
    profile jsonb;
    is_child boolean;
    id_key text;
    id record;
    has_key boolean;
    lines text[];
BEGIN
    PERFORM objectid_migrate.check_source(source);
    EXECUTE format('SELECT count(*) FROM %s', source) INTO total;
    SELECT coalesce(jsonb_object_agg(key, p), '{}') INTO profile
    FROM objectid_migrate.profile(source) AS p;

    -- Elements can have an _id of their own, and the documents of a tree can have these two keys.
    is_child := profile @> jsonb_build_object(
            'parent_id', jsonb_build_object('documents', total),
            'position', jsonb_build_object('documents', total, 'has_null', false))
        AND (NOT profile @> jsonb_build_object('_id', jsonb_build_object('documents', total))
             OR objectid_migrate.reads_children(source));
    id_key := CASE WHEN is_child THEN 'parent_id' ELSE '_id' END;
    SELECT coalesce(type, 'objectid') AS type, coalesce(documents, 0) AS documents,
           coalesce(has_null, false) AS has_null, mixture
    INTO id FROM jsonb_to_record(coalesce(profile -> id_key, '{}'))
        AS (type text, documents bigint, has_null boolean, mixture text);
    IF id.mixture IS NOT NULL OR id.type IN ('jsonb', 'bytea') THEN
        id.type := objectid_migrate.key_type(source, id_key, ARRAY[id.type, 'jsonb']);
    END IF;
    has_key := id.type IS NOT NULL AND NOT id.has_null
        AND (id.documents = total OR id.type = 'objectid');
    profile := profile || jsonb_build_object(id_key, jsonb_build_object(
        'type', coalesce(id.type, 'jsonb') || CASE
            WHEN is_child OR NOT has_key THEN ''
            WHEN id.type = 'objectid' THEN ' PRIMARY KEY DEFAULT objectid_generate()'
            ELSE ' PRIMARY KEY' END,
        'mixture', nullif(concat_ws('; ', id.mixture,
            CASE WHEN NOT has_key THEN 'no key, as some are null, missing or alike' END), '')));
    IF (SELECT count(*) FROM jsonb_object_keys(profile)) > 1600 THEN
        RAISE too_many_columns USING
            MESSAGE = format('source %s has more keys than the 1600 columns of a table', source),
            HINT = 'Gather some of them under one key, in a view.';
    END IF;

    WITH keys AS (
        SELECT key, value ->> 'type' AS type, value ->> 'mixture' AS mixture, hashed, exact, snake
        FROM jsonb_each(profile), objectid_migrate.column_names(ARRAY[key])
    ), named AS (
        SELECT *, quote_ident(CASE
            WHEN NOT EXISTS (SELECT FROM keys AS other WHERE other.key <> keys.key
                AND ARRAY[other.exact, other.snake] && ARRAY[keys.exact, keys.snake]) THEN snake
            WHEN exact NOT IN ('', 'tableoid', 'xmin', 'cmin', 'xmax', 'cmax', 'ctid')
            AND NOT EXISTS (
                SELECT FROM keys AS other WHERE other.key <> keys.key AND other.exact = keys.exact)
                THEN exact
            ELSE hashed END) AS column_name,
            row_number() OVER (ORDER BY is_child AND key IN ('parent_id', 'position') DESC,
                                        key = '_id' DESC, snake, key COLLATE "C") AS n
        FROM keys)
    SELECT array_agg(line ORDER BY n) INTO lines FROM (
        SELECT n, format('    %s%s %s%s%s', column_name,
            repeat(' ', least(max(length(column_name)) OVER (), 30) - length(column_name)), type,
            CASE WHEN is_child AND has_key OR n < count(*) OVER () THEN ',' END,
            '  -- ' || mixture) AS line
        FROM named) AS s;
    IF is_child AND has_key THEN
        lines := lines || '    PRIMARY KEY (parent_id, "position")'::text;
    END IF;
    RETURN format(E'CREATE TABLE %I (\n%s\n);', name, array_to_string(lines, E'\n'));
END $$;
COMMENT ON FUNCTION objectid_migrate.propose IS 'a CREATE TABLE into which the whole source loads';


-- foreign_keys
-- ============

CREATE OR REPLACE FUNCTION objectid_migrate.id_columns()
RETURNS TABLE (relation regclass, name name, is_array boolean, is_key boolean, is_bound boolean)
LANGUAGE sql STABLE AS $$
    SELECT attrelid, attname, base = 'objectid[]',
        base = 'objectid' AND EXISTS (
            SELECT FROM pg_constraint
            WHERE conrelid = attrelid AND contype = 'p' AND conkey = ARRAY[attnum]),
        EXISTS (SELECT FROM pg_constraint
                WHERE conrelid = attrelid AND contype = 'f' AND attnum = ANY (conkey))
    FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    JOIN pg_namespace ON pg_namespace.oid = relnamespace,
        objectid_migrate.base_type(atttypid) AS base
    WHERE nspname = current_schema() AND relkind IN ('r', 'p') AND NOT relispartition
        AND attnum > 0 AND NOT attisdropped AND base IN ('objectid', 'objectid[]')
$$;

-- No two collections share an id by chance, so one join of all ids with all keys finds each
-- column's table. A primary key refers to another only if all its ids are there; of two tables with
-- the same keys, the later refers to the earlier.
CREATE OR REPLACE FUNCTION objectid_migrate.foreign_keys()
RETURNS TABLE (from_table regclass, from_column name, to_table regclass,
               matching bigint, dangling bigint, statement text)
LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
    ids text;
    keys text;
BEGIN
    SELECT string_agg(format(
               'SELECT %s::regclass AS relation, %L::name AS name, %s(%I)::objectid AS id FROM %s',
               relation::oid, name, CASE WHEN is_array THEN 'unnest' END, name, relation),
               ' UNION ALL ') FILTER (WHERE NOT is_bound),
           string_agg(format(
               'SELECT %s::regclass, %I::objectid FROM %s', relation::oid, name, relation),
               ' UNION ALL ') FILTER (WHERE is_key)
    INTO ids, keys FROM objectid_migrate.id_columns();
    IF ids IS NULL THEN
        RETURN;
    END IF;
    RETURN QUERY EXECUTE format($sql$
        WITH "id totals" AS (
            SELECT relation, name, count(id) AS total FROM (%1$s) AS ids GROUP BY 1, 2),
        matches AS (
            SELECT relation, name, parent, count(*) AS matching
            FROM (%1$s) AS ids JOIN (%2$s) AS keys (parent, id) USING (id) GROUP BY 1, 2, 3),
        columns AS (SELECT * FROM objectid_migrate.id_columns()),
        sizes AS (
            SELECT parent, matching AS size FROM matches JOIN columns USING (relation, name)
            WHERE is_key AND parent = relation)
        SELECT relation, name, parent, coalesce(matching, 0), coalesce(total - matching, total, 0),
            CASE WHEN parent IS NOT NULL AND NOT is_array THEN format(
                'ALTER TABLE %%s ADD FOREIGN KEY (%%I) REFERENCES %%s%%s;', relation, name, parent,
                CASE WHEN matching < total THEN ' NOT VALID' END) END
        FROM columns LEFT JOIN "id totals" USING (relation, name) LEFT JOIN LATERAL (
            SELECT parent, matching FROM matches AS m LEFT JOIN sizes USING (parent)
            WHERE (m.relation, m.name) = (columns.relation, columns.name)
                AND (NOT is_key OR matching = total AND (size > total OR parent < m.relation))
            ORDER BY matching DESC, size DESC NULLS LAST, parent LIMIT 1) AS best ON true
        WHERE NOT is_bound AND (NOT is_key OR parent IS NOT NULL)
        ORDER BY relation::text, name$sql$,
        ids, coalesce(keys, 'SELECT NULL::regclass, NULL::objectid'));
END $$;
COMMENT ON FUNCTION objectid_migrate.foreign_keys
    IS 'for each id column without a foreign key, the table whose keys it holds';
