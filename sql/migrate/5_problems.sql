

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
