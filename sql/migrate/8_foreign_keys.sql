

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
