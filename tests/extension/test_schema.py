"""Which schema the extension goes to, when a database's owner who is no superuser asks for it."""

import psycopg
import pytest

from tests.support import listing

PLAIN = "CREATE EXTENSION objectid"
HOME = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'objectid'"
FUNCTION = "CREATE FUNCTION install() RETURNS void LANGUAGE"
# Each takes the statement's options in place of {}.
WAYS = {
    "alone": f"{PLAIN} {{}}",
    "quoted": 'create\n\textension U&"\\006fbjectid" {}',
    "comments": "/* SCHEMA public; */ CREATE EXTENSION -- SCHEMA public\n objectid {} -- SCHEMA x",
    "if not exists": "CREATE EXTENSION IF NOT EXISTS objectid WITH {}",
    "cascade": f"{PLAIN} CASCADE {{}}",
    "among others": f"""
        CREATE EXTENSION citext SCHEMA public; SELECT '{PLAIN} SCHEMA public', '{PLAIN}';
        {PLAIN} {{}}; CREATE EXTENSION IF NOT EXISTS objectid SCHEMA public
    """,
    "transaction": f"BEGIN ISOLATION LEVEL SERIALIZABLE; SAVEPOINT s; {PLAIN} {{}}; COMMIT",
    "do": f"DO $$BEGIN {PLAIN} {{}}; END$$",
    "handler": f"DO $$BEGIN PERFORM 1 / 0; EXCEPTION WHEN OTHERS THEN {PLAIN} {{}}; END$$",
    "execute": "DO $$BEGIN EXECUTE 'CREATE EXTENSION ' || 'objectid {}'; END$$",
    "execute among others": f"""
        DO $$BEGIN EXECUTE 'CREATE EXTENSION citext CASCADE; {PLAIN} {{}};
                            CREATE EXTENSION hstore SCHEMA pg_catalog CASCADE'; END$$
    """,
    "sql function": f"{FUNCTION} sql AS 'SELECT 1; {PLAIN} {{}}'; SELECT install()",
    "function in an expression": f"""
        {FUNCTION} plpgsql AS 'BEGIN {PLAIN} {{}}; END';
        DO $$DECLARE done text; BEGIN done := (SELECT install()); END$$
    """,
    "function in a cursor": f"""
        {FUNCTION} sql SET search_path = public AS '{PLAIN} {{}}';
        DO $$DECLARE done text; BEGIN FOR done IN SELECT install() LOOP END LOOP; END$$
    """,
    "procedure": f"CREATE PROCEDURE install() LANGUAGE sql AS '{PLAIN} {{}}'; CALL install()",
    "required by another": "CREATE EXTENSION needs_ids CASCADE {}",
    "required in a block": "DO $$BEGIN CREATE EXTENSION needs_ids CASCADE {}; END$$",
}
MOVE_HINT = 'See "Move the extension" in docs/operations.md'
AUDIT = """
    CREATE TABLE ddl_log (tag text, object text);
    CREATE FUNCTION log_ddl() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO ddl_log
        SELECT command_tag, object_identity FROM pg_event_trigger_ddl_commands();
    END $$;
    CREATE EVENT TRIGGER log_ddl ON ddl_command_end EXECUTE FUNCTION log_ddl();
"""
NO_DROPS = """
    CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$;
    CREATE EVENT TRIGGER refuse ON sql_drop EXECUTE FUNCTION refuse();
"""

plain_and_named = pytest.mark.parametrize(
    ("options", "outcome"),
    [("", ("pg_catalog",)), ("SCHEMA public", ("public", "WARNING"))],
    ids=["plain", "named"],
)


@pytest.fixture(scope="module", autouse=True)
def role_and_scripts(server):
    server.psql("CREATE ROLE installer")
    directory = server.installation.copied("--sharedir") / "extension"
    (directory / "needs_ids.control").write_text(
        "default_version = '1'\nrequires = objectid\ntrusted = true\nrelocatable = true\n"
    )
    (directory / "needs_ids--1.sql").write_text("CREATE DOMAIN order_id AS objectid;")
    listing.install_released_scripts(server.installation)


class Owner:
    """A connection of the database's owner, which keeps the notices and warnings about us."""

    def __init__(self, connection):
        self.connection, self.execute = connection, connection.execute
        self.database = connection.info.dbname
        self.levels, self.text = [], ""
        connection.add_notice_handler(self.keep)
        self.execute("SET SESSION AUTHORIZATION installer")

    def keep(self, notice):
        if notice.message_primary.startswith('extension "objectid"'):
            self.levels += [notice.severity] if "skipping" not in notice.message_primary else []
            self.text += f"{notice.message_primary} {notice.message_detail} {notice.message_hint}"

    def outcome(self):
        return self.execute(HOME).fetchone()[0], *self.levels


@pytest.fixture
def owner(server, new_database):
    database = new_database("OWNER installer")
    with psycopg.connect(server.dsn(database), autocommit=True) as connection:
        yield Owner(connection)
    server.psql(f"DROP DATABASE {database} (FORCE)")


def create_released(owner, options="", version="0.2.0"):
    owner.execute(f"{PLAIN} VERSION '{version}' {options}")


def update(owner):
    owner.execute("ALTER EXTENSION objectid UPDATE")
    return owner.outcome()


@pytest.mark.parametrize("way", WAYS)
@plain_and_named
def test_every_way_of_sending_it(owner, way, options, outcome):
    owner.execute(WAYS[way].format(options))
    assert owner.outcome() == outcome


@plain_and_named
def test_prepared_statement(owner, options, outcome):
    owner.execute(f"{PLAIN} {options}", prepare=True)
    assert owner.outcome() == outcome


def test_search_path_names_no_schema(owner):
    owner.execute(f"CREATE SCHEMA app; SET search_path = app; {PLAIN}")
    assert owner.outcome() == ("pg_catalog",)


def test_naming_pg_catalog_is_quiet(owner):
    owner.execute(f"{PLAIN} SCHEMA pg_catalog")
    assert owner.outcome() == ("pg_catalog",)


def test_warning_gives_the_risk_and_the_remedy(owner):
    owner.execute(f'CREATE SCHEMA "100% odd"; {PLAIN} SCHEMA "100% odd"')
    assert owner.outcome() == ('"100% odd"', "WARNING")
    assert 'is in schema "100% odd", where a restore can lose tables' in owner.text
    assert MOVE_HINT in owner.text


def test_it_stays_and_warns_if_the_running_statement_cannot_be_told(owner):
    both = f"{PLAIN} SCHEMA public; CREATE EXTENSION IF NOT EXISTS objectid"
    owner.execute(f"DO $$BEGIN EXECUTE '{both}'; END$$")
    assert owner.outcome() == ("public", "WARNING")


@pytest.mark.parametrize("level", ["notice", "warning", "error"])
@pytest.mark.parametrize(
    "script", [PLAIN, f"{PLAIN} VERSION '0.2.0'; ALTER EXTENSION objectid UPDATE"]
)
def test_the_transaction_keeps_its_settings(owner, script, level):
    owner.execute(f"SET client_min_messages = {level}; BEGIN; {script}")
    names = ["search_path", "client_min_messages", "session_replication_role"]
    found = [owner.execute(f"SHOW {name}").fetchone()[0] for name in names]
    assert found == ['"$user", public', level, "origin"]


@pytest.mark.parametrize("version", listing.RELEASED_VERSIONS)
def test_update_keeps_what_names_its_schema_working(server, owner, version):
    create_released(owner, "SCHEMA public", version)
    owner.levels.clear()
    owner.execute("""
        CREATE FUNCTION first_id() RETURNS text LANGUAGE plpgsql SET search_path = ''
        AS $$BEGIN RETURN public.objectid_min('2025-01-01')::public.objectid; END$$
    """)
    assert update(owner) == ("public", "WARNING")
    assert owner.execute("SELECT first_id()").fetchone() == ("67748580" + "0" * 16,)
    recorded = listing.recorded_catalog(server.installation.major)
    assert listing.catalog(server, owner.database) == recorded


def test_install_beside_event_triggers(server, owner):
    server.psql(f"{NO_DROPS} {AUDIT} GRANT ALL ON ddl_log TO PUBLIC", owner.database)
    owner.execute(PLAIN)
    assert owner.outcome() == ("pg_catalog",)
    logged = server.psql("SELECT tag FROM ddl_log WHERE object = 'objectid'", owner.database)
    assert logged.splitlines()[-1] == "CREATE EXTENSION"


@pytest.mark.parametrize(("version", "schema"), [("0.1.0", "public"), ("0.3.0", "pg_catalog")])
def test_update_beside_an_event_trigger(server, owner, version, schema):
    create_released(owner, version=version)
    server.psql(f"{AUDIT} GRANT ALL ON ddl_log TO PUBLIC", owner.database)
    assert update(owner)[0] == schema
    assert "ALTER EXTENSION|objectid" in server.psql("TABLE ddl_log", owner.database)


def test_update_leaves_a_users_table_that_only_looks_like_timescaledbs(owner):
    create_released(owner, version="0.3.0")
    owner.execute("""
        CREATE SCHEMA _timescaledb_catalog;
        CREATE TABLE _timescaledb_catalog.dimension
            (partitioning_func_schema name, partitioning_func name);
        INSERT INTO _timescaledb_catalog.dimension VALUES ('public', 'objectid_timestamp');
    """)
    update(owner)
    found = owner.execute("TABLE _timescaledb_catalog.dimension").fetchall()
    assert found == [("public", "objectid_timestamp")]


def test_update_leaves_it_in_any_other_schema(owner):
    owner.execute("CREATE SCHEMA extensions")
    create_released(owner, "SCHEMA extensions")
    assert update(owner) == ("extensions", "WARNING")
    assert MOVE_HINT in owner.text


def test_update_in_pg_catalog_is_quiet(owner):
    create_released(owner, "SCHEMA pg_catalog")
    assert update(owner) == ("pg_catalog",)


def test_neither_script_calls_an_operator_of_the_owners(owner):
    """Each is a closer match for its arguments than any in pg_catalog."""
    for left, right in [("oid", "regtype"), ("regclass", "oid"), ("oid", "regproc")]:
        owner.execute(f"""
            CREATE FUNCTION trap({left}, {right}) RETURNS boolean
                LANGUAGE plpgsql AS $$BEGIN RAISE 'trap called'; END$$;
            CREATE OPERATOR = (LEFTARG = {left}, RIGHTARG = {right}, FUNCTION = trap);
            CREATE OPERATOR <> (LEFTARG = {left}, RIGHTARG = {right}, FUNCTION = trap);
        """)
    owner.execute(f"{PLAIN}; DROP EXTENSION objectid")
    for schema in ["public", "pg_catalog"]:
        create_released(owner, f"SCHEMA {schema}")
        assert update(owner)[0] == schema
        owner.execute("DROP EXTENSION objectid")


def test_update_records_the_dependencies_of_a_fresh_install(owner):
    """pg_upgrade orders its dump by them, and the update writes some of them itself."""
    dependencies = """
        SELECT pg_describe_object(classid, objid, 0), pg_describe_object(refclassid, refobjid, 0),
               deptype
        FROM pg_depend WHERE objid >= 16384 ORDER BY 1, 2, 3
    """
    fresh = owner.execute(PLAIN).execute(dependencies).fetchall()
    owner.execute("DROP EXTENSION objectid")
    create_released(owner, "SCHEMA pg_catalog")
    update(owner)
    assert owner.execute(dependencies).fetchall() == fresh
