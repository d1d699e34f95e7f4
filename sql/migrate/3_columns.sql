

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
