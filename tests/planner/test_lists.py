"""Lists of times: long ones, those that partitions share, and those in a parameter."""

import pytest

from tests.support.orders import BUSY_ORDERS, scattered
from tests.support.plans import assert_reads_only, nodes, plan, reading

T = "objectid_timestamp(id)"


def index_scans(db, query):
    return sum(step["Node Type"] == "Bitmap Index Scan" for step in nodes(plan(db, query)))


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize("length", [4, 100, 400])
def test_constant_times_read_only_their_rows(busy, table, length):
    assert_reads_only(busy, f"SELECT * FROM {table} WHERE {T} = ANY ({scattered(length)})", length)


def test_each_partition_plans_only_its_own_times(busy):
    busy.execute("SET enable_indexscan = off")
    assert index_scans(busy, f"SELECT * FROM monthly WHERE {T} = ANY ({scattered(300)})") == 300


def test_the_members_of_a_union_share_the_scans(busy):
    busy.execute("SET enable_seqscan = off")

    def scans_of_each(members):
        union = " UNION ALL ".join(["TABLE orders"] * members)
        query = f"SELECT * FROM ({union}) u WHERE {T} = ANY ({scattered(200)})"
        return index_scans(busy, query) / members

    assert [scans_of_each(members) for members in (1, 10, 63)] == [200, 100, 16]


def test_a_small_table_gets_few_scans(busy):
    busy.execute("""
        CREATE TABLE small AS TABLE orders LIMIT 10000;
        CREATE INDEX ON small (id); ANALYZE small; SET random_page_cost = 0
    """)
    times = "ARRAY(SELECT objectid_timestamp(id) FROM small LIMIT 200)"
    (known,) = busy.execute(f"SELECT {times}::text").fetchone()
    assert 16 < index_scans(busy, f"SELECT * FROM small WHERE {T} = ANY ('{known}')") < 60


def test_a_partition_keeps_the_times_of_its_edges_and_of_other_columns(busy):
    edge = "objectid_from_parts('2025-01-01 00:06', 'abcde', 0)"
    busy.execute(f"""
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
        assert_reads_only(busy, f"SELECT * FROM parted WHERE {times}", 2)


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize(
    "query", ["SELECT * FROM {} WHERE {}", "SELECT EXISTS (SELECT FROM {} WHERE {} AND note = '')"]
)
def test_a_prepared_statement_goes_on_planning_for_each_list(busy, table, query):
    busy.execute(f"PREPARE q (timestamptz[]) AS {query.format(table, f'{T} = ANY ($1)')}")
    # After five runs the server compares their plans with one that serves any list.
    assert [reading(busy, f"EXECUTE q ({scattered(400)})").rows for _ in range(7)] == [400] * 7
    assert busy.execute("SELECT generic_plans FROM pg_prepared_statements").fetchall() == [(0,)]


def test_an_unknown_list_scans_but_a_join_to_it_does_not(busy):
    times = f"(SELECT {scattered(400)})::timestamptz[]"
    assert reading(busy, f"SELECT * FROM orders WHERE {T} = ANY ({times})").rows == BUSY_ORDERS
    assert_reads_only(busy, f"SELECT * FROM orders WHERE {T} IN (SELECT unnest({times}))", 400)


@pytest.mark.parametrize(
    "condition",
    [
        f"{T} = ($1::timestamptz[])[1]",
        f"{T} = ANY (ARRAY(SELECT unnest($1)))",
        f"{T} = ANY ($1) AND id = objectid_from_parts($1[1], 'abcde', 0)",
    ],
)
def test_other_statements_still_get_a_generic_plan(busy, condition):
    busy.execute(f"PREPARE q (timestamptz[]) AS SELECT * FROM orders WHERE {condition}")
    for _ in range(7):
        assert busy.execute("EXECUTE q ('{2025-01-01}')").rowcount == 1
    assert busy.execute("SELECT generic_plans FROM pg_prepared_statements").fetchall() == [(2,)]


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize(
    "condition",
    [
        f"{T}::date IN ('2025-01-05', '2025-01-06')",
        f"{T} IN ({', '.join(f'to_timestamp({1735689600 + n * 180})' for n in range(200))})",
    ],
    ids=["days", "times"],
)
def test_newest_first_starts_at_the_end_of_the_list(busy, table, condition):
    busy.execute("SET enable_bitmapscan = off")
    assert_reads_only(busy, f"SELECT * FROM {table} WHERE {condition} ORDER BY {T} DESC LIMIT 2", 2)
    assert reading(busy, f"SELECT max({T}) FROM {table} WHERE {condition}").rows == 1


@pytest.mark.parametrize("table", ["bare", "orders", "monthly"])
@pytest.mark.parametrize("length", [100, 3000])
def test_the_estimate_is_near_the_length(busy, table, length):
    query = f"SELECT * FROM {table} WHERE {T} = ANY ({scattered(length)})"
    assert length / 2 <= plan(busy, query)["Plan Rows"] <= length * 2


def test_an_unknown_list_is_taken_to_have_ten_times_as_on_a_column(busy):
    query = f"SELECT * FROM orders WHERE {T} = ANY (ARRAY(SELECT now()))"
    assert 5 <= plan(busy, query)["Plan Rows"] <= 20


def test_a_list_in_a_plpgsql_function(busy):
    body = f"BEGIN RETURN (SELECT count(note) FROM orders WHERE {T} = ANY ($1)); END"
    busy.execute(f"CREATE FUNCTION f(timestamptz[]) RETURNS bigint LANGUAGE plpgsql AS '{body}'")
    read = (
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_all_tables WHERE relname = 'orders'"
    )
    (before,) = busy.execute(read).fetchone()
    assert busy.execute(f"SELECT f({scattered(4)})").fetchone() == (4,)
    assert busy.execute(read).fetchone() == (before + 4,)
