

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
          SELECT f.path FROM unnest(fields) AS f WHERE is_taken_apart AND NOT is_kept) AS level (path);
END;

-- A statement that writes the documents, and returns (inserted, updated, deleted). Being one
-- statement, it checks the very documents that it writes, and foreign keys see only its result.
CREATE FUNCTION objectid_migrate.write(
    target regclass, documents text, fields objectid_migrate.field[], ignore text[],
    is_empty boolean, delete_missing boolean, checks_keys boolean = true)
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    columns objectid_migrate.target_column[] :=
        objectid_migrate.target_columns(target, fields, ignore);
    has_no_other_keys text := (
        SELECT string_agg(format(CASE path
            WHEN '{}' THEN $sql$%s - %L::text[] = '{}'$sql$
            ELSE $sql$CASE WHEN objectid_migrate.has_fields(%1$s) THEN %1$s - %2$L::text[] = '{}'
                      ELSE coalesce(objectid_migrate.kind(%1$s) = 'null', true) END$sql$ END,
            raw, allowed), ' AND ')
        FROM objectid_migrate.levels(fields));
    sql record;
BEGIN
    WITH steps AS (
        SELECT *, format('(coalesce(x%s, CASE WHEN %s IS NULL THEN %s '
                         'WHEN objectid_migrate.kind(%2$s) <> ''null'' '
                         'THEN objectid_migrate.refuse(NULL::%4$s) END))%5$s',
                number, raw, CASE
                    WHEN is_empty OR NOT default_varies THEN default_value
                    WHEN is_in_primary_key THEN format('objectid_migrate.refuse(NULL::%s)', base_type)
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
                THEN format('CASE WHEN s.missing%1$s THEN %2$s ELSE s.c%1$s END', number, default_value)
                ELSE 's.c' || number END AS for_insert,
            CASE WHEN is_deferred
                THEN format('CASE WHEN s.missing%1$s THEN t.%2$I ELSE s.c%1$s END', number, name)
                ELSE 's.c' || number END AS for_update
        FROM steps)
    SELECT format('SELECT %s FROM (%s) AS s WHERE CASE WHEN %s THEN true
                                                  ELSE objectid_migrate.refuse(false) END',
               string_agg(format('%s AS c%s', value, number) || CASE WHEN is_deferred
                   THEN format(', %s IS NULL AS missing%s', raw, number) ELSE '' END, ', '),
               objectid_migrate.converted(documents, columns, ignore),
               CASE WHEN checks_keys THEN has_no_other_keys ELSE 'true' END) AS rows,
           format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s', target,
               string_agg(quote_ident(name), ', '), string_agg(for_insert, ', ')) AS insert,
           string_agg('s.c' || number, ', ') FILTER (WHERE is_in_primary_key) AS key,
           string_agg(format('t.%I = s.c%s', name, number), ' AND ')
               FILTER (WHERE is_in_primary_key) AS same_key,
           string_agg(format('%I = %s', name, for_update), ', ')
               FILTER (WHERE is_updated) AS assignments,
           string_agg(format('t.%I', name), ', ') FILTER (WHERE is_updated) AS old,
           string_agg(format('(%s)::%s', for_update, declared), ', ') FILTER (WHERE is_updated) AS new
    INTO sql FROM results;

    IF is_empty THEN
        RETURN format('WITH inserted AS (%s FROM (%s) AS s RETURNING true)
                       SELECT count(*), 0::bigint, 0::bigint FROM inserted', sql.insert, sql.rows);
    ELSIF sql.key IS NULL THEN
        RETURN 'SELECT objectid_migrate.refuse(false)';
    END IF;
    -- Each step reads the count of the one before, so that a unique value is freed before it is
    -- used again. Images are compared because some types have no "=", and 1.0 equals 1.00.
    RETURN format($sql$
        WITH "source rows" AS MATERIALIZED (%2$s),
        repeated AS (
            SELECT objectid_migrate.refuse(false) AS refused FROM "source rows" AS s
            GROUP BY %3$s HAVING count(*) > 1),
        deleted AS (%5$s),
        updated AS (%6$s),
        inserted AS (
            %7$s FROM "source rows" AS s
            WHERE (SELECT count(*) FROM updated) >= 0
                AND NOT EXISTS (SELECT FROM %1$s AS t WHERE %4$s) RETURNING true)
        SELECT (SELECT count(*) FROM inserted), (SELECT count(*) FROM updated),
               (SELECT count(*) FROM deleted)
        WHERE (SELECT count(refused) FROM repeated) = 0$sql$,
        target, sql.rows, sql.key, sql.same_key,
        CASE WHEN delete_missing THEN format(
            'DELETE FROM %s AS t WHERE NOT EXISTS (SELECT FROM "source rows" AS s WHERE %s)
             RETURNING true', target, sql.same_key) ELSE 'SELECT WHERE false' END,
        CASE WHEN sql.assignments IS NOT NULL THEN format(
            'UPDATE %s AS t SET %s FROM "source rows" AS s
             WHERE (SELECT count(*) FROM deleted) >= 0 AND %s AND record_image_ne(ROW(%s), ROW(%s))
             RETURNING true', target, sql.assignments, sql.same_key, sql.old, sql.new)
            ELSE 'SELECT FROM deleted WHERE false' END,
        sql.insert);
END $$;

CREATE OR REPLACE FUNCTION objectid_migrate.is_empty(relation regclass, OUT answer boolean)
LANGUAGE plpgsql AS $$ BEGIN
    EXECUTE format('SELECT NOT EXISTS (SELECT FROM %s)', relation) INTO answer;
END $$;

CREATE FUNCTION objectid_migrate.run(
    target regclass, source regclass, fields objectid_migrate.field[], ignore text[],
    delete_missing boolean, OUT inserted bigint, OUT updated bigint, OUT deleted bigint)
LANGUAGE plpgsql AS $$ BEGIN
    IF (SELECT count(column_name) > count(DISTINCT column_name) FROM unnest(fields)) THEN
        PERFORM objectid_migrate.refuse(false);
    END IF;
    -- No other writer may add a row between finding that it is missing and inserting it.
    EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', target);
    EXECUTE objectid_migrate.write(
        target, source::text, fields, ignore, objectid_migrate.is_empty(target), delete_missing)
    INTO inserted, updated, deleted;
END $$;

-- Whether documents can cause this error, unlike a deadlock, a full disk or a missing privilege.
CREATE OR REPLACE FUNCTION objectid_migrate.is_about_data(state text) RETURNS boolean IMMUTABLE
RETURN left(state, 2) NOT IN ('08', '25', '40', '53', '55', '57', '58', 'XX') AND state <> '42501';
