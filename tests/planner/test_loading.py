"""The planner's support wherever the extension is installed, and however its library is loaded."""

import subprocess
from pathlib import Path

import pytest

from tests.support.orders import ON_MARCH_10, create_orders
from tests.support.plans import assert_reads_only, plan, reading
from tools.installation import PROJECT

QUERY = f"SELECT * FROM orders WHERE {ON_MARCH_10}"


@pytest.mark.parametrize(
    "query",
    [
        QUERY,
        f"SELECT * FROM monthly WHERE {ON_MARCH_10}",
        "SELECT * FROM orders WHERE objectid_timestamp(id)::date = '2025-03-10'",
        f"SELECT * FROM (SELECT * FROM orders WHERE {ON_MARCH_10} OFFSET 0) s",
        "SELECT * FROM orders ORDER BY objectid_timestamp(id) DESC LIMIT 48",
        "SELECT * FROM monthly ORDER BY objectid_timestamp(id) DESC LIMIT 48",
    ],
)
def test_the_first_query_of_a_connection(shop, query):
    assert shop.execute("SHOW shared_preload_libraries").fetchone() == ("",)
    assert shop.execute("SELECT FROM pg_settings WHERE name ~ '^objectid'").rowcount == 0
    assert reading(shop, query).rows == 48


def test_another_schema_off_the_path_and_without_usage(connect, new_database):
    database = new_database()
    with connect(database) as db:
        db.execute('CREATE SCHEMA "Ids"; CREATE EXTENSION objectid SCHEMA "Ids"')
        create_orders(db, schema='"Ids"')
        db.execute("""
            CREATE VIEW v AS SELECT *, "Ids".objectid_timestamp(id) AS created_at FROM orders;
            CREATE ROLE outsider; GRANT SELECT ON v TO outsider
        """)
    query = "SELECT * FROM v WHERE created_at::date = '2025-03-10'"
    with connect(database, role="outsider") as outsider, connect(database) as owner:
        assert_reads_only(outsider, query, 48)
        owner.execute("CREATE SCHEMA moved; ALTER EXTENSION objectid SET SCHEMA moved")
        assert_reads_only(outsider, query, 48)


def test_a_domain(db):
    db.execute("""
        CREATE DOMAIN some_id AS objectid NOT NULL;
        CREATE DOMAIN order_id AS some_id CHECK (objectid_timestamp(VALUE) < '2026-01-01')
    """)
    create_orders(db, id_type="order_id")
    assert_reads_only(db, QUERY, 48)
    assert_reads_only(db, "SELECT * FROM orders ORDER BY objectid_timestamp(id) LIMIT 5", 5)
    assert_reads_only(db, "SELECT * FROM orders WHERE id::text LIKE '67ce2b8%'", 1)
    # The bound itself would fail the domain's check.
    assert_reads_only(db, "SELECT * FROM orders WHERE objectid_timestamp(id) > '2030-01-01'", 0)


def test_dropping_and_creating_the_extension_in_one_connection(db):
    for _ in range(2):
        create_orders(db)
        assert_reads_only(db, QUERY, 48)
        db.execute("DROP TABLE orders; DROP EXTENSION objectid")
        assert db.execute("SELECT FROM pg_class WHERE relname = 'pg_class'").rowcount == 1
        db.execute("CREATE EXTENSION objectid")


def test_a_users_function_of_the_same_name_is_left_alone(shop):
    shop.execute("""
        LOAD 'objectid';
        CREATE SCHEMA own;
        CREATE FUNCTION own.objectid_timestamp(objectid) RETURNS timestamptz
        LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RETURN '2000-01-01'; END $$;
        SET search_path = own, pg_catalog, public
    """)
    assert shop.execute(QUERY).rowcount == 0


@pytest.fixture(scope="module")
def other_library(installation):
    library = installation.copied("--pkglibdir") / "other_hook.so"
    headers = [f"-I{installation.original('--includedir-server')}", f"-I{PROJECT}/tools/include"]
    source = Path(__file__).with_name("other_hook.c")
    subprocess.run(["cc", "-shared", "-fPIC", *headers, "-o", library, source], check=True)
    library.chmod(0o755)


@pytest.mark.usefixtures("other_library")
@pytest.mark.parametrize("order", [["objectid", "other_hook"], ["other_hook", "objectid"]], ids=str)
def test_beside_another_library_on_the_same_hooks(shop, order):
    for library in order:
        shop.execute(f"LOAD '{library}'")
    announced = []
    shop.add_notice_handler(lambda notice: announced.append(notice.message_primary))
    assert reading(shop, QUERY).rows == 48
    shop.execute(
        "CREATE INDEX ON orders (abs(customer)); SELECT FROM orders WHERE abs(customer) = 1"
    )
    assert set(announced) == {"statement", "table", "statistics", "paths", "level"}
    announced.clear()
    shop.execute("SELECT 1")
    assert announced.count("statement") == 1


def test_commands_that_plan_without_a_query(shop):
    shop.execute("LOAD 'objectid'; SET max_parallel_maintenance_workers = 1")
    shop.execute("CREATE INDEX ON orders (customer); CLUSTER orders USING orders_pkey")
    assert_reads_only(shop, QUERY, 48)


def test_the_setting_survives_loading_in_a_parallel_query(connect, shop_database):
    settings = {"objectid.enable_time_bounds": "off", "max_parallel_workers_per_gather": 2}
    settings |= {"parallel_setup_cost": 0, "min_parallel_table_scan_size": 0}
    with connect(shop_database, **settings) as db:
        notices = []
        db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        query = "SELECT id FROM orders WHERE customer = 5"
        assert plan(db, query)["Node Type"] == "Gather"
        assert db.execute("SELECT FROM pg_settings WHERE name ~ '^objectid'").rowcount == 0
        db.execute(query)
        shown = "SELECT setting, reset_val FROM pg_settings WHERE name ~ '^objectid'"
        assert (db.execute(shown).fetchall(), notices) == ([("off", "off")], [])
