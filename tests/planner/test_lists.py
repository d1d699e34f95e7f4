"""Lists of times: long ones, those that partitions share, and those that a plan cannot know."""

import random

import psycopg
import pytest

from tests.planner.orders import create_months
from tests.planner.plans import assert_reads_only, nodes, plan, reading
from tests.planner.steps import MAJOR

T = "objectid_timestamp(id)"
ROWS = 365 * 480
GENERIC = "SET plan_cache_mode = force_generic_plan"


@pytest.fixture(scope="module")
def year(connect, new_database):
    """An order every three minutes of 2025, with the planner's default costs."""
    with connect(new_database()) as db:
        db.execute(f"""
            CREATE EXTENSION objectid;
            CREATE TABLE bare AS
            SELECT objectid_from_parts(to_timestamp(1735689600 + n * 180), 'abcde', n) AS id,
                   n % 500 AS customer, repeat('x', 100) AS note
            FROM generate_series(0, {ROWS - 1}) n;
            CREATE TABLE orders AS TABLE bare;
            ALTER TABLE orders ADD PRIMARY KEY (id)
        """)
        create_months(db, "monthly", "bare")
        db.execute("VACUUM ANALYZE")
        yield db


@pytest.fixture
def db(year):
    year.execute("DEALLOCATE ALL")
    with year.transaction(force_rollback=True):
        yield year


def scattered(length, step=1):
    """An array of the times of that many orders."""
    numbers = random.Random(length).sample(range(0, ROWS, step), length)
    return f"ARRAY[{', '.join(f'to_timestamp({1735689600 + n * 180})' for n in numbers)}]"


def index_scans(db, query):
    return sum(step["Node Type"] == "Bitmap Index Scan" for step in nodes(plan(db, query)))


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize("length", [4, 100, 400])
def test_constant_times_read_only_their_rows(db, table, length):
    assert_reads_only(db, f"SELECT * FROM {table} WHERE {T} = ANY ({scattered(length)})", length)


def test_each_partition_plans_only_its_own_times(db):
    db.execute("SET enable_indexscan = off")
    assert index_scans(db, f"SELECT * FROM monthly WHERE {T} = ANY ({scattered(300)})") == 300


def test_the_members_of_a_union_share_the_scans(db):
    db.execute("SET enable_seqscan = off")

    def scans_of_each(members):
        union = " UNION ALL ".join(["TABLE orders"] * members)
        query = f"SELECT * FROM ({union}) u WHERE {T} = ANY ({scattered(200)})"
        return index_scans(db, query) / members

    assert [scans_of_each(members) for members in (1, 10, 63)] == [200, 100, 16]


def test_a_small_table_gets_few_scans(db):
    db.execute("""
        CREATE TABLE small AS SELECT * FROM orders WHERE customer = 0;
        CREATE INDEX ON small (id); ANALYZE small; SET enable_seqscan = off
    """)
    assert index_scans(db, f"SELECT * FROM small WHERE {T} = ANY ({scattered(200)})") == 16


def test_a_partition_keeps_the_times_of_its_edges_and_of_other_columns(db):
    edge = "objectid_from_parts('2025-01-01 00:06', 'abcde', 0)"
    db.execute(f"""
        CREATE TABLE parted (id objectid, other objectid) PARTITION BY RANGE (id);
        CREATE TABLE early (other objectid, id objectid) PARTITION BY HASH (other);
        CREATE TABLE early_0 PARTITION OF early FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        ALTER TABLE parted ATTACH PARTITION early FOR VALUES FROM (MINVALUE) TO ({edge});
        CREATE TABLE late PARTITION OF parted FOR VALUES FROM ({edge}) TO (MAXVALUE);
        INSERT INTO parted VALUES
            (objectid_min('2025-01-01 00:06'), objectid_min('2030-01-01')),
            (objectid_max('2025-01-01 00:06'), objectid_min('2020-01-01'));
        CREATE INDEX ON parted (id); CREATE INDEX ON parted (other); SET enable_seqscan = off
    """)
    for column in ["id", "other"]:
        times = f"objectid_timestamp({column}) IN ('2020-01-01', '2025-01-01 00:06', '2030-01-01')"
        assert_reads_only(db, f"SELECT * FROM parted WHERE {times}", 2)


@pytest.mark.parametrize("table", ["orders", "monthly"])
def test_a_prepared_statement_goes_on_planning_for_each_list(db, table):
    db.execute(f"PREPARE q (timestamptz[]) AS SELECT * FROM {table} WHERE {T} = ANY ($1)")
    # After five runs the server compares their plans with one that serves any list.
    for _ in range(4):
        assert_reads_only(db, f"EXECUTE q ({scattered(100)})", 100)


@pytest.mark.parametrize("order", ["", "ORDER BY id"])
def test_an_unknown_list_uses_the_key_in_place_of_a_whole_scan(db, order):
    query = f"SELECT * FROM orders WHERE {T} = ANY ({{}}) {order}"
    assert_reads_only(db, query.format(f"ARRAY(SELECT unnest({scattered(16)}))"), 16)
    db.execute(f"{GENERIC}; PREPARE q (timestamptz[]) AS {query.format('$1')}")
    assert_reads_only(db, f"EXECUTE q ({scattered(16)})", 16)


@pytest.mark.parametrize(("keys", "rows"), [("customer", 351), ("customer, id", 4)])
def test_an_unknown_list_narrows_a_search_but_does_not_replace_it(db, keys, rows):
    db.execute(f"""
        CREATE INDEX by_customer ON orders ({keys}); {GENERIC};
        PREPARE q (timestamptz[]) AS SELECT * FROM orders WHERE {T} = ANY ($1) AND customer = 0
    """)
    found = reading(db, f"EXECUTE q ({scattered(4, step=500)})")
    assert (found.indexes, found.rows) == ({"by_customer"}, rows)


def test_an_unknown_list_does_not_replace_a_nested_loop(db):
    db.execute("CREATE TABLE paid AS SELECT id FROM orders WHERE customer = 0; ANALYZE paid")
    query = f"""SELECT * FROM paid JOIN orders USING (id) WHERE objectid_timestamp(orders.id)
                = ANY (ARRAY(SELECT unnest({scattered(100)})))"""
    assert reading(db, query).rows == 2 * 351


@pytest.mark.parametrize("table", ["bare", "orders", "monthly"])
@pytest.mark.parametrize("length", [100, 3000])
def test_the_estimate_is_near_the_length(db, table, length):
    query = f"SELECT * FROM {table} WHERE {T} = ANY ({scattered(length)})"
    assert length / 2 <= plan(db, query)["Plan Rows"] <= length * 2


def test_an_unknown_list_is_taken_to_have_ten_times_as_on_a_column(db):
    query = f"SELECT * FROM orders WHERE {T} = ANY (ARRAY(SELECT now()))"
    assert 5 <= plan(db, query)["Plan Rows"] <= 20


def test_sorting_a_list_can_be_cancelled(db):
    # The cancel is pending as the call starts. If the call ignored it, the division would fail.
    times = "CASE WHEN pg_cancel_backend(pg_backend_pid()) THEN ARRAY[now(), '2025-03-10'] END"
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute(f"SELECT 1 / (objectid_list_lower_bound({times}, 0, 16) IS NULL)::int")


@pytest.mark.parametrize(
    ("language", "body", "rows"),
    [("plpgsql", "BEGIN RETURN ({}); END", 4), ("sql", "{}", 4 if MAJOR >= 18 else ROWS)],
)
def test_a_list_in_a_function(db, language, body, rows):
    body = body.format(f"SELECT count(note) FROM orders WHERE {T} = ANY ($1)")
    db.execute(f"CREATE FUNCTION f(timestamptz[]) RETURNS bigint LANGUAGE {language} AS '{body}'")
    read = (
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_all_tables WHERE relname = 'orders'"
    )
    (before,) = db.execute(read).fetchone()
    assert db.execute(f"SELECT f({scattered(4)})").fetchone() == (4,)
    assert db.execute(read).fetchone() == (before + rows,)
