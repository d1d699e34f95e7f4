"""Sorts and joins on an id's time read as few rows as on an indexed timestamptz column."""

import pytest

from tests.support.orders import create_months, create_orders
from tests.support.plans import nodes, plan, reading

# `{t}` is the table, and `<o>` the time of its row `o`.
QUERIES = [
    "SELECT * FROM {t} o ORDER BY <o> DESC LIMIT 20",
    "SELECT * FROM {t} o ORDER BY <o>, o.id LIMIT 20",
    "SELECT * FROM {t} o ORDER BY <o> DESC, o.customer LIMIT 20",
    "SELECT * FROM {t} o ORDER BY <o> DESC FETCH FIRST 20 ROWS WITH TIES",
    "SELECT * FROM {t} o WHERE <o> < '2025-06-01' ORDER BY <o> DESC LIMIT 20",
    "SELECT * FROM {t} o WHERE o.customer = 7 ORDER BY <o> DESC LIMIT 20",
    "SELECT * FROM {t} o JOIN marks m ON m.n = o.customer ORDER BY <o> DESC LIMIT 20",
    """SELECT * FROM {t} o WHERE (<o>, o.id) < ('2025-06-01', objectid_min('2025-06-01'))
       ORDER BY <o> DESC, o.id DESC LIMIT 20""",
    """SELECT * FROM marks m, LATERAL (
           SELECT * FROM {t} o WHERE <o> <= m.at ORDER BY <o> DESC LIMIT 1) latest""",
    "SELECT min(<o>), max(<o>) FROM {t} o",
    "SELECT n, (SELECT max(<o>) FROM {t} o WHERE o.customer = m.n) FROM marks m",
    "SELECT <o>, count(*) FROM {t} o GROUP BY 1 ORDER BY 1 LIMIT 20",
    "SELECT DISTINCT <o> FROM {t} o ORDER BY 1 DESC LIMIT 20",
    "SELECT count(*) OVER (ORDER BY <o> RANGE '1 hour' PRECEDING) FROM {t} o LIMIT 20",
    "SELECT * FROM marks m JOIN {t} o ON <o> = m.at WHERE m.n < 5",
    "SELECT * FROM marks m LEFT JOIN {t} o ON <o> = m.at WHERE m.n < 5",
    "SELECT * FROM marks m WHERE m.n < 5 AND NOT EXISTS (SELECT FROM {t} o WHERE m.at = <o>)",
    "SELECT * FROM {t} o WHERE <o> IN (SELECT at FROM marks WHERE n < 5)",
    "SELECT * FROM marks m JOIN {t} o ON <o> BETWEEN m.at AND m.at + '1 hour' WHERE m.n = 5",
    """SELECT * FROM {t} p JOIN {t} o ON <o> = <p>
       WHERE p.id = objectid_from_parts('2025-01-01', 'abcde', 0)""",
    *[
        f"""SELECT * FROM {{t}} p JOIN {{t}} o ON {after} AND <o> < <p> + interval '2 hours'
            WHERE p.id = objectid_from_parts('2025-01-01', 'abcde', 0)"""
        for after in ["<o> >= <p>", "<p> <= <o>"]
    ],
    """SELECT * FROM {t} o JOIN dated d ON d.created_at BETWEEN <o> AND <o> + interval '1 hour'
       WHERE o.id = objectid_from_parts('2025-01-01', 'abcde', 0)""",
]
# Each source, and its twin with a real column.
SOURCES = {"orders": "dated", "monthly": "dated_monthly", "united": "dated_united"}


@pytest.fixture(scope="module")
def twins(connect, new_database):
    with connect(new_database(), random_page_cost=1.1) as db:
        db.execute("CREATE EXTENSION objectid")
        create_orders(db)
        create_months(db, "monthly", "orders")
        db.execute("""
            CREATE TABLE dated AS SELECT *, objectid_timestamp(id) AS created_at FROM orders;
            ALTER TABLE dated ADD PRIMARY KEY (id);
            CREATE TABLE marks AS SELECT n, timestamptz '2025-01-02' + n * interval '3 days' AS at
            FROM generate_series(0, 99) n;
            ALTER TABLE marks ADD PRIMARY KEY (n)
        """)
        create_months(db, "dated_monthly", "dated", key="created_at", bound="")
        db.execute("""
            CREATE INDEX ON orders (customer, id); CREATE INDEX ON monthly (customer, id);
            CREATE INDEX ON dated (created_at, id); CREATE INDEX ON dated (customer, created_at);
            CREATE INDEX ON dated_monthly (created_at, id);
            CREATE INDEX ON dated_monthly (customer, created_at);
            CREATE VIEW united AS TABLE orders UNION ALL TABLE monthly;
            CREATE VIEW dated_united AS TABLE dated UNION ALL TABLE dated_monthly;
            ANALYZE
        """)
        yield db


def spelt(query, table, time="objectid_timestamp({}.id)"):
    return query.format(t=table).replace("<o>", time.format("o")).replace("<p>", time.format("p"))


def kinds(db, query):
    return {node["Node Type"] for node in nodes(plan(db, query))}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("query", QUERIES)
def test_rows_read(twins, source, query):
    ours = reading(twins, spelt(query, source)).rows
    column = reading(twins, spelt(query, SOURCES[source], "{}.created_at")).rows
    assert ours <= 1.2 * column + 5


@pytest.mark.parametrize("source", SOURCES)
def test_a_large_equality_join_keeps_its_hash_join_or_merges_without_a_sort(twins, source):
    query = spelt("SELECT * FROM {t} o JOIN orders p ON <o> = <p>", source)
    with twins.transaction(force_rollback=True):
        twins.execute("SET enable_mergejoin = off")
        assert "Hash Join" in kinds(twins, query)
        twins.execute(
            "RESET enable_mergejoin; SET enable_hashjoin = off; SET enable_nestloop = off"
        )
        assert kinds(twins, query) & {"Merge Join", "Sort"} == {"Merge Join"}


def test_parallel_workers_keep_the_order(twins):
    query = spelt("SELECT <o> FROM {t} o WHERE md5(o.customer::text) < '1' ORDER BY 1", "orders")
    with twins.transaction(force_rollback=True):
        twins.execute("""
            SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0;
            SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
            SET min_parallel_index_scan_size = 0; SET cpu_operator_cost = 1; SET enable_sort = off
        """)
        assert kinds(twins, query) == {"Gather Merge", "Index Scan"}
        times = twins.execute(query).fetchall()
    assert times == sorted(times) != []


def test_a_sort_is_still_chosen_where_it_is_cheaper(twins):
    query = spelt("SELECT * FROM {t} o WHERE o.customer IN (1, 2) ORDER BY <o>", "orders")
    assert "Sort" in kinds(twins, query)


def test_a_local_time_gives_no_order(twins):
    assert "Sort" in kinds(twins, spelt("SELECT * FROM {t} o ORDER BY <o>::date LIMIT 1", "orders"))
