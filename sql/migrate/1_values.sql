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
