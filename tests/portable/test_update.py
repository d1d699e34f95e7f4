"""Running the script on a database that has a released version of it, or this one."""

import pytest

from tests.portable.editions import LOCALES, PORTABLE
from tests.portable.test_changing import BY_ID, FILL, ROWS, SHOP, schema
from tools.installation import PROJECT

BUILT_ON = (PROJECT / "tests/portable/built_on.sql").read_text()
CONTENTS = ROWS + 'TABLE "Recent %s" ORDER BY id; TABLE tally; TABLE notes'
ID = "507f1f77bcf86cd799439011"


@pytest.fixture
def shop(bare_server, empty_database):
    bare_server.psql("SELECT 'CREATE ROLE reader' WHERE to_regrole('reader') IS NULL \\gexec")

    def create(version, locale="glibc en_US"):
        database = empty_database(bare_server, LOCALES[locale]).install(version)
        bare_server.psql("GRANT reader TO owner")
        database.psql("GRANT CREATE ON SCHEMA public TO reader;" + SHOP + FILL + BUILT_ON)
        return database

    return create


@pytest.mark.parametrize("locale", ["C", "glibc en_US", "ICU en-US", "glibc Danish"])
def test_an_update_gives_the_database_that_a_fresh_install_has(shop, locale):
    database, fresh = shop("0.2.0", locale), shop("portable", locale)
    contents = database.psql(CONTENTS)
    assert database.psql(f"SELECT norm('{ID}', 'ÉMILE')") == "Émile"
    database.install("portable")
    assert database.psql(CONTENTS) == contents
    assert schema(database) == schema(fresh)
    assert database.psql(f"SELECT norm('{ID}', 'ÉMILE') = lower('ÉMILE')") == "t"
    by_index = "SET enable_seqscan = off; SELECT count(*) FROM ONLY notes WHERE"
    assert database.psql(f"{by_index} objectid_plain_json(doc) ->> 'kind' = 'memo'") == "1"
    database.psql(FILL)


def test_an_update_from_0_3_0_rewrites_nothing(shop):
    database, fresh = shop("0.3.0"), shop("portable")
    files = "SELECT oid, relfilenode FROM pg_class ORDER BY oid"
    before = database.psql(CONTENTS), database.psql(files)
    database.install("portable")
    assert (database.psql(CONTENTS), database.psql(files)) == before
    assert schema(database) == schema(fresh)


def test_a_second_run_changes_nothing_and_rewrites_no_table(shop):
    database = shop("portable")
    files = "SELECT oid, relfilenode FROM pg_class ORDER BY oid"
    before = database.dump(), database.psql(files)
    database.install("portable")
    assert (database.dump(), database.psql(files)) == before


def test_the_callers_settings_change_nothing_and_are_kept(shop):
    database, fresh = shop("0.2.0"), shop("portable")
    show = "SHOW search_path; SHOW DateStyle; SHOW extra_float_digits; SHOW check_function_bodies;"
    shown = database.psql(f"""
        CREATE SCHEMA app; SET search_path = app, public; SET extra_float_digits = -10;
        SET DateStyle = 'SQL, DMY'; SET TimeZone = 'Asia/Kolkata';
        BEGIN; {show}
        \\i {PORTABLE}
        {show} COMMIT; DROP SCHEMA app""").splitlines()
    assert shown[:4] == shown[4:]
    assert schema(database) == schema(fresh)


@pytest.mark.parametrize("version", ["0.2.0", "0.3.0", "portable"])
def test_a_dump_restores_and_then_takes_the_script(shop, empty_database, version):
    database = shop(version)
    restored = empty_database(database.server, LOCALES["ICU en-US"])
    restored.server.psql(database.dump(), restored.name)
    assert restored.psql(CONTENTS) == database.psql(CONTENTS)
    assert restored.install("portable").psql(CONTENTS) == database.psql(CONTENTS)
    with pytest.raises(RuntimeError, match="objectid_is_24_lower_case_hex_digits"):
        restored.psql(f"DELETE FROM customers WHERE id <> '{ID.upper()}'")


def test_a_role_needs_no_new_grant_where_functions_are_not_public(shop):
    database = shop("0.2.0")
    database.psql("ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC")
    found = database.install("portable").psql(f"""
        SET ROLE reader;
        SELECT id <> id, NOT id <> '{ID}', id NOT IN ('{ID}', '{ID}'), id::text <> id
        FROM CAST('{ID}' AS objectid) AS id""")
    assert found == "f|t|f|f"


def test_what_a_superuser_added_is_kept_or_named(shop):
    database = shop("0.2.0")
    label = """SET allow_system_table_mods = on; INSERT INTO pg_seclabel
               VALUES ('keys'::regclass, 'pg_class'::regclass, 1, 'masking', 'secret')"""

    def as_superuser(script):
        return database.server.psql(script, database.name)

    as_superuser(f"""
        SET allow_in_place_tablespaces = on; CREATE TABLESPACE fast LOCATION '';
        ALTER INDEX made SET TABLESPACE fast;
        CREATE FOREIGN DATA WRAPPER stub; CREATE SERVER far FOREIGN DATA WRAPPER stub;
        CREATE FOREIGN TABLE remote (id objectid) SERVER far; {label}""")
    with pytest.raises(RuntimeError, match="(?s)cannot replace.*view keys"):
        as_superuser(PORTABLE.read_text())
    as_superuser("DELETE FROM pg_seclabel;" + PORTABLE.read_text())
    found = database.psql("""
        SELECT tablespace FROM pg_indexes WHERE indexname = 'made';
        SELECT atttypid::regtype FROM pg_attribute
        WHERE attrelid = 'remote'::regclass AND attnum = 1;
        SELECT typowner::regrole FROM pg_type WHERE typname = 'objectid'""")
    assert found.split() == ["fast", "objectid", "owner"]


BLOCKERS = [
    (
        "CREATE MATERIALIZED VIEW seen AS TABLE customers",
        "DROP MATERIALIZED VIEW seen",
        "view seen",
    ),
    ("CREATE POLICY own ON customers USING (id = referrer)", "DROP POLICY own ON customers", "own"),
    ("CREATE DOMAIN ref AS objectid", "DROP DOMAIN ref", "type ref"),
    ("CREATE TYPE pair AS (a objectid)", "DROP TYPE pair", "type pair"),
    (BY_ID, "DROP TABLE hashed", 'partition key of relation "hashed"'),
    (
        "ALTER TABLE customers ADD at timestamptz "
        "GENERATED ALWAYS AS (objectid_timestamp(id)) STORED",
        "ALTER TABLE customers DROP at",
        "column at of table customers",
    ),
    (
        "ALTER TABLE customers DISABLE TRIGGER moved",
        "ALTER TABLE customers ENABLE TRIGGER moved",
        "trigger moved",
    ),
    (
        f"ALTER DOMAIN objectid SET DEFAULT '{ID}'",
        "ALTER DOMAIN objectid DROP DEFAULT",
        "given a default",
    ),
]


def test_what_blocks_an_update_is_named_and_nothing_changes(shop):
    database = shop("0.2.0")
    for create, drop, name in BLOCKERS:
        database.psql(create)
        before = database.dump()
        with pytest.raises(RuntimeError, match=f"(?s)cannot replace .*{name}.*HINT:  Drop that"):
            database.install("portable")
        assert database.dump() == before
        database.psql(drop)
    database.install("portable")
