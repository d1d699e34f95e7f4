-- objectid without the library, for PostgreSQL 15 and later. docs/portable.md says what differs.
-- It installs into the current schema. Run it once, as the database's owner:
--
--     psql --single-transaction --set=ON_ERROR_STOP=1 --file=sql/portable.sql

DO $$ BEGIN
    IF to_regtype('objectid') IS NOT NULL THEN
        RAISE duplicate_object USING MESSAGE = 'type "objectid" already exists',
            HINT = 'To change between the extension and this edition, run sql/convert.sql.';
    END IF;
END $$;

CREATE DOMAIN objectid AS text COLLATE "C" CONSTRAINT objectid_is_24_lower_case_hex_digits
    CHECK (octet_length(VALUE) = 24 AND VALUE !~ '[^0-9a-f]');
COMMENT ON DOMAIN objectid IS 'MongoDB''s ObjectId, as 24 lower-case hex digits';


-- Reading and writing ids
-- -----------------------

CREATE FUNCTION objectid_try_parse(text) RETURNS objectid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    -- In the C collation only ASCII has case or counts as white space.
    given text COLLATE "C" := $1;
    digits text COLLATE "C";
BEGIN
    IF octet_length(given) = 24 AND given !~ '[^0-9a-fA-F]' THEN
        RETURN lower(given);
    END IF;
    digits := substring(given FROM '[0-9a-fA-F]{24}');
    RETURN CASE WHEN regexp_replace(replace(given, digits, 'H'), 'objectid', 'ObjectId', 'i') ~
        $forms$(?x) ^\s* (
            H | 'H' | "H"
            | ObjectId \s* \( \s* (H | 'H' | "H") \s* \)
            | (new\s | BSON \s* ::) \s* ObjectId \s* \( \s* ('H' | "H") \s* \)
            | \{ \s* ("\$oid" \s* : \s* "H" | '\$oid' \s* : \s* 'H') \s* \}
        ) \s*$ $forms$ THEN lower(digits) END;
END $$;
COMMENT ON FUNCTION objectid_try_parse(text) IS 'the id, or NULL if the text is none';

CREATE FUNCTION objectid_try_parse(jsonb) RETURNS objectid IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT objectid_try_parse(CASE
        WHEN jsonb_typeof(id) = 'string' THEN id #>> '{}'
        WHEN jsonb_typeof(id -> '$oid') = 'string' AND id = jsonb_build_object('$oid', id -> '$oid')
            THEN id ->> '$oid' END)
    FROM coalesce(CASE WHEN $1 ? '$ref' THEN $1 -> '$id' END, $1) AS id);
COMMENT ON FUNCTION objectid_try_parse(jsonb) IS 'the id, or NULL if the JSON value is none';

CREATE FUNCTION objectid_is_valid(text) RETURNS boolean IMMUTABLE STRICT PARALLEL SAFE
RETURN objectid_try_parse($1) IS NOT NULL;
COMMENT ON FUNCTION objectid_is_valid(text) IS 'whether the text is an id, in any accepted form';

CREATE FUNCTION objectid_to_ejson(objectid) RETURNS jsonb IMMUTABLE STRICT PARALLEL SAFE
RETURN jsonb_object(ARRAY['$oid', $1]);
COMMENT ON FUNCTION objectid_to_ejson(objectid) IS 'the id as Extended JSON: {"$oid": ...}';


-- Time
-- ----

CREATE FUNCTION objectid_timestamp(objectid) RETURNS timestamptz IMMUTABLE STRICT PARALLEL SAFE
RETURN to_timestamp(('x' || substr($1, 1, 8))::bit(32)::bigint);
COMMENT ON FUNCTION objectid_timestamp(objectid) IS 'when the id was made, to the second';

CREATE FUNCTION objectid_internal_at(made timestamptz, tail text) RETURNS objectid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    seconds numeric := floor(extract(epoch FROM made));
BEGIN
    IF seconds NOT BETWEEN 0 AND 4294967295 THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('timestamp out of range for type objectid: "%s"', made),
            DETAIL = 'An objectid holds times from 1970-01-01 to 2106-02-07 06:28:15 UTC.';
    END IF;
    RETURN lpad(to_hex(seconds::bigint), 8, '0') || tail;
END $$;
COMMENT ON FUNCTION objectid_internal_at IS 'the id of that second which ends in these 16 digits';

CREATE FUNCTION objectid_min(timestamptz) RETURNS objectid IMMUTABLE STRICT PARALLEL SAFE
RETURN objectid_internal_at($1, '0000000000000000');
COMMENT ON FUNCTION objectid_min(timestamptz) IS 'the lowest id of that second';

CREATE FUNCTION objectid_max(timestamptz) RETURNS objectid IMMUTABLE STRICT PARALLEL SAFE
RETURN objectid_internal_at($1, 'ffffffffffffffff');
COMMENT ON FUNCTION objectid_max(timestamptz) IS 'the highest id of that second';


-- New ids
-- -------

-- As in the extension, the last 8 bytes count up from a point of the connection's own. But SQL has
-- no good place for a counter. A rollback rewinds a setting, and DISCARD ALL clears it. A sequence
-- repeats in a restored copy, and its setval() stops a dump from loading into the extension.
-- So the clock is the counter, and nothing that makes an id unique is stored.
CREATE FUNCTION objectid_generate() RETURNS objectid
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
DECLARE
    day CONSTANT bigint := 86400000000;
    -- The setting matters only if the clock has stood still or stepped back.
    micros bigint := greatest(
        (date_part('epoch', clock_timestamp()) * 1000000)::bigint,
        nullif(current_setting('objectid_portable.micros', true), '')::bigint + 1);
    remembered text := set_config('objectid_portable.micros', micros::text, false);
    -- 62 bits, which differ for each connection of each server. A new point each day leaves room
    -- for the random bits below.
    start bigint := hashtextextended(
        pg_backend_pid()::text || ' ' || (micros / day)::text,
        (date_part('epoch', pg_postmaster_start_time()) * 1000000)::bigint) & ~(3::bigint << 62);
    -- The random bits keep ids apart if the clock steps back and the setting is lost as well.
    counter bigint := (micros % day << 25) + floor(random() * (1 << 25))::bigint;
BEGIN
    RETURN lpad(to_hex(micros / 1000000), 8, '0') || lpad(to_hex(start + counter), 16, '0');
END $$;
COMMENT ON FUNCTION objectid_generate() IS 'a new id';

CREATE FUNCTION objectid_generate(timestamptz) RETURNS objectid VOLATILE STRICT PARALLEL UNSAFE
RETURN objectid_internal_at($1, substr(objectid_generate(), 9));
COMMENT ON FUNCTION objectid_generate(timestamptz) IS 'a new id that carries the given time';


-- Whole documents
-- ---------------

-- The readers of a wrapper's value give NULL if it is malformed, and JSON's false if it is out of
-- range. Their caller raises the error, as it knows the path. Catching the errors of casts instead
-- would take a subtransaction for each value.

CREATE FUNCTION objectid_internal_integer(given text, highest numeric) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    digits text := substring(given FROM '^[+-]?[0-9]+');
BEGIN
    RETURN CASE WHEN digits::numeric NOT BETWEEN -highest - 1 AND highest THEN 'false'
                WHEN digits = given THEN to_jsonb(digits::numeric) END;
END $$;
COMMENT ON FUNCTION objectid_internal_integer IS 'reads $numberInt and $numberLong';

CREATE FUNCTION objectid_internal_real(given text, is_decimal boolean) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    unsigned text := lower(ltrim(given, '+-') COLLATE "C");
    mantissa text := split_part(unsigned, 'e', 1);
    digits text := ltrim(replace(mantissa, '.', ''), '0');
    exponent numeric;
    highest numeric;  -- The powers of ten that the first and last significant digits stand for.
    lowest numeric;
BEGIN
    IF length(given) > 8192 OR given COLLATE "C" !~*
        '^[+-]?(nan|inf|infinity|([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?)$' THEN
        RETURN NULL;
    ELSIF unsigned IN ('nan', 'inf', 'infinity') THEN
        RETURN to_jsonb(CASE WHEN unsigned = 'nan' THEN 'NaN' ELSE given::float8 END);
    END IF;
    exponent := coalesce(nullif(split_part(unsigned, 'e', 2), ''), '0');
    highest := exponent + length(digits) - length(split_part(mantissa, '.', 2)) - 1;
    lowest := highest - length(rtrim(digits, '0')) + 1;
    RETURN CASE
        WHEN digits = '' THEN
            to_jsonb(CASE WHEN exponent BETWEEN -6176 AND 6144 THEN given::numeric ELSE 0 END)
        WHEN is_decimal AND (lowest < -6176 OR highest > 6144 OR highest - lowest >= 34)
            OR NOT is_decimal AND highest NOT BETWEEN -324 AND 308 THEN 'false'
        -- As a double, these would round to zero or to infinity.
        WHEN NOT is_decimal AND highest IN (-324, 308) AND (abs(given::numeric) * 2.0 ^ 1075 <= 1
            OR abs(given::numeric) >= 2.0 ^ 1024 - 2.0 ^ 970) THEN 'false'
        ELSE to_jsonb(given::numeric) END;
END $$;
COMMENT ON FUNCTION objectid_internal_real IS 'reads $numberDouble and $numberDecimal';

CREATE FUNCTION objectid_internal_millis(iso text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    year text := substring(iso FROM '^[+-]?[0-9]+');
    rest text := substr(iso, length(year) + 1);  -- Such as -03-01T10:00:00.5+01:00.
    zone text := ltrim(substr(rest, 16), '.0123456789');
    fraction text := left(substr(rest, 16), -length(zone));
    day date;
    seconds bigint;
BEGIN
    -- RFC 3339, with the year +010000 of JavaScript and the offset +0100 of old mongoexport.
    -- The T may be a t or a space, and there is no leap second.
    IF iso !~ '(?x) ^ ([0-9]{4}|[+-][0-9]{4,6}) - (0[1-9]|1[0-2]) - [0-3][0-9] [Tt ]
        ([01][0-9]|2[0-3]) : [0-5][0-9] : [0-5][0-9] ([.][0-9]{1,32})?
        ([Zz] | [+-] ([01][0-9]|2[0-3]) :? [0-5][0-9]) $' THEN
        RETURN NULL;
    END IF;
    -- The calendar repeats every 400 years, or 146097 days, so any year can be read near 2000.
    day := make_date(2000 + year::int % 400, substr(rest, 2, 2)::int, 1)
        + substr(rest, 5, 2)::int - 1;
    seconds := (day - date '1970-01-01' + (year::int / 400 - 5) * 146097) * 86400::bigint
        + date_part('epoch', substr(rest, 8, 8)::time)::int
        - CASE WHEN zone IN ('Z', 'z') THEN 0 ELSE (left(zone, 1) || '60')::int
            * (substr(zone, 2, 2)::int * 60 + right(zone, 2)::int) END;
    RETURN CASE WHEN date_part('day', day) = substr(rest, 5, 2)::int
        THEN seconds * 1000 + rpad(substr(fraction, 2), 3, '0')::int END;
END $$;
COMMENT ON FUNCTION objectid_internal_millis IS 'ISO 8601 text as milliseconds since 1970, or NULL';

CREATE FUNCTION objectid_internal_date(given jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    millis numeric;
    utc timestamp;
BEGIN
    IF given = jsonb_build_object('$numberLong', given ->> '$numberLong') THEN
        given := objectid_internal_integer(given ->> '$numberLong', 9223372036854775807);
        IF given = 'false' THEN RETURN given; END IF;
    END IF;
    millis := CASE jsonb_typeof(given)
        WHEN 'number' THEN given::numeric
        WHEN 'string' THEN objectid_internal_millis(given #>> '{}') END;
    IF millis IS NULL OR millis <> trunc(millis) THEN
        RETURN NULL;
    ELSIF millis NOT BETWEEN -210866803200000 AND 9224318015999999 THEN  -- What timestamptz holds.
        RETURN 'false';
    END IF;
    -- Whole days go first, because multiplying an interval rounds large numbers.
    utc := date '1970-01-01' + div(millis, 86400000)::int + millis % 86400000 * interval '1 ms';
    RETURN to_jsonb(to_char(utc, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
        || CASE WHEN utc < '0001-01-01' THEN ' BC' ELSE '' END);
END $$;
COMMENT ON FUNCTION objectid_internal_date IS 'reads $date';

CREATE FUNCTION objectid_internal_binary(wrapper jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    base64 text := coalesce(wrapper #>> '{$binary,base64}', wrapper ->> '$binary');
    subtype text := coalesce(wrapper #>> '{$binary,subType}', wrapper ->> '$type');
    digits text;
BEGIN
    IF wrapper IN (
            jsonb_build_object('$binary', jsonb_build_object('base64', base64, 'subType', subtype)),
            jsonb_build_object('$binary', base64, '$type', subtype))
        AND subtype ~ '^[0-9a-fA-F]{1,2}$' AND length(base64) % 4 = 0
        AND base64 ~ '^[A-Za-z0-9+/]*([AQgw]==|[AEIMQUYcgkosw048]=)?$' THEN
        digits := encode(decode(base64, 'base64'), 'hex');
    END IF;
    RETURN CASE WHEN subtype NOT IN ('4', '04') THEN to_jsonb(E'\\x' || digits)
                WHEN length(digits) = 32 THEN to_jsonb(digits::uuid) END;
END $$;
COMMENT ON FUNCTION objectid_internal_binary IS 'reads $binary, in either form';

CREATE FUNCTION objectid_internal_plain(doc jsonb, path text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    kind text;
    string text;
    plain jsonb;
BEGIN
    IF jsonb_typeof(doc) = 'array' THEN
        RETURN to_jsonb(ARRAY(
            SELECT objectid_internal_plain(value, path || '[' || n - 1 || ']')
            FROM jsonb_array_elements(doc) WITH ORDINALITY AS element (value, n) ORDER BY n));
    ELSIF jsonb_typeof(doc) <> 'object' OR doc = '{}' THEN
        RETURN doc;
    END IF;
    FOREACH kind IN ARRAY '{$oid, $date, $numberInt, $numberLong, $numberDouble, $numberDecimal,
                            $uuid, $binary, NULL}'::text[] LOOP
        EXIT WHEN doc ? kind;
    END LOOP;
    IF kind IS NULL THEN
        RETURN (SELECT jsonb_object_agg(
                    key, objectid_internal_plain(value, path || '.' || to_json(key)))
                FROM jsonb_each(doc));
    END IF;

    string := CASE WHEN jsonb_typeof(doc -> kind) = 'string' THEN doc ->> kind END;
    plain := CASE
        WHEN kind = '$binary' THEN objectid_internal_binary(doc)
        WHEN doc - kind <> '{}' THEN NULL
        WHEN kind = '$oid' THEN to_jsonb(objectid_try_parse(string)::text)
        WHEN kind = '$date' THEN objectid_internal_date(doc -> kind)
        WHEN kind = '$numberInt' THEN objectid_internal_integer(string, 2147483647)
        WHEN kind = '$numberLong' THEN objectid_internal_integer(string, 9223372036854775807)
        WHEN kind <> '$uuid' THEN objectid_internal_real(string, kind = '$numberDecimal')
        WHEN string COLLATE "C" ~* '(?x) ^( [0-9a-f]{32}
                | (urn:uuid:)? [0-9a-f]{8} (-[0-9a-f]{4}){3} -[0-9a-f]{12}
                | [{] [0-9a-f]{8} (-[0-9a-f]{4}){3} -[0-9a-f]{12} [}] )$'
            THEN to_jsonb(split_part(string, ':', -1)::uuid) END;
    IF plain IS NULL OR plain = 'false' THEN
        RAISE USING
            ERRCODE = CASE WHEN plain IS NULL THEN '22P02'
                           WHEN kind = '$date' THEN '22008' ELSE '22003' END,
            MESSAGE = format(CASE WHEN plain IS NULL THEN 'invalid %s value at %s'
                                  ELSE '%s value out of range at %s' END, kind, path),
            DETAIL = format('Expected one key with %s, but found %s.', CASE kind
                WHEN '$oid' THEN 'a string of 24 hex digits'
                WHEN '$date' THEN 'an ISO 8601 time with a zone, or whole milliseconds'
                WHEN '$uuid' THEN 'a UUID'
                WHEN '$binary' THEN 'padded base64 and its subtype'
                ELSE 'a string that spells a number of that type' END, left(doc::text, 200));
    END IF;
    RETURN plain;
END $$;
COMMENT ON FUNCTION objectid_internal_plain IS 'objectid_plain_json of the value at this path';

CREATE FUNCTION objectid_plain_json(jsonb) RETURNS jsonb IMMUTABLE STRICT PARALLEL SAFE
RETURN objectid_internal_plain($1, '$');
COMMENT ON FUNCTION objectid_plain_json(jsonb)
    IS 'the document with plain values in place of Extended JSON''s wrappers';

-- PL/pgSQL finds functions by name as it runs, and a restore runs with an empty search_path.
DO $$ BEGIN
    EXECUTE format('ALTER FUNCTION objectid_plain_json SET search_path = %I', current_schema());
END $$;
