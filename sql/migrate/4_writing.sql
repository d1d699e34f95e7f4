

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
