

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
