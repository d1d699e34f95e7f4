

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
