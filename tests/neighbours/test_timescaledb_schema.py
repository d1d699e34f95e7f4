"""TimescaleDB stores its partition function's schema by name."""

import psycopg
import pytest

from tests.support import listing
from tests.support.manual import examples, move_to
from tools.server import running_server

RECIPE = examples("TimescaleDB")[0]
UPDATE = "ALTER EXTENSION objectid UPDATE;"
SET_SCHEMA = "ALTER EXTENSION objectid SET SCHEMA pg_catalog;"
SETTINGS = {
    "shared_preload_libraries": "timescaledb",
    "timescaledb.telemetry_level": "off",
    "timescaledb.max_background_workers": "0",
    "search_path": "public,ids",
}
# Each day needs a new chunk.
INSERT = "INSERT INTO readings (id) VALUES (objectid_generate(now() - interval '{} days'));"


@pytest.fixture(scope="module")
def server(installation):
    listing.install_released_scripts(installation)
    with running_server(installation, SETTINGS) as server:
        server.psql("CREATE ROLE owner")
        yield server


@pytest.fixture
def psql(server):
    """Runs a script in a database whose owner has made a hypertable with 0.2.0, in public."""
    server.psql("CREATE DATABASE shop OWNER owner")
    recipe = RECIPE.replace("EXTENSION objectid", "EXTENSION objectid VERSION '0.2.0'")
    server.psql(f"SET ROLE owner; {recipe} {INSERT.format(0)}", "shop")
    yield lambda script: server.psql(script, "shop")
    server.psql("DROP DATABASE shop (FORCE)")


def check_works(server, psql):
    assert psql(f"{INSERT.format(5)} SELECT count(DISTINCT tableoid) FROM readings") == "2"
    dump = server.run("pg_dump", "shop")
    assert all(id in dump for id in psql("SELECT id FROM readings").split())


def test_update_keeps_it_working(server, psql):
    psql(f"SET ROLE owner; {UPDATE}")
    check_works(server, psql)


def test_update_repairs_what_a_move_has_broken(server, psql):
    psql(f"ALTER EXTENSION objectid UPDATE TO '0.3.0'; {SET_SCHEMA}")
    with pytest.raises(RuntimeError, match="invalid partitioning function"):
        psql("TABLE readings")
    psql(f"SET ROLE owner; {UPDATE}")
    check_works(server, psql)


def test_update_leaves_a_users_function_of_the_same_name(psql):
    psql(f"""
        CREATE SCHEMA own;
        CREATE FUNCTION own.objectid_timestamp(int) RETURNS int IMMUTABLE RETURN $1;
        CREATE TABLE numbers (n int);
        SELECT create_hypertable('numbers', by_range('n', 9, 'own.objectid_timestamp'));
        {UPDATE} {move_to("pg_catalog")}
    """)
    assert psql("INSERT INTO numbers VALUES (1) RETURNING n") == "1"


@pytest.mark.parametrize("schema", ["pg_catalog", "ids"])
def test_the_manuals_move_keeps_it_working_also_for_an_open_connection(server, psql, schema):
    psql(f"CREATE SCHEMA ids; {UPDATE}")
    with psycopg.connect(server.dsn("shop"), autocommit=True) as db:
        db.execute(INSERT.format(0))
        psql(move_to(schema))
        db.execute(INSERT.format(5))
    check_works(server, psql)
