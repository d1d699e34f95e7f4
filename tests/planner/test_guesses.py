"""Bounds of unknown width narrow the planner's own plan, but never displace it."""

import pytest

from tests.support.orders import BUSY_ORDERS
from tests.support.plans import assert_reads_only, nodes, plan, reading

T = "objectid_timestamp(o.id)"
CUSTOMER_ORDERS = 351
# A condition on `$1`, its type, a value, and the orders that it selects: all, and customer 0's.
GUESSES = [
    (f"{T}::date BETWEEN $1 AND $1 + 1", "date", "'2025-01-01'", 960, 2),
    (f"{T} <@ $1", "tstzrange", "'[2025-01-01,2025-01-03)'", 960, 2),
    (f"({T} AT TIME ZONE $1)::date BETWEEN '2025-01-01' AND '2025-01-02'", "text", "'UTC'", 960, 2),
]


@pytest.fixture(params=GUESSES, ids=["days", "range", "zone"])
def guess(request, busy):
    """Prepares a query around the condition. Gives its EXECUTE, and the two counts of rows."""
    condition, sql_type, value, *rows = request.param

    def prepare(query):
        busy.execute("SET plan_cache_mode = force_generic_plan")
        busy.execute(f"PREPARE q ({sql_type}) AS {query.format(condition)}")
        return f"EXECUTE q ({value})", *rows

    return prepare


@pytest.mark.parametrize("order", ["", "ORDER BY id"])
def test_in_place_of_a_whole_scan(busy, guess, order):
    query, rows, _ = guess(f"SELECT * FROM orders o WHERE {{}} {order}")
    assert_reads_only(busy, query, rows)


@pytest.mark.parametrize("order", ["", f"ORDER BY {T}"])
def test_not_in_place_of_another_index(busy, guess, order):
    busy.execute("CREATE INDEX by_customer ON orders (customer)")
    query, *_ = guess(f"SELECT * FROM orders o WHERE {{}} AND customer = 0 {order}")
    found = reading(busy, query)
    assert (found.indexes, found.rows) == ({"by_customer"}, CUSTOMER_ORDERS)


def test_within_a_search_of_the_same_index(busy, guess):
    busy.execute("CREATE INDEX by_customer ON orders (customer, id)")
    query, _, rows = guess("SELECT * FROM orders o WHERE {} AND customer = 0")
    assert assert_reads_only(busy, query, rows).indexes == {"by_customer"}


def test_not_in_place_of_a_nested_loop(busy, guess):
    busy.execute("CREATE TABLE paid AS SELECT id FROM orders WHERE customer = 0; ANALYZE paid")
    query, *_ = guess("SELECT * FROM paid JOIN orders o USING (id) WHERE {}")
    # EXPLAIN rounds the rows of each loop.
    assert reading(busy, query).rows == pytest.approx(2 * CUSTOMER_ORDERS, rel=0.01)


def test_under_a_join_that_would_read_every_row(busy, guess):
    busy.execute("""
        CREATE TABLE customers AS SELECT generate_series(0, 499) AS customer; ANALYZE customers;
        CREATE INDEX ON orders (customer)
    """)
    query, rows, _ = guess("SELECT * FROM customers JOIN orders o USING (customer) WHERE {}")
    assert reading(busy, query).rows == rows + 500


def test_other_bounds_are_kept(busy, guess):
    busy.execute("CREATE INDEX ON orders (customer)")
    query, *_ = guess(
        f"SELECT * FROM orders o WHERE {{}} AND customer < 20 AND {T} < '2025-01-01 01:00'"
    )
    assert reading(busy, query).rows == 20


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM orders o WHERE {} ORDER BY customer LIMIT 1",
        "SELECT DISTINCT customer FROM orders o WHERE {} LIMIT 1",
        "SELECT min(customer) FROM orders o WHERE {}",
        "SELECT * FROM customers JOIN orders o USING (customer) WHERE {} ORDER BY name LIMIT 1",
    ],
)
def test_not_in_place_of_a_scan_that_stops_early(busy, guess, query):
    busy.execute("""
        CREATE TABLE customers AS SELECT n AS customer, n AS name FROM generate_series(0, 499) n;
        CREATE INDEX ON customers (name); ANALYZE customers;
        CREATE INDEX ON orders (customer)
    """)
    query, *_ = guess(query)
    assert "orders_pkey" not in reading(busy, query).indexes


def test_a_scan_of_the_key_that_stops_early_keeps_its_order(busy, guess):
    query, *_ = guess("SELECT * FROM orders o WHERE {} ORDER BY id LIMIT 1")
    assert [node["Node Type"] for node in nodes(plan(busy, query))] == ["Limit", "Index Scan"]


def test_a_limit_without_an_order_gets_no_bitmap(busy, guess):
    busy.execute("""
        CREATE TABLE shuffled AS TABLE orders ORDER BY md5(id::text);
        CREATE INDEX ON shuffled (id); ANALYZE shuffled
    """)
    query, *_ = guess("SELECT * FROM shuffled o WHERE {} LIMIT 500")
    assert [node["Node Type"] for node in nodes(plan(busy, query))] == ["Limit", "Index Scan"]


def test_not_for_each_row_of_a_table_that_an_equality_joins(busy):
    busy.execute("""
        CREATE TABLE reports AS
        SELECT customer, date '2025-01-01' AS first, date '2025-12-01' AS last
        FROM generate_series(1, 20) customer;
        ANALYZE reports
    """)
    window = f"{T}::date BETWEEN first AND last"
    for rest in ["o.customer = r.customer", "o.customer = 0"]:
        query = f"SELECT FROM reports r JOIN orders o ON {window} AND {rest}"
        assert reading(busy, query).rows == BUSY_ORDERS + 20


def test_under_a_limit_that_needs_every_group(busy, guess):
    busy.execute("CREATE INDEX ON orders (customer)")
    query, rows, _ = guess(
        "SELECT customer, count(*) FROM orders o WHERE {} GROUP BY 1 ORDER BY 2 DESC LIMIT 10"
    )
    assert reading(busy, query).rows == rows


def test_an_ordered_scan_searches_for_them_even_beside_another_index(busy):
    busy.execute("CREATE INDEX ON orders (customer); SET enable_sort = off")
    days = f"{T}::date BETWEEN (SELECT date '2025-01-01') AND (SELECT date '2025-01-02')"
    query = f"SELECT * FROM orders o WHERE {days} AND customer = 459 ORDER BY {T} DESC LIMIT 1"
    assert_reads_only(busy, query, 1)
