"""Hints beside the planner's support: they are obeyed, and no plan reads more for it."""

import psycopg
import pytest

from tests.neighbours.comparing import assert_same_rows_for_no_more_work, work
from tests.support.orders import ON_MARCH_10, ORDERS, create_months, create_orders
from tests.support.plans import nodes, plan, table_scans

NEIGHBOUR = "pg_hint_plan"
T = "objectid_timestamp(o.id)"
QUERIES = [
    f"SELECT * FROM {{table}} o WHERE {ON_MARCH_10}",
    f"SELECT * FROM {{table}} o WHERE {T}::date = '2025-03-10' AND customer = 70",
    f"SELECT * FROM {{table}} o ORDER BY {T} DESC LIMIT 5",
    f"SELECT max({T}) FROM {{table}} o",
    f"SELECT * FROM events e JOIN {{table}} o ON {T} BETWEEN e.at AND e.at + '1 hour'",
    f"SELECT * FROM events e JOIN {{table}} o ON {T} = e.at",
]
HINTS = [
    "SeqScan(o)",
    "NoSeqScan(o)",
    "TidScan(o)",
    "IndexScan(o)",
    "NoIndexScan(o)",
    "IndexScan(o {key})",
    "IndexScan(o {table}_customer_idx)",
    "IndexScan(o no_such_index)",
    # A slip, which must not name the stand-in index.
    "IndexScan(o {table})",
    "IndexScanRegexp(o ^{table})",
    "IndexScanRegexp(o pkey$)",
    "IndexOnlyScan(o {key})",
    "BitmapScan(o {key})",
    "DisableIndex(o {key})",
    "DisableIndex(o {table})",
    "Parallel(o 2 hard)",
    "Parallel(o 0 hard)",
    "NestLoop(e o) Leading((e o))",
    "HashJoin(e o)",
    "MergeJoin(e o)",
    "Rows(e o #5000)",
    "Set(enable_indexscan off)",
]


def create(server):
    with psycopg.connect(server.dsn(), autocommit=True) as db:
        db.execute("CREATE EXTENSION objectid")
        create_orders(db)
        create_months(db, "monthly", "orders")
        db.execute("""
            ALTER TABLE monthly ADD PRIMARY KEY (id);
            CREATE INDEX ON orders (customer);
            CREATE INDEX ON monthly (customer);
            CREATE TABLE events AS SELECT timestamptz '2025-03-10' + n * interval '1 day' AS at
            FROM generate_series(0, 2) n;
            ANALYZE;
            -- Plans stay parallel, but the rows read no longer depend on which workers start.
            ALTER DATABASE postgres SET max_parallel_workers = 0
        """)


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize("hint", HINTS)
def test_same_rows_for_no_more_work(db, table, hint):
    for query in QUERIES:
        hinted = f"/*+ {hint} */ {query}".format(table=table, key=f"{table}_pkey")
        assert_same_rows_for_no_more_work(db, hinted)


@pytest.mark.parametrize(
    ("hint", "method", "indexes"),
    [
        ("SeqScan(o)", "Seq Scan", set()),
        ("IndexScan(o orders_customer_idx)", "Index Scan", {"orders_customer_idx"}),
        ("BitmapScan(o orders_customer_idx)", "Bitmap Heap Scan", {"orders_customer_idx"}),
        ("DisableIndex(o orders_pkey orders_customer_idx)", "Seq Scan", set()),
    ],
)
def test_a_hint_keeps_the_planner_off_the_key(db, hint, method, indexes):
    query = f"SELECT * FROM orders o WHERE {ON_MARCH_10} AND customer < 90"
    assert work(db, query).indexes == {"orders_pkey"}
    hinted = f"/*+ {hint} */ {query}"
    assert [scan["Node Type"] for scan in table_scans(nodes(plan(db, hinted)))] == [method]
    assert work(db, hinted).indexes == indexes


@pytest.mark.parametrize("hint", ["NestLoop(e o) Leading((e o))", "SeqScan(e)"])
def test_hints_on_joins_and_other_tables_leave_the_bounds(db, hint):
    assert work(db, f"/*+ {hint} */ {QUERIES[4].format(table='orders')}").rows == 3 + 9


@pytest.mark.parametrize("hint", ["IndexScan(o orders_pkey)", "Parallel(o 2 hard)"])
def test_a_hint_on_the_table_needs_the_bounds_written_out(db, hint):
    query = f"/*+ {hint} */ SELECT * FROM orders o WHERE "
    assert work(db, query + ON_MARCH_10).rows == ORDERS
    written = "id >= objectid_min('2025-03-10') AND id < objectid_min('2025-03-11')"
    assert work(db, query + written).rows == 48
