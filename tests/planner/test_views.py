"""The bounds through views and row-level security, and with few privileges."""

import psycopg
import pytest

from tests.support.orders import ON_MARCH_10, ORDERS
from tests.support.plans import assert_reads_only, count, reading

DAY_BY_DATE = "objectid_timestamp(id)::date = '2025-03-10'"
DAY_BY_COLUMN = "created_at >= '2025-03-10' AND created_at < '2025-03-11'"
COLUMNS = "*, objectid_timestamp(id) AS created_at"


@pytest.mark.parametrize("condition", [ON_MARCH_10, DAY_BY_COLUMN])
@pytest.mark.parametrize("options", ["", "WITH (security_barrier)"])
@pytest.mark.parametrize(
    "members",
    [
        ["orders"],
        ["monthly"],
        ["orders", "monthly"],
        ["orders WHERE note IS NULL", "monthly", "orders"],
        ["monthly", "orders WHERE note IS NULL"],
    ],
    ids=str,
)
def test_view(shop, members, options, condition):
    union = " UNION ALL ".join(f"SELECT {COLUMNS} FROM {member}" for member in members)
    shop.execute(f"CREATE VIEW v {options} AS {union}")
    found = assert_reads_only(shop, f"SELECT * FROM v WHERE {condition}", 48 * len(members))
    assert found.planned <= {"orders", "monthly_3"}


@pytest.mark.parametrize(
    "member",
    [
        "SELECT *, timestamptz '2025-03-10' + customer * interval '1 day' FROM monthly",
        "SELECT objectid_min('2020-01-01'), 0, '', objectid_timestamp(id) FROM orders",
        "SELECT objectid_min('2020-01-01'), 0, '', objectid_timestamp(id) FROM orders WHERE true",
        "SELECT a.id, 0, '', objectid_timestamp(b.id) FROM orders a, orders b"
        " WHERE a.id = objectid_from_parts('2025-01-01', 'abcde', 0)",
        "SELECT id, 0, '', objectid_timestamp(id) FROM orders"
        " GROUP BY ROLLUP (objectid_timestamp(id), id)",
        f"(SELECT {COLUMNS} FROM orders UNION ALL SELECT *, '2025-03-10' FROM orders)",
    ],
)
def test_a_union_member_whose_time_is_not_its_ids(shop, member):
    usual = f"SELECT {COLUMNS} FROM orders"
    own_rows = count(shop, f"SELECT FROM ({member}) m (a, b, c, created_at) WHERE {DAY_BY_COLUMN}")
    assert own_rows >= 48
    for union in [f"{usual} UNION ALL {member}", f"{member} UNION ALL {usual}"]:
        query = f"SELECT FROM ({union}) u (a, b, c, created_at) WHERE {DAY_BY_COLUMN}"
        assert count(shop, query) == 48 + own_rows


def test_a_condition_inside_an_updatable_view(shop):
    shop.execute(f"CREATE VIEW v AS SELECT * FROM orders WHERE {ON_MARCH_10} WITH CHECK OPTION")
    assert_reads_only(shop, "UPDATE v SET note = 'seen'", 48)
    with pytest.raises(psycopg.errors.WithCheckOptionViolation):
        shop.execute("INSERT INTO v VALUES (objectid_max('2025-03-11'))")


def restrict(db, table, policy):
    db.execute(f"""
        ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
        CREATE POLICY visible ON {table} USING ({policy});
        GRANT ALL ON {table} TO clerk;
        SET ROLE clerk
    """)


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize("condition", [ON_MARCH_10, DAY_BY_DATE])
class TestRowSecurity:
    def test_in_the_query(self, shop, table, condition):
        restrict(shop, table, "customer % 2 = 0")
        query = f"SELECT * FROM {table} WHERE {condition}"
        assert (reading(shop, query).rows, count(shop, query)) == (48, 24)

    def test_in_the_policy(self, shop, table, condition):
        restrict(shop, table, condition)
        assert_reads_only(shop, f"SELECT * FROM {table}", 48)
        assert_reads_only(shop, f"DELETE FROM {table}", 48)

    def test_the_policy_still_comes_before_a_leaky_function(self, shop, table, condition):
        shop.execute("""
            CREATE FUNCTION tell(int) RETURNS bool LANGUAGE plpgsql COST 0.0001
            AS $$ BEGIN RAISE NOTICE '%', $1; RETURN true; END $$;
            SET enable_indexscan = off; SET enable_bitmapscan = off
        """)
        restrict(shop, table, condition)
        told = []
        shop.add_notice_handler(told.append)
        assert count(shop, f"SELECT * FROM {table} WHERE tell(customer)") == len(told) == 48


@pytest.mark.parametrize(
    "function",
    [
        "objectid_step_lower_bound",
        "objectid_step_upper_bound",
        "objectid_ge",
    ],
)
def test_without_execute_on_a_helper_there_are_no_bounds(shop, function):
    shop.execute(f"""
        REVOKE EXECUTE ON FUNCTION {function} FROM PUBLIC;
        GRANT SELECT ON orders TO clerk;
        SET ROLE clerk
    """)
    query = f"SELECT * FROM orders WHERE {DAY_BY_DATE}"
    assert (reading(shop, query).rows, count(shop, query)) == (ORDERS, 48)


def test_the_bounds_do_not_waive_execute_on_objectid_timestamp(shop):
    shop.execute("""
        REVOKE EXECUTE ON FUNCTION objectid_timestamp FROM PUBLIC;
        GRANT SELECT ON orders TO clerk;
        SET ROLE clerk
    """)
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="objectid_timestamp"):
        shop.execute(f"SELECT * FROM orders WHERE {ON_MARCH_10}")


@pytest.mark.parametrize("function", ["objectid_timestamp", "objectid_lower_bound(date, bool)"])
@pytest.mark.parametrize("change", ["SET ROLE clerk", "REVOKE EXECUTE ON FUNCTION {} FROM reader"])
def test_a_cached_plan_follows_the_privileges(shop, function, change):
    shop.execute(f"""
        CREATE ROLE reader; GRANT SELECT ON orders TO clerk, reader;
        REVOKE EXECUTE ON FUNCTION {function} FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION {function} TO reader;
        SET ROLE reader;
        PREPARE q AS SELECT * FROM orders WHERE objectid_timestamp(id) >= date '2025-12-31'
    """)
    assert_reads_only(shop, "EXECUTE q", 48)
    shop.execute(f"RESET ROLE; {change.format(function)}")
    if change.startswith("REVOKE"):
        shop.execute("SET ROLE reader")
    if function == "objectid_timestamp":
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            shop.execute("EXECUTE q")
    else:
        assert (reading(shop, "EXECUTE q").rows, count(shop, "EXECUTE q")) == (ORDERS, 48)


@pytest.mark.parametrize("table", ["orders", "monthly"])
def test_a_policy_on_a_member_of_a_union(shop, table):
    restrict(shop, table, ON_MARCH_10)
    found = assert_reads_only(shop, f"TABLE {table} UNION ALL TABLE {table}", 96)
    assert found.planned <= {"orders", "monthly_3"}


def test_a_union_needs_no_id_among_its_columns(shop):
    union = " UNION ALL ".join(
        f"SELECT objectid_timestamp(id) FROM {t}" for t in ["orders", "monthly"]
    )
    assert_reads_only(shop, f"SELECT * FROM ({union}) u (created_at) WHERE {DAY_BY_COLUMN}", 96)


def test_an_empty_list_beside_a_prefix_without_execute_on_the_time(shop):
    """An empty list proves any predicate, and the text is then the first expression to be faked."""
    shop.execute("""
        REVOKE EXECUTE ON FUNCTION objectid_timestamp FROM PUBLIC;
        GRANT SELECT ON orders TO clerk;
        SET ROLE clerk
    """)
    assert (
        count(shop, "SELECT * FROM orders WHERE id::text LIKE 'ab%' AND customer = ANY ('{}')") == 0
    )
