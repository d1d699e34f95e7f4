

-- load and problems
-- =================
-- Compiling their large expressions would take longer than it saves, and cannot be cancelled. The
-- other settings fix how a value prints, which some rules compare with the value as it was given.

CREATE OR REPLACE FUNCTION objectid_migrate.load(
    target regclass, source regclass, ignore text[] = '{}', delete_missing boolean = false,
    OUT inserted bigint, OUT updated bigint, OUT deleted bigint)
LANGUAGE plpgsql SET jit = off SET extra_float_digits = 1 SET DateStyle = ISO AS $$
DECLARE
    fields objectid_migrate.field[] := objectid_migrate.open(target, source, ignore);
    first record;
BEGIN
    IF delete_missing AND objectid_migrate.is_empty(source) THEN
        RAISE data_exception USING MESSAGE = format('source %s is empty', source),
            DETAIL = format('delete_missing would delete every row of %s.', target);
    END IF;
    BEGIN
        SELECT * INTO inserted, updated, deleted
        FROM objectid_migrate.run(target, source, fields, ignore, delete_missing);
    EXCEPTION WHEN OTHERS THEN
        IF NOT objectid_migrate.is_about_data(SQLSTATE) THEN
            RAISE;
        END IF;
        SELECT *, count(*) OVER () AS problems INTO first
        FROM objectid_migrate.diagnose(target, source, fields, ignore)
        ORDER BY key, problem LIMIT 1;
        IF NOT FOUND THEN
            RAISE;
        END IF;
        RAISE USING ERRCODE = SQLSTATE,
            MESSAGE = format('cannot load %s%s: %s', 'key "' || first.key || '" of ',
                             left(first.such_as, 200), first.problem),
            DETAIL = format('Documents with this problem: %s. Other problems: %s. Nothing changed.',
                            first.documents, first.problems - 1),
            HINT = 'objectid_migrate.problems() lists them all.';
    END;
END $$;
COMMENT ON FUNCTION objectid_migrate.load
    IS 'writes the source''s documents into the target exactly, or changes nothing';

CREATE OR REPLACE FUNCTION objectid_migrate.problems(
    target regclass, source regclass, ignore text[] = '{}')
RETURNS TABLE (key text, problem text, documents bigint, such_as text)
LANGUAGE plpgsql SET jit = off SET extra_float_digits = 1 SET DateStyle = ISO AS $$
DECLARE
    fields objectid_migrate.field[] := objectid_migrate.open(target, source, ignore);
BEGIN
    -- Only the load itself can show that nothing refuses it, so it runs and is undone.
    BEGIN
        PERFORM objectid_migrate.run(target, source, fields, ignore, false);
        SET CONSTRAINTS ALL IMMEDIATE;
        RAISE SQLSTATE 'OM000';
    EXCEPTION WHEN SQLSTATE 'OM000' THEN
        RETURN;
    WHEN OTHERS THEN
        IF NOT objectid_migrate.is_about_data(SQLSTATE) THEN
            RAISE;
        END IF;
        RETURN QUERY SELECT d.key, d.problem, d.documents, left(d.such_as, 200)
        FROM objectid_migrate.diagnose(target, source, fields, ignore) AS d ORDER BY 1, 2;
        IF NOT FOUND THEN
            problem := SQLERRM;
            RETURN NEXT;
        END IF;
    END;
END $$;
COMMENT ON FUNCTION objectid_migrate.problems IS 'every reason why load would refuse';
