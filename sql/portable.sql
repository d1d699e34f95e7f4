-- objectid without the library, for PostgreSQL 15 and later. docs/portable.md says what differs.
-- It installs into the current schema, or updates an earlier version. As the database's owner:
--
--     psql --set=ON_ERROR_STOP=1 --file=sql/portable.sql
--
-- The file is one statement, so it does everything or nothing, however it is sent. It has no
-- backslash, backtick or question mark, which string literals and migration tools would change.

DO $install$
DECLARE
    installed pg_type := (SELECT pg_type FROM pg_type WHERE oid = to_regtype('objectid'));
    -- The domain of version 0.2.0 has this collation, and ALTER DOMAIN cannot change one.
    is_outdated boolean := installed.typcollation = '"C"'::regcollation;
    -- sql/convert.sql runs this script too, after it has defined this function.
    is_conversion boolean := to_regproc('pg_temp.objectid_remove_edition') IS NOT NULL;
    callers_settings jsonb := (
        SELECT jsonb_object_agg(name, setting) FROM pg_settings
        WHERE name IN ('search_path', 'check_function_bodies', 'DateStyle', 'extra_float_digits'));
    other_type regtype;
    take_down text[] := '{}';
    put_back text[] := '{}';
    operands text[];
    command text;
    detail text;
    as_it_was jsonb;
    as_it_is jsonb;

    -- Describes the tables that hold ids, and all that depends on them or on objectid, as
    -- {object: {property: value}}. Every column of a catalog counts unless it is left out here.
    describe_all CURSOR FOR
    WITH RECURSIVE edge AS (
        SELECT refclassid, refobjid, classid, objid FROM pg_depend
        UNION ALL  -- From a view's query to the view, and from an index to its constraint.
        SELECT classid, objid, refclassid, refobjid FROM pg_depend WHERE deptype = 'i'
    ), object (classid, objid) AS (
        SELECT tableoid, oid FROM pg_type WHERE oid = to_regtype('objectid')
        UNION SELECT tableoid, oid FROM pg_proc WHERE starts_with(proname, 'objectid_')
        UNION SELECT tableoid, oid FROM pg_extension WHERE extname = 'objectid'
        UNION SELECT edge.classid, edge.objid FROM object
              JOIN edge ON (refclassid, refobjid) = (object.classid, object.objid)
    ), ignored (columns) AS (
        -- Numbers that a new object or a rewritten table gets anew. Definitions stand in for them.
        SELECT array_agg(attname::text) || '{relpages, reltuples, relallvisible, relallfrozen,
            relhasindex, relhasrules, relhastriggers, relhassubclass, indcheckxmin, attlen,
            attbyval, attalign, attstorage, attndims, attcacheoff, atthasmissing, attmissingval,
            attoptions, connoinherit}'
        FROM pg_attribute
        WHERE attrelid < 16384 AND attname !~ 'owner$|tablespace$' AND atttypid = ANY (
            '{oid, oid[], oidvector, xid, regproc, pg_node_tree, aclitem[]}'::regtype[])
    ), entry AS (
        SELECT classid, objid, part.* FROM object, LATERAL (
            SELECT 0, to_jsonb(pg_class) || coalesce(to_jsonb(pg_index), '{}'),
                   pg_get_indexdef(indexrelid), coalesce(relacl, acldefault('r', relowner))
            FROM pg_class LEFT JOIN pg_index ON indexrelid = oid
            WHERE (pg_class.tableoid, oid) = (classid, objid)
                AND relnamespace::regnamespace::text !~ '^pg_toast'
            UNION ALL
            SELECT attnum, to_jsonb(pg_attribute) || jsonb_build_object(
                       'storage', nullif(attstorage, typstorage),
                       -- Newer servers keep a pg_attver of their own here.
                       'options', ARRAY(SELECT * FROM unnest(attoptions) AS o WHERE o !~ '^pg_'),
                       'collation', CASE WHEN relkind <> 'v' AND attcollation <> typcollation
                                         THEN attcollation::regcollation END),
                   format_type(atttypid, atttypmod), attacl
            FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
            JOIN pg_type ON pg_type.oid = atttypid
            WHERE (pg_class.tableoid, attrelid) = (classid, objid) AND attnum > 0
                AND relkind IN ('r', 'p', 'f', 'v')
            UNION ALL
            SELECT 0, to_jsonb(pg_constraint) || jsonb_build_object('tgenabled', ARRAY(
                       SELECT tgenabled FROM pg_trigger WHERE tgconstraint = objid ORDER BY 1)),
                   pg_get_constraintdef(oid), NULL
            FROM pg_constraint WHERE (tableoid, oid) = (classid, objid) AND contypid = 0
                -- Not the server's own copies of a foreign key, one for each partition referenced.
                AND NOT (contype = 'f' AND conparentid <> 0 AND confrelid IN (
                    SELECT inhrelid FROM pg_inherits))
            UNION ALL
            SELECT 0, to_jsonb(pg_trigger), pg_get_triggerdef(oid), NULL
            FROM pg_trigger WHERE (tableoid, oid) = (classid, objid) AND NOT tgisinternal
            UNION ALL
            SELECT 0, to_jsonb(pg_rewrite), pg_get_ruledef(oid), NULL
            FROM pg_rewrite WHERE (tableoid, oid) = (classid, objid)
            UNION ALL
            SELECT 0, to_jsonb(pg_attrdef), pg_get_expr(adbin, adrelid), NULL
            FROM pg_attrdef WHERE (tableoid, oid) = (classid, objid)
            UNION ALL
            SELECT 0, to_jsonb(pg_statistic_ext), pg_get_statisticsobjdef(oid), NULL
            FROM pg_statistic_ext WHERE (tableoid, oid) = (classid, objid)
            UNION ALL
            SELECT 0, to_jsonb(pg_proc), pg_get_function_sqlbody(oid),
                   coalesce(proacl, acldefault('f', proowner))
            FROM pg_proc WHERE (tableoid, oid) = (classid, objid)
                AND NOT starts_with(proname, 'objectid_') AND prokind <> 'a'
        ) AS part (objsubid, properties, definition, acl)
    ), described (name, properties) AS (
        SELECT pg_describe_object(classid, objid, entry.objsubid),
            properties - columns || jsonb_build_object(
                -- Only one edition casts an id to text, and a cast that matters is under "calls".
                'definition',
                    regexp_replace(definition, '::(text|objectid)([[][]])*|[()]', '', 'g'),
                'calls', ARRAY(
                    SELECT DISTINCT pg_describe_object(refclassid, refobjid, 0) FROM pg_depend d
                    WHERE (d.classid, d.objid) = (entry.classid, entry.objid) AND (
                        refclassid IN ('pg_proc'::regclass, 'pg_extension'::regclass)
                        OR (refclassid, refobjid) IN (
                            SELECT tableoid, oid FROM pg_operator WHERE oprleft <> oprright))
                    ORDER BY 1),
                'privileges', ARRAY(SELECT item::text FROM unnest(acl) AS item ORDER BY 1),
                'comment', (
                    SELECT description FROM pg_description d
                    WHERE (classoid, objoid, d.objsubid) = (classid, objid, entry.objsubid)),
                'security labels', ARRAY(
                    SELECT label FROM pg_seclabel l
                    WHERE (classoid, objoid, l.objsubid) = (classid, objid, entry.objsubid)
                    ORDER BY provider),
                'statistics targets', ARRAY(
                    SELECT attstattarget FROM pg_attribute JOIN pg_index ON indexrelid = attrelid
                    WHERE classid = 'pg_class'::regclass AND attrelid = objid ORDER BY attnum))
        FROM entry, ignored
        UNION ALL
        -- The editions' own objects differ, but who may use those that both have must not.
        SELECT pg_describe_object(tableoid, oid, 0),
               jsonb_build_object('public', has_function_privilege('public', oid, 'EXECUTE'))
        FROM pg_proc WHERE proname ~ ('^objectid_(try_parse|is_valid|from_text|from_jsonb'
                                      '|to_ejson|timestamp|min|max|generate|plain_json)$')
        UNION ALL
        SELECT 'type objectid',
               jsonb_build_object('public', has_type_privilege('public', 'objectid', 'USAGE'))
    )
    SELECT jsonb_object_agg(name, properties) FROM described;
BEGIN

SELECT oid INTO other_type FROM pg_type WHERE typname = 'objectid' AND typtype <> 'c';
IF EXISTS (SELECT FROM pg_constraint
           WHERE contypid = installed.oid AND conname = 'objectid_is_24_lower_case_hex_digits') THEN
    PERFORM set_config('search_path',
        installed.typnamespace::regnamespace || ', ' || current_setting('search_path'), true);
ELSIF other_type IS NOT NULL AND NOT is_conversion THEN
    RAISE duplicate_object USING MESSAGE = format('type "%s" already exists', other_type),
        HINT = CASE WHEN installed.oid IS NULL THEN 'Put its schema on the search_path.'
               ELSE 'To change between the extension and this edition, run sql/convert.sql.' END;
END IF;


-- Taking down an outdated domain, or the other edition
-- ----------------------------------------------------

-- Its columns become text, and what else depends on it is dropped, to be put back on the new type.
-- Nothing is dropped with CASCADE, so an object of a kind that is not listed here stops the script.
-- So does any difference in the description, which is taken now and at the end.
IF is_outdated OR is_conversion THEN
    IF installed.typnotnull OR installed.typdefault IS NOT NULL OR EXISTS (
        SELECT FROM pg_constraint
        WHERE contypid = installed.oid AND conname !~ '^objectid_(is_24|cannot_be|needs_a)_')
    THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'cannot replace domain objectid: it was given a default or a constraint',
            HINT = 'Drop that, run this script, and add it again.';
    END IF;
    -- As for pg_dump: constants must read back as they were, and a body may name a dropped view.
    SET LOCAL DateStyle = ISO;
    SET LOCAL extra_float_digits = 3;
    SET LOCAL check_function_bodies = off;
    OPEN describe_all; FETCH describe_all INTO as_it_was; CLOSE describe_all;

    WITH RECURSIVE dependency AS (
        -- pg_depend, in which a view also stands for its columns and its query.
        SELECT refclassid, refobjid, refobjsubid,
               CASE WHEN view.oid IS NULL THEN classid ELSE view.tableoid END AS classid,
               coalesce(view.oid, objid) AS objid,
               CASE WHEN view.oid IS NULL THEN objsubid ELSE 0 END AS objsubid
        FROM pg_depend
        LEFT JOIN pg_rewrite AS query
            ON (query.tableoid, query.oid, rulename) = (classid, objid, '_RETURN')
        LEFT JOIN pg_class AS view ON relkind = 'v'
            AND view.oid = CASE WHEN classid = 'pg_class'::regclass THEN objid ELSE ev_class END
    ), path (classid, objid, objsubid, depth, refclassid) AS (
        SELECT 'pg_type'::regclass::oid, installed.oid, 0, 0, 0::oid
        UNION
        -- Some functions, such as objectid_plain_json, do not depend on the type.
        SELECT tableoid, oid, 0, 0, 0 FROM pg_proc
        WHERE is_conversion AND starts_with(proname, 'objectid_')
        UNION
        SELECT next.classid, next.objid, next.objsubid, depth + 1, next.refclassid
        FROM path JOIN dependency AS next
            ON (next.refclassid, next.refobjid) = (path.classid, path.objid)
            AND path.objsubid IN (0, next.refobjsubid)
        WHERE (next.classid, next.objid) <> (path.classid, path.objid)
            AND depth < 100  -- Ends a cycle.
    ), dependent AS (
        -- At its greatest depth, an object comes after all that it needs.
        SELECT classid, objid, replace(type, 'table constraint', 'constraint') AS kind, identity,
               max(depth) AS depth,
               bool_or(refclassid IN ('pg_type'::regclass, 'pg_proc'::regclass))
                   AS uses_type_or_function
        FROM path, pg_identify_object(classid, objid, 0)
        -- A security label would be lost, so such an object stays, and stops the script.
        WHERE (classid, objid) NOT IN (SELECT classoid, objoid FROM pg_seclabel)
        GROUP BY classid, objid, type, identity
    ), remade AS (
        -- A row for each kind that can be made again. Most need no more than DROP to remove them.
        -- A conversion takes no query along: on the extension it would go on comparing ids as text.
        SELECT dependent.*, made.* FROM dependent, LATERAL (
            SELECT NULL, '', installed.typowner,
                   coalesce(installed.typacl, acldefault('T', installed.typowner)), 'TYPE'
            WHERE kind = 'type' AND objid = installed.oid AND NOT is_conversion
            UNION ALL
            SELECT NULL, pg_get_functiondef(oid), proowner,
                   coalesce(proacl, acldefault('f', proowner)), 'ROUTINE'
            FROM pg_proc WHERE kind IN ('function', 'procedure') AND oid = objid
                AND NOT is_conversion
            UNION ALL
            SELECT NULL, format('CREATE VIEW %s %s AS %s', identity,
                       'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid)),
                   relowner, coalesce(relacl, acldefault('r', relowner)), 'TABLE'
            FROM pg_class WHERE kind = 'view' AND oid = objid AND NOT is_conversion
            UNION ALL
            SELECT *, NULL, NULL, NULL FROM (
                SELECT format('ALTER TABLE ONLY %s ALTER %I DROP DEFAULT',
                              adrelid::regclass, attname),
                       format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT %s',
                              adrelid::regclass, attname, pg_get_expr(adbin, adrelid))
                FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
                WHERE kind = 'default value' AND oid = objid AND attgenerated = ''
                UNION ALL
                -- ALTER TABLE itself rebuilds keys, and the indexes that use nothing but columns.
                SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
                       format('ALTER TABLE %s ADD CONSTRAINT %I %s',
                              conrelid::regclass, conname, pg_get_constraintdef(oid))
                FROM pg_constraint WHERE kind = 'constraint' AND oid = objid
                    AND contype IN ('c', 'f') AND coninhcount = 0 AND conparentid = 0
                UNION ALL
                SELECT NULL, concat_ws('; ',
                    replace(pg_get_indexdef(objid), format('%I ON ONLY ', relname),
                            format('%I ON ', relname)),
                    (SELECT format('ALTER INDEX %s SET TABLESPACE %I', identity, spcname)
                     FROM pg_tablespace WHERE oid = reltablespace))
                FROM pg_class WHERE kind = 'index' AND oid = objid AND uses_type_or_function
                    AND NOT relispartition
                UNION ALL
                SELECT NULL, pg_get_triggerdef(oid)
                FROM pg_trigger WHERE kind = 'trigger' AND oid = objid AND NOT tgisinternal
                    AND tgenabled = 'O' AND pg_partition_root(tgrelid) IS NULL
                UNION ALL
                SELECT NULL, pg_get_ruledef(oid)
                FROM pg_rewrite WHERE kind = 'rule' AND oid = objid AND ev_enabled = 'O'
                    AND rulename <> '_RETURN' AND NOT is_conversion
            ) AS part_of_a_table
        ) AS made (removal, definition, owner, acl, acl_kind)
    ), privilege AS (
        SELECT classid, objid, format('GRANT %s %s ON %s %s TO %s %s', privilege_type,
                   '(' || quote_ident(attname) || ')', acl_kind, identity,
                   CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                   CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END) AS granting
        FROM remade, LATERAL (
            SELECT acl, NULL::name
            UNION ALL
            SELECT attacl, attname FROM pg_attribute WHERE kind = 'view' AND attrelid = objid
        ) AS granted (items, attname), aclexplode(items)
    ), step (depth, down, up) AS (
        SELECT depth, coalesce(removal, format('DROP %s %s', kind, identity)), concat_ws('; ',
            definition,
            CASE WHEN owner IS NOT NULL THEN format(
                'ALTER %s %s OWNER TO %s; REVOKE ALL ON %s %2$s FROM PUBLIC, %3$s %5$s',
                kind, identity, owner::regrole, acl_kind,
                -- A new object gets the default privileges, which the old one may not have had.
                (SELECT string_agg(DISTINCT ', ' || grantee::regrole, '')
                 FROM pg_default_acl, aclexplode(defaclacl) WHERE grantee <> 0)) END,
            (SELECT string_agg(granting, '; ') FROM privilege
             WHERE (classid, objid) = (remade.classid, remade.objid)),
            (SELECT string_agg(format('COMMENT ON %s %s IS %L',
                        CASE WHEN objsubid = 0 THEN kind ELSE 'COLUMN' END,
                        (pg_identify_object(classid, objid, objsubid)).identity, description), '; ')
             FROM pg_description WHERE (classoid, objoid) = (classid, objid)))
        FROM remade
        UNION ALL
        -- Columns come between the domain and all else. One statement rewrites a table once.
        SELECT 0.5,
               format('ALTER TABLE %s %s', attrelid::regclass, string_agg(
                   format('ALTER %I TYPE text%s COLLATE "C"', attname, brackets), ', ')),
               format('ALTER TABLE %s %s', attrelid::regclass, string_agg(
                   format('ALTER %I TYPE objectid%s', attname, brackets), ', '))
        FROM pg_attribute
        JOIN (VALUES (installed.oid, ''), (installed.typarray, '[]')) AS id_type (oid, brackets)
            ON id_type.oid = atttypid
        JOIN pg_class ON pg_class.oid = attrelid
        WHERE relkind IN ('r', 'p', 'f') AND attinhcount = 0 GROUP BY attrelid
        UNION ALL
        SELECT 0, 'SELECT pg_temp.objectid_remove_edition()', '' WHERE is_conversion
        UNION ALL
        -- A partition's index is made anew from its root's, with a name and options from there.
        SELECT 200, '', format('DO %L', format($rename$
            DECLARE
                made regclass := indexrelid FROM pg_index WHERE indrelid = %L::regclass
                    AND pg_partition_root(indexrelid) = %L::regclass;
            BEGIN
                IF made IS DISTINCT FROM to_regclass(%3$L) THEN
                    EXECUTE format('ALTER INDEX %%s RENAME TO %%I', made, %4$L);
                END IF;
                EXECUTE %5$L;
            END$rename$, indrelid::regclass, pg_partition_root(objid), identity, relname,
            coalesce('ALTER INDEX ' || identity || ' SET (' || array_to_string(reloptions, ', ')
                     || ')', '')))
        FROM dependent JOIN pg_class ON oid = objid JOIN pg_index ON indexrelid = objid
        WHERE kind = 'index' AND relispartition
        UNION ALL
        SELECT 300, '', format('ALTER TABLE ONLY %s %s %I', indrelid::regclass, role, relname)
        FROM dependent JOIN pg_class ON oid = objid JOIN pg_index ON indexrelid = objid,
            LATERAL (SELECT 'CLUSTER ON' WHERE indisclustered UNION ALL
                     SELECT 'REPLICA IDENTITY USING INDEX' WHERE indisreplident) AS roles (role)
        WHERE kind = 'index'
        UNION ALL
        -- A change of type resets a column's storage and compression.
        SELECT 300, '', format('ALTER TABLE ONLY %s ALTER %I SET %s', identity, attname, setting)
        FROM dependent JOIN pg_attribute ON attrelid = objid JOIN pg_type ON oid = atttypid,
            LATERAL (
                SELECT 'STORAGE ' || CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'm' THEN 'MAIN'
                                                     WHEN 'e' THEN 'EXTERNAL' ELSE 'EXTENDED' END
                WHERE attstorage <> typstorage
                UNION ALL
                SELECT 'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' ELSE 'lz4' END
                WHERE attcompression <> '') AS settings (setting)
        WHERE kind = 'table' AND atttypid IN (installed.oid, installed.typarray)
        UNION ALL
        -- Forced row security would hide rows from the check of a foreign key, and from ANALYZE.
        SELECT 2000, format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', oid::regclass),
               format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', oid::regclass)
        FROM pg_class WHERE relforcerowsecurity AND oid IN (
            SELECT objid FROM dependent WHERE kind = 'table'
            UNION ALL
            SELECT unnest(ARRAY[conrelid, confrelid]) FROM dependent
            JOIN pg_constraint ON oid = objid WHERE kind = 'constraint')
        UNION ALL
        -- A change of type discards a column's statistics.
        SELECT 1000, '', 'ANALYZE ' || identity FROM dependent WHERE kind = 'table'
    )
    SELECT array_agg(down ORDER BY depth DESC), array_agg(up ORDER BY depth)
    INTO take_down, put_back FROM step;
END IF;

BEGIN
    FOREACH command IN ARRAY take_down LOOP
        EXECUTE command;
    END LOOP;
EXCEPTION WHEN dependent_objects_still_exist OR feature_not_supported OR invalid_table_definition
    OR datatype_mismatch OR undefined_object THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RAISE dependent_objects_still_exist USING MESSAGE = 'cannot replace objectid: ' || SQLERRM,
        DETAIL = coalesce(nullif(detail, ''), command),
        HINT = 'Drop that, run this script, and create it again; or copy the data with a dump.';
END;


-- The domain
-- ----------

<<edition>> BEGIN
EXIT edition WHEN is_conversion AND installed.typtype = 'd';  -- The extension has taken its place.

CREATE OR REPLACE FUNCTION objectid_internal_locale_sorts_hex() RETURNS boolean
IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT array_agg(n ORDER BY lpad(to_hex(n), 2, '0')) = array_agg(n ORDER BY n)
        FROM generate_series(0, 255) AS n);
COMMENT ON FUNCTION objectid_internal_locale_sorts_hex
    IS 'whether the database''s collation sorts hex digits as bytes';
-- Whoever uses the type calls this and its operators' functions, whatever the default privileges.
GRANT EXECUTE ON FUNCTION objectid_internal_locale_sorts_hex TO PUBLIC;

-- Any collation but the default spreads to the text that meets an id, even to a function's other
-- arguments. So only a locale such as Danish, where aa follows ff, gets one, with its case rules.
IF to_regtype('objectid') IS NULL THEN
    IF objectid_internal_locale_sorts_hex() THEN
        -- The check stops a restore into such a locale. It is evaluated once for a connection.
        CREATE DOMAIN objectid AS text CONSTRAINT objectid_needs_a_locale_that_sorts_hex_as_bytes
            CHECK (objectid_internal_locale_sorts_hex());
    ELSE
        EXECUTE (
            SELECT 'CREATE COLLATION objectid ' || CASE datlocprovider
                -- The language, with the European ordering rules in place of its own.
                WHEN 'i' THEN format('(provider = icu, locale = "%s-u-co-eor")', coalesce(
                    substring(concat(fields ->> 'datlocale', fields ->> 'daticulocale')
                              FROM '^[A-Za-z]+'), 'und'))
                ELSE format('(lc_collate = "C", lc_ctype = %L)', datctype) END
            FROM pg_database, to_jsonb(pg_database) AS fields WHERE datname = current_database());
        CREATE DOMAIN objectid AS text COLLATE objectid;
    END IF;

    -- The first to fail, in the order of their names, names the cause. A function that raised a
    -- fuller error would break pg_input_is_valid and COPY's ON_ERROR.
    ALTER DOMAIN objectid ADD CONSTRAINT objectid_cannot_be_a_subdocument_so_take_its_id_field
        CHECK (VALUE NOT LIKE '{%' OR strpos(VALUE, '"_id":') = 0);
    ALTER DOMAIN objectid ADD CONSTRAINT objectid_cannot_be_an_empty_string CHECK (VALUE <> '');
    ALTER DOMAIN objectid
        ADD CONSTRAINT objectid_cannot_be_an_object_so_take_the_key_that_has_the_id
        CHECK (VALUE NOT LIKE '{%');
    ALTER DOMAIN objectid ADD CONSTRAINT objectid_cannot_be_in_quotes CHECK (VALUE NOT LIKE '"%');
    ALTER DOMAIN objectid ADD CONSTRAINT objectid_is_24_lower_case_hex_digits
        CHECK (octet_length(VALUE) = 24 AND VALUE COLLATE "C" !~ '[^0-9a-f]');

    -- The catalogs' "char" casts to text and so to objectid, so the <> below would be ambiguous.
    FOREACH operands SLICE 1 IN ARRAY ARRAY[['"char"', 'text'], ['text', '"char"']] LOOP
        EXECUTE format($$
            CREATE FUNCTION objectid_internal_ne(%1$s, %2$s) RETURNS boolean
                IMMUTABLE STRICT PARALLEL SAFE COST 1 RETURN $1::text <> $2::text;
            CREATE OPERATOR <> (LEFTARG = %1$s, RIGHTARG = %2$s, FUNCTION = objectid_internal_ne);
            GRANT EXECUTE ON FUNCTION objectid_internal_ne(%1$s, %2$s) TO PUBLIC$$,
            VARIADIC operands);
    END LOOP;
END IF;

-- With text's <>, an id in another spelling differs from every id, and a DELETE takes the row that
-- it was to keep. These operators check both sides first, and the planner needs their negator for
-- its estimates. Others would do harm: one for = takes the index from IN, one for < breaks row
-- comparisons, and one for varchar captures the comparison of any two varchars.
FOREACH operands SLICE 1 IN ARRAY '{{objectid, objectid, NULL, NULL},
    {objectid, text, $2, $1}, {text, objectid, $1, $2}}'::text[]  -- Two types, the text and the id.
LOOP
    FOR command IN
        SELECT format('CREATE OR REPLACE FUNCTION %s(%s, %s) RETURNS boolean '
                      'IMMUTABLE STRICT PARALLEL SAFE COST 1 ', name, operands[1], operands[2])
            || CASE WHEN operands[3] IS NULL THEN format('RETURN $1::text %s $2::text', operator)
            -- NOT IN calls this for each row and each id. PL/pgSQL prepares its expression only
            -- once, and decode is faster than the domain's check, which is left to raise the error.
            ELSE format($body$LANGUAGE plpgsql AS $$ BEGIN
                IF octet_length(%2$s) = 24 AND encode(decode(%2$s, 'hex'), 'hex') = %2$s THEN
                    RETURN $1::text %1$s $2::text;
                END IF;
                DECLARE refused %3$s%%TYPE := %2$s; BEGIN END;
            END $$ $body$, operator, operands[3], operands[4]) END
        FROM (VALUES ('objectid_internal_eq', '='), ('objectid_internal_ne', '<>'))
            AS functions (name, operator)
    LOOP
        EXECUTE command;
    END LOOP;
    CONTINUE WHEN to_regoperator(format('===(%s, %s)', VARIADIC operands)) IS NOT NULL;
    EXECUTE format($$
        CREATE OPERATOR === (LEFTARG = %1$s, RIGHTARG = %2$s, FUNCTION = objectid_internal_eq,
                             RESTRICT = eqsel, JOIN = eqjoinsel);
        CREATE OPERATOR <> (LEFTARG = %1$s, RIGHTARG = %2$s, FUNCTION = objectid_internal_ne,
                            RESTRICT = neqsel, JOIN = neqjoinsel, NEGATOR = ===);
        GRANT EXECUTE ON FUNCTION
            objectid_internal_eq(%1$s, %2$s), objectid_internal_ne(%1$s, %2$s) TO PUBLIC$$,
        VARIADIC operands);
END LOOP;

-- An update puts the old version's functions back too, so the new ones must come after this.
IF NOT is_conversion THEN
    FOREACH command IN ARRAY put_back LOOP
        EXECUTE command;
    END LOOP;
END IF;
COMMENT ON DOMAIN objectid IS 'MongoDB''s ObjectId, as 24 lower-case hex digits';


-- Reading and writing ids
-- -----------------------

CREATE OR REPLACE FUNCTION objectid_try_parse(text) RETURNS objectid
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
    given := regexp_replace(replace(given, digits, 'H'), 'objectid', 'ObjectId', 'i');
    given := btrim(regexp_replace(given, format('[ %s-%s]+', chr(9), chr(13)), ' ', 'g'));
    RETURN CASE WHEN regexp_like(given, $forms$ ^(
            H | 'H' | "H"
            | ObjectId [ ]* [(] [ ]* (H | 'H' | "H") [ ]* [)]
            | (new[ ] | BSON [ ]* ::) [ ]* ObjectId [ ]* [(] [ ]* ('H' | "H") [ ]* [)]
            | [{] [ ]* ("[$]oid" [ ]* : [ ]* "H" | '[$]oid' [ ]* : [ ]* 'H') [ ]* [}]
        )$ $forms$, 'x') THEN lower(digits) END;
END $$;
COMMENT ON FUNCTION objectid_try_parse(text) IS 'the id, or NULL if the text is none';

CREATE OR REPLACE FUNCTION objectid_try_parse(jsonb) RETURNS objectid IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT objectid_try_parse(CASE
        WHEN jsonb_typeof(id) = 'string' THEN id #>> '{}'
        WHEN jsonb_typeof(id -> '$oid') = 'string' AND id = jsonb_build_object('$oid', id -> '$oid')
            THEN id ->> '$oid' END)
    FROM coalesce(CASE WHEN jsonb_exists($1, '$ref') THEN $1 -> '$id' END, $1) AS id);
COMMENT ON FUNCTION objectid_try_parse(jsonb) IS 'the id, or NULL if the JSON value is none';

CREATE OR REPLACE FUNCTION objectid_is_valid(text) RETURNS boolean IMMUTABLE STRICT PARALLEL SAFE
RETURN objectid_try_parse($1) IS NOT NULL;
COMMENT ON FUNCTION objectid_is_valid(text) IS 'whether the text is an id, in any accepted form';

CREATE OR REPLACE FUNCTION objectid_internal_refuse(given jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    id jsonb := coalesce(CASE WHEN jsonb_exists(given, '$ref') THEN given -> '$id' END, given);
BEGIN
    IF id = 'null' THEN
        RETURN NULL;
    ELSIF jsonb_typeof(id) = 'string' OR id = jsonb_build_object('$oid', id ->> '$oid')
                                         AND jsonb_typeof(id -> '$oid') = 'string' THEN
        RAISE invalid_text_representation USING
            MESSAGE = 'invalid input syntax for type objectid: '
                || left(coalesce(id -> '$oid', id)::text, 200),
            DETAIL = 'Expected 24 hex digits.';
    END IF;
    RAISE invalid_parameter_value USING
        MESSAGE = format('cannot cast jsonb %s to type objectid', jsonb_typeof(id)),
        DETAIL = format('Expected {"$oid": ...}, a string, a DBRef or null, but found %s.',
                        left(given::text, 200));
END $$;
COMMENT ON FUNCTION objectid_internal_refuse IS 'says why a value is no id, unless it is null';

-- A domain can have no casts, so these are called by name.
CREATE OR REPLACE FUNCTION objectid_from_text(text) RETURNS objectid IMMUTABLE STRICT PARALLEL SAFE
RETURN coalesce(objectid_try_parse($1), objectid_internal_refuse(jsonb_build_array($1) -> 0));
COMMENT ON FUNCTION objectid_from_text(text) IS 'cast from text and varchar';

CREATE OR REPLACE FUNCTION objectid_from_jsonb(jsonb) RETURNS objectid
IMMUTABLE STRICT PARALLEL SAFE
RETURN coalesce(objectid_try_parse($1), objectid_internal_refuse($1));
COMMENT ON FUNCTION objectid_from_jsonb(jsonb) IS 'cast from {"$oid": ...}, a string or a DBRef';

CREATE OR REPLACE FUNCTION objectid_array_from_jsonb(jsonb) RETURNS objectid[]
IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN $1 <> 'null' THEN ARRAY(
    SELECT objectid_from_jsonb(value)
    FROM jsonb_array_elements($1) WITH ORDINALITY AS element (value, n) ORDER BY n) END;
COMMENT ON FUNCTION objectid_array_from_jsonb(jsonb) IS 'cast from a JSON array of ids';

CREATE OR REPLACE FUNCTION objectid_to_ejson(objectid) RETURNS jsonb IMMUTABLE STRICT PARALLEL SAFE
RETURN jsonb_object(ARRAY['$oid', $1]);
COMMENT ON FUNCTION objectid_to_ejson(objectid) IS 'the id as Extended JSON: {"$oid": ...}';


-- Time
-- ----

CREATE OR REPLACE FUNCTION objectid_timestamp(objectid) RETURNS timestamptz
IMMUTABLE STRICT PARALLEL SAFE
RETURN to_timestamp(('x' || substr($1, 1, 8))::bit(32)::bigint);
COMMENT ON FUNCTION objectid_timestamp(objectid) IS 'when the id was made, to the second';

CREATE OR REPLACE FUNCTION objectid_internal_at(made timestamptz, tail text) RETURNS objectid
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

CREATE OR REPLACE FUNCTION objectid_min(timestamptz) RETURNS objectid IMMUTABLE STRICT PARALLEL SAFE
RETURN objectid_internal_at($1, '0000000000000000');
COMMENT ON FUNCTION objectid_min(timestamptz) IS 'the lowest id of that second';

CREATE OR REPLACE FUNCTION objectid_max(timestamptz) RETURNS objectid IMMUTABLE STRICT PARALLEL SAFE
RETURN objectid_internal_at($1, 'ffffffffffffffff');
COMMENT ON FUNCTION objectid_max(timestamptz) IS 'the highest id of that second';


-- New ids
-- -------

-- As in the extension, the last 8 bytes count up from a point of the connection's own. But SQL has
-- no good place for a counter. A rollback rewinds a setting, and DISCARD ALL clears it. A sequence
-- repeats in a restored copy, and its setval() stops a dump from loading into the extension.
-- So the clock is the counter, and nothing that makes an id unique is stored.
CREATE OR REPLACE FUNCTION objectid_generate() RETURNS objectid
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

CREATE OR REPLACE FUNCTION objectid_generate(timestamptz) RETURNS objectid
VOLATILE STRICT PARALLEL UNSAFE
RETURN objectid_internal_at($1, substr(objectid_generate(), 9));
COMMENT ON FUNCTION objectid_generate(timestamptz) IS 'a new id that carries the given time';


-- Whole documents
-- ---------------

-- The readers of a wrapper's value give NULL if it is malformed, and JSON's false if it is out of
-- range. Their caller raises the error, as it knows the path. Catching the errors of casts instead
-- would take a subtransaction for each value.

CREATE OR REPLACE FUNCTION objectid_internal_integer(given text, highest numeric) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    digits text := substring(given FROM '^[+-]{0,1}[0-9]+');
BEGIN
    RETURN CASE WHEN digits::numeric NOT BETWEEN -highest - 1 AND highest THEN 'false'
                WHEN digits = given THEN to_jsonb(digits::numeric) END;
END $$;
COMMENT ON FUNCTION objectid_internal_integer IS 'reads $numberInt and $numberLong';

CREATE OR REPLACE FUNCTION objectid_internal_real(given text, is_decimal boolean) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    unsigned text := lower(ltrim(given, '+-') COLLATE "C");
    mantissa text := split_part(unsigned, 'e', 1);
    digits text := ltrim(replace(mantissa, '.', ''), '0');
    exponent numeric;
    highest numeric;  -- The powers of ten that the first and last significant digits stand for.
    lowest numeric;
BEGIN
    IF length(given) > 8192 OR NOT regexp_like(given COLLATE "C", '^ [+-]{0,1} (nan | inf | infinity
        | ([0-9]+ [.]{0,1} [0-9]* | [.][0-9]+) (e [+-]{0,1} [0-9]+){0,1}) $', 'ix') THEN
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

CREATE OR REPLACE FUNCTION objectid_internal_millis(iso text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    year text := substring(iso FROM '^[+-]{0,1}[0-9]+');
    rest text := substr(iso, length(year) + 1);  -- Such as -03-01T10:00:00.5+01:00.
    zone text := ltrim(substr(rest, 16), '.0123456789');
    fraction text := left(substr(rest, 16), -length(zone));
    day date;
    seconds bigint;
BEGIN
    -- RFC 3339, with the year +010000 of JavaScript and the offset +0100 of old mongoexport.
    -- The T may be a t or a space, and there is no leap second.
    IF NOT regexp_like(iso, '^ ([0-9]{4}|[+-][0-9]{4,6}) - (0[1-9]|1[0-2]) - [0-3][0-9] [Tt ]
        ([01][0-9]|2[0-3]) : [0-5][0-9] : [0-5][0-9] ([.][0-9]{1,32}){0,1}
        ([Zz] | [+-] ([01][0-9]|2[0-3]) :{0,1} [0-5][0-9]) $', 'x') THEN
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

CREATE OR REPLACE FUNCTION objectid_internal_date(given jsonb) RETURNS jsonb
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

CREATE OR REPLACE FUNCTION objectid_internal_binary(wrapper jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    base64 text := coalesce(wrapper #>> '{$binary,base64}', wrapper ->> '$binary');
    subtype text := coalesce(wrapper #>> '{$binary,subType}', wrapper ->> '$type');
    number numeric;
    digits text;
BEGIN
    IF jsonb_typeof(wrapper -> '$type') = 'number' THEN
        number := wrapper -> '$type';
        subtype := CASE WHEN number BETWEEN 0 AND 255 AND number = trunc(number)
                        THEN to_hex(number::int) END;
        wrapper := wrapper || jsonb_build_object('$type', subtype);
    END IF;
    IF wrapper IN (
            jsonb_build_object('$binary', jsonb_build_object('base64', base64, 'subType', subtype)),
            jsonb_build_object('$binary', base64, '$type', subtype))
        AND subtype ~ '^[0-9a-fA-F]{1,2}$' AND length(base64) % 4 = 0
        AND base64 ~ '^[A-Za-z0-9+/]*([AQgw]==|[AEIMQUYcgkosw048]=){0,1}$' THEN
        digits := encode(decode(base64, 'base64'), 'hex');
    END IF;
    RETURN CASE WHEN subtype NOT IN ('4', '04') THEN to_jsonb(chr(92) || 'x' || digits)
                WHEN length(digits) = 32 THEN to_jsonb(digits::uuid) END;
END $$;
COMMENT ON FUNCTION objectid_internal_binary IS 'reads $binary, in either form';

CREATE OR REPLACE FUNCTION objectid_internal_plain(doc jsonb, path text) RETURNS jsonb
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
                            $uuid, $binary, $undefined, $symbol, NULL}'::text[] LOOP
        EXIT WHEN jsonb_exists(doc, kind);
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
        WHEN kind = '$undefined' THEN CASE WHEN doc -> kind = 'true' THEN jsonb 'null' END
        WHEN kind = '$symbol' THEN to_jsonb(string)
        WHEN kind <> '$uuid' THEN objectid_internal_real(string, kind = '$numberDecimal')
        WHEN regexp_like(string COLLATE "C", '^( [0-9a-f]{32}
                | (urn:uuid:){0,1} [0-9a-f]{8} (-[0-9a-f]{4}){3} -[0-9a-f]{12}
                | [{] [0-9a-f]{8} (-[0-9a-f]{4}){3} -[0-9a-f]{12} [}] )$', 'ix')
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
                WHEN '$undefined' THEN 'true'
                WHEN '$symbol' THEN 'a string'
                ELSE 'a string that spells a number of that type' END, left(doc::text, 200));
    END IF;
    RETURN plain;
END $$;
COMMENT ON FUNCTION objectid_internal_plain IS 'objectid_plain_json of the value at this path';

CREATE OR REPLACE FUNCTION objectid_plain_json(jsonb) RETURNS jsonb IMMUTABLE STRICT PARALLEL SAFE
RETURN objectid_internal_plain($1, '$');
COMMENT ON FUNCTION objectid_plain_json(jsonb)
    IS 'the document with plain values in place of Extended JSON''s wrappers';

-- PL/pgSQL finds functions by name as it runs, and a restore runs with an empty search_path.
EXECUTE format('ALTER FUNCTION objectid_plain_json(jsonb) SET search_path = %I', current_schema());

-- Version 0.2.0 left $undefined and $symbol as they were, and so did its indexes.
FOR command IN
    SELECT DISTINCT 'REINDEX INDEX ' || objid::regclass
    FROM pg_depend JOIN pg_class ON (pg_class.tableoid, pg_class.oid) = (classid, objid)
    WHERE is_outdated AND relkind = 'i' AND refclassid = 'pg_proc'::regclass
        AND refobjid = 'objectid_plain_json(jsonb)'::regprocedure
LOOP
    EXECUTE command;
END LOOP;

END edition;


-- Checking that nothing was lost
-- ------------------------------

IF is_conversion THEN
    FOREACH command IN ARRAY put_back LOOP
        -- The domain's constants are written as text. Without a type, they can be ids again.
        EXECUTE regexp_replace(command, $$('[0-9a-f]{24}')::text$$, chr(92) || '1', 'g');
    END LOOP;
END IF;

IF as_it_was IS NOT NULL THEN
    OPEN describe_all; FETCH describe_all INTO as_it_is; CLOSE describe_all;
    SELECT string_agg(name || coalesce(' would change: ' || changes, ' would be lost'), chr(10))
    INTO detail FROM jsonb_each(as_it_was) AS object (name, properties), LATERAL (
        SELECT string_agg(key || ' from ' || value || ' to ' || (as_it_is -> name -> key), ', ')
        FROM jsonb_each(properties) WHERE value <> as_it_is -> name -> key) AS compared (changes)
    WHERE properties IS DISTINCT FROM as_it_is -> name;
    IF detail IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'cannot replace objectid without changing other objects', DETAIL = detail,
            HINT = 'Drop or undo that, run this script, and make it again; or use a dump.';
    END IF;
END IF;

PERFORM set_config(key, value, true) FROM jsonb_each_text(callers_settings);
END $install$;
