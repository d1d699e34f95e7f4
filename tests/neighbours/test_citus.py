"""A coordinator with two workers."""

from contextlib import ExitStack

import pytest

from tests.support import listing
from tests.support.manual import examples, move_to
from tools.server import running_server

(RECIPE,) = examples("Citus")
CREATE, TABLES = RECIPE.split("\n", 1)
SETTINGS = {"shared_preload_libraries": "citus", "max_prepared_transactions": "20"}
HOME = "SELECT extversion, extnamespace::regnamespace FROM pg_extension WHERE extname = 'objectid'"
DAY = "objectid_timestamp(id) >= '2025-01-10' AND objectid_timestamp(id) < '2025-01-11'"
FILL = """
    INSERT INTO orders SELECT objectid_min(timestamptz '2025-01-01' + n * interval '1 minute'), n
    FROM generate_series(0, 99999) n;
    ANALYZE orders;
"""


@pytest.fixture(scope="module")
def nodes(installation):
    """Each reaches the others through their sockets, so it needs no password."""
    listing.install_released_scripts(installation)
    with ExitStack() as stack:
        nodes = [stack.enter_context(running_server(installation, SETTINGS)) for _ in range(3)]
        for node in nodes:
            node.psql(f"""
                CREATE EXTENSION citus;
                ALTER SYSTEM SET citus.local_hostname = '{node.directory}';
                ALTER SYSTEM SET citus.shard_count = 4;
                SELECT pg_reload_conf()
            """)
        first, *workers = nodes
        first.psql(f"SELECT citus_set_coordinator_host('{first.directory}', {first.port})")
        for worker in workers:
            first.psql(f"SELECT citus_add_node('{worker.directory}', {worker.port})")
        yield nodes
        assert not any("terminated by signal" in node.log.read_text() for node in nodes)


@pytest.fixture
def coordinator(nodes):
    yield nodes[0]
    nodes[0].psql("DROP TABLE IF EXISTS orders; DROP EXTENSION IF EXISTS objectid")


def check_every_node(nodes, schema):
    default = "SELECT default_version FROM pg_available_extensions WHERE name = 'objectid'"
    assert [node.psql(HOME) for node in nodes] == [f"{nodes[0].psql(default)}|{schema}"] * 3
    assert nodes[0].psql(f"SELECT count(*) FROM orders WHERE {DAY}") == "1440"
    assert nodes[0].psql("INSERT INTO orders (item) VALUES ('new') RETURNING item") == "new"


@pytest.mark.parametrize(
    "script", [RECIPE, f"BEGIN; {RECIPE} COMMIT;"], ids=["alone", "in a transaction"]
)
def test_plain_statement_installs_on_every_node(nodes, coordinator, script):
    coordinator.psql(script + FILL)
    check_every_node(nodes, "pg_catalog")


@pytest.mark.parametrize(("version", "schema"), [("0.2.0", "public"), ("0.3.0", "pg_catalog")])
def test_update_and_move_reach_every_node(nodes, coordinator, version, schema):
    coordinator.psql(f"CREATE EXTENSION objectid VERSION '{version}' SCHEMA {schema};")
    coordinator.psql(f"{TABLES} {FILL} ALTER EXTENSION objectid UPDATE")
    check_every_node(nodes, schema)
    coordinator.psql(move_to("pg_catalog"))
    check_every_node(nodes, "pg_catalog")


def test_a_lookup_asks_one_shard_and_a_time_condition_the_key_of_each(coordinator):
    coordinator.psql(RECIPE + FILL)
    explain = "SET citus.explain_all_tasks = on; EXPLAIN SELECT * FROM orders WHERE "
    assert "Task Count: 1\n" in coordinator.psql(f"{explain} id = objectid_min('2025-01-02')")
    assert coordinator.psql(explain + DAY).count("Index Cond") == 4
