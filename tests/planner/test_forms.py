"""Each form of condition reads only the rows in range, and prunes partitions."""

import psycopg
import pytest

from tests.planner.steps import MAJOR
from tests.support.orders import ON_MARCH_10, ORDERS
from tests.support.plans import assert_reads_only, count, plan, reading

T = "objectid_timestamp(id)"

# A condition, the type and values of its operands, the rows that it selects, and their months.
FORMS = [
    *[
        (condition, sql_type, values, rows, months)
        for sql_type in ["timestamptz", "timestamp", "date"]
        for condition, values, rows, months in [
            (f"{T} < {{}}", ["2025-01-02"], 48, [1]),
            (f"{T} <= {{}}", ["2025-01-02"], 49, [1]),
            (f"{T} = {{}}", ["2025-03-10"], 1, [3]),
            (f"{T} >= {{}}", ["2025-12-31"], 48, [12]),
            (f"{T} > {{}}", ["2025-12-31"], 47, [12]),
            (f"{{}} > {T}", ["2025-01-02"], 48, [1]),
            (f"{{}} >= {T}", ["2025-01-02"], 49, [1]),
            (f"{{}} = {T}", ["2025-03-10"], 1, [3]),
            (f"{{}} <= {T}", ["2025-12-31"], 48, [12]),
            (f"{{}} < {T}", ["2025-12-31"], 47, [12]),
            (f"{T} BETWEEN {{}} AND {{}}", ["2025-03-31", "2025-04-01"], 49, [3, 4]),
            (f"{T} < {{}} OR {T} >= {{}}", ["2025-01-02", "2025-12-31"], 96, [1, 12]),
            (f"{T} NOT BETWEEN {{}} AND {{}}", ["2025-01-02", "2025-12-31"], 95, [1, 12]),
        ]
    ],
    (f"{T} < {{}} OR {T} = {{}}", "timestamptz", ["-infinity", "2025-03-10"], 1, [3]),
    (f"{T} <@ {{}}", "tstzrange", ["[2025-03-31,2025-04-01)"], 48, [3]),
    (f"{T} <@ {{}}", "tstzrange", ["(2025-12-31,)"], 47, [12]),
    (f"{{}} @> {T}", "tstzrange", ["[2025-03-31,2025-04-01]"], 49, [3, 4]),
    (f"{T}::date = {{}}", "date", ["2025-03-31"], 48, [3]),
    (f"{{}} = date({T})", "date", ["2025-04-01"], 48, [4]),
    (f"{T}::date < {{}}", "date", ["2025-01-02"], 48, [1]),
    (f"{T}::date <= {{}}", "date", ["2025-01-02"], 96, [1]),
    (f"{T}::date > {{}}", "date", ["2025-12-30"], 48, [12]),
    (f"{T}::date >= {{}}", "date", ["2025-12-30"], 96, [12]),
    (f"{T}::date BETWEEN {{}} AND {{}}", "date", ["2025-03-31", "2025-04-01"], 96, [3, 4]),
    (f"{T} IN ({{}}, {{}})", "timestamptz", ["2025-03-10", "2025-11-10"], 2, [3, 11]),
    (f"{T} IN ({{}}, {{}})", "date", ["2025-03-10", "2025-11-10"], 2, [3, 11]),
    (f"{T}::date IN ({{}}, {{}})", "date", ["2025-03-10", "2025-11-10"], 96, [3, 11]),
    (
        f"{T} = ANY (ARRAY[{{}}, NULL, {{}}])",
        "timestamptz",
        ["2025-03-10", "2025-11-10"],
        2,
        [3, 11],
    ),
    (f"({T}, id) > ({{}}, objectid_max('2025-12-31'))", "timestamptz", ["2025-12-31"], 47, [12]),
    (f"({{}}, 200) >= ({T}, customer)", "timestamptz", ["2025-01-02"], 49, [1]),
    (f"({T} AT TIME ZONE 'Asia/Tokyo')::date = {{}}", "date", ["2025-04-01"], 48, [3, 4]),
    (f"({T} AT TIME ZONE {{}})::date = '2025-04-01'", "text", ["America/Lima"], 48, [4]),
    (f"{T} AT TIME ZONE 'EST' >= {{}}", "timestamp", ["2025-12-31"], 38, [12]),
    (f"{T} AT TIME ZONE interval '-5 h' >= {{}}", "timestamp", ["2025-12-31"], 38, [12]),
    (f"{T} AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tokyo' < {{}}", "date", ["2025-01-01"], 18, [1]),
    (f"{T}::timestamp BETWEEN {{}} AND {{}}", "date", ["2025-03-10", "2025-03-11"], 49, [3]),
    (f"date_trunc('milliseconds', {T}) > {{}}", "timestamptz", ["2025-12-31"], 47, [12]),
    (f"date_trunc('us', {T}::timestamp) = {{}}", "timestamp", ["2025-03-10"], 1, [3]),
    (f"date_trunc('hour', {T}) = {{}}", "timestamptz", ["2025-03-10 09:00"], 2, [3]),
    (f"date_trunc('day', {T}) = {{}}", "date", ["2025-03-10"], 48, [3]),
    (f"date_trunc('MONTHS', {T}) = {{}}", "timestamptz", ["2025-02-01"], 28 * 48, [2]),
    (f"date_trunc('day', {T}, 'Europe/Paris') = {{}}", "timestamptz", ["2025-03-30 +01"], 46, [3]),
    (
        f"date_trunc('week', {T} AT TIME ZONE 'Asia/Kolkata')::date = {{}}",
        *("date", ["2025-03-10"], 7 * 48, [3]),
    ),
    (f"extract(epoch FROM {T}) BETWEEN {{}} AND {{}}", "bigint", [1741564800, 1741568400], 3, [3]),
    (f"date_part('epoch', {T}) < {{}}", "float8", [1735776000.5], 49, [1]),
    (f"extract(year FROM {T} AT TIME ZONE 'Asia/Tokyo')::int = {{}}", "int", [2026], 18, [12]),
    (f"{T} + interval '30 days' < {{}}", "timestamptz", ["2025-02-01"], 48, [1]),
    (f"{T} - interval '1 month' >= {{}}", "timestamptz", ["2025-11-29"], 3 * 48, [12]),
    (f"{T}::date + 7 = {{}}", "date", ["2025-03-10"], 48, [3]),
    (f"{{}} - {T}::date < 7", "date", ["2025-12-31"], 7 * 48, [12]),
    (f"{T}::date - {{}} >= 30", "date", ["2025-11-30"], 2 * 48, [12]),
    (f"{T}::date - date '2025-03-01' = {{}}", "int", [9], 48, [3]),
    (f"{T} + {{}} < '2025-02-01'", "interval", ["30 days"], 48, [1]),
    (f"date_trunc({{}}, {T}) = '2025-03-10'", "text", ["day"], 48, [3]),
    (f"date_bin('7 days', {T}, '2000-01-03') = {{}}", "timestamptz", ["2025-03-10"], 7 * 48, [3]),
    (f"date_bin('1000 days', {T}, '2025-01-02') < {{}}", "date", ["2025-01-01"], 48, [1]),
    (
        f"date_bin({{}}, {T}::timestamp, '2030-01-01') = '2025-03-10'",
        "interval",
        ["90 min"],
        3,
        [3],
    ),
    (
        f"date_bin('1 day', {T}, {{}}) = '2025-03-10 05:00'",
        "timestamptz",
        ["2001-01-01 05:00"],
        48,
        [3],
    ),
    (f"{T}::timestamp(3) >= {{}}", "timestamp", ["2025-12-31"], 48, [12]),
    (f"{T}::timestamp(6) >= {{}}", "timestamp", ["2025-12-31"], 48, [12]),
    (f"{T}::timestamptz(6) >= {{}}", "timestamptz", ["2025-12-31"], 48, [12]),
    (f"{T}::timestamptz(6)::date = {{}}", "date", ["2025-03-31"], 48, [3]),
    (f"{T}::timestamptz(0) < {{}}", "timestamptz", ["2025-01-02"], 48, [1]),
    (
        f"(extract(epoch FROM {T}) * 1000)::bigint BETWEEN {{}} AND {{}}",
        *("bigint", [1741564800000, 1741568400000], 3, [3]),
    ),
    (
        f"extract(epoch FROM {T})::bigint * 1000000000 = {{}}",
        "numeric",
        [1741564800 * 10**9],
        1,
        [3],
    ),
    (f"floor(date_part('epoch', {T}) / 1000) * 1000 = {{}}", "bigint", [1741564000], 1, [3]),
    (f"round(extract(epoch FROM {T}) / -86400, 1) = {{}}", "numeric", [-20157.1], 5, [3]),
    (
        f"extract(epoch FROM {T})::int BETWEEN {{}} AND {{}}",
        "int",
        [1741564800, 1741568400],
        3,
        [3],
    ),
    (f"timestamptz '2026-01-01' - {T} < {{}}", "interval", ["1 day"], 47, [12]),
    (f"{T} - {{}} > interval '1 day'", "timestamptz", ["2025-12-30"], 47, [12]),
    (f"{{}} - {T}::timestamp >= interval '1 month'", "timestamp", ["2025-01-31 01:00"], 3, [1]),
    (f"extract(epoch FROM {{}} - {T}) < 3600", "timestamptz", ["2026-01-01"], 1, [12]),
    (f"date_part('epoch', {T} - {{}}) / 3600 >= 24", "timestamptz", ["2025-12-30"], 48, [12]),
]
if MAJOR >= 16:
    FORMS += [
        (f"date_add({T}, '30 days') < {{}}", "timestamptz", ["2025-02-01"], 48, [1]),
        (f"date_subtract({T}, '1 day') >= {{}}", "timestamptz", ["2025-12-30"], 48, [12]),
        (f"date_add({T}, '90 days', 'Europe/Paris') < {{}}", "date", ["2025-04-02"], 50, [1]),
        (
            f"date_subtract({T}, '90 days', {{}}) >= '2025-10-02'",
            "text",
            ["Europe/Paris"],
            46,
            [12],
        ),
    ]
if MAJOR >= 17:
    FORMS += [
        (f"({T} AT LOCAL)::date = {{}}", "date", ["2025-03-10"], 48, [3]),
        (f"{T} AT TIME ZONE 'EST' AT LOCAL >= {{}}", "timestamptz", ["2025-12-31"], 38, [12]),
    ]


@pytest.mark.parametrize(("condition", "sql_type", "values", "rows", "months"), FORMS)
def test_form(shop, condition, sql_type, values, rows, months):
    constants = [f"'{value}'::{sql_type}" for value in values]
    stable = [f"CASE WHEN now() IS NOT NULL THEN {constant} END" for constant in constants]
    parameters = [f"${number}::{sql_type}" for number in (1, 2)]
    # A generic plan expects a third of the table from one bound, too much for an index.
    shop.execute("SET enable_seqscan = off")

    def queries(table):
        select = f"SELECT * FROM {table} WHERE {condition}"
        yield select.format(*constants)
        yield select.format(*stable)
        yield select.format(*(f"(SELECT {constant})" for constant in constants))
        shop.execute(f"PREPARE {table} AS {select.format(*parameters)}")
        for mode in ["force_custom_plan", "force_generic_plan"]:
            shop.execute(f"SET plan_cache_mode = {mode}")
            yield f"EXECUTE {table}({', '.join(constants)})"

    for query in queries("orders"):
        assert assert_reads_only(shop, query, rows).indexes == {"orders_pkey"}
    for query in queries("monthly"):
        assert assert_reads_only(shop, query, rows).scanned == {f"monthly_{m}" for m in months}


def test_constants_prune_in_the_planner_and_stable_values_at_the_start(shop):
    constant = reading(shop, f"SELECT * FROM monthly WHERE {ON_MARCH_10}")
    assert (constant.planned, constant.pruned_at_start) == ({"monthly_3"}, 0)
    stable = reading(shop, f"SELECT * FROM monthly WHERE {T} = date '2025-03-10'")
    assert (stable.planned, stable.pruned_at_start) == ({"monthly_3"}, 11)


def test_a_null_test_finds_the_few_rows_that_have_an_id(shop):
    shop.execute("""
        CREATE TABLE sparse AS
        SELECT CASE WHEN customer = 7 THEN id END AS id, customer FROM orders;
        CREATE INDEX ON sparse (id);
        ANALYZE sparse
    """)
    expected = count(shop, "SELECT FROM orders WHERE customer = 7")
    assert_reads_only(shop, f"SELECT * FROM sparse WHERE {T} IS NOT NULL", expected)


def test_the_last_hour(shop):
    shop.execute("""
        INSERT INTO orders SELECT objectid_generate(now() - n * interval '25 minutes')
        FROM generate_series(0, 9) n
    """)
    for condition in [
        f"{T} >= now() - interval '1 hour'",
        f"now() - {T} < interval '1 hour'",
        f"extract(epoch FROM now() - {T}) < 3600",
        f"extract(epoch FROM now() - {T})::int / 3600 = 0",
        f"(now() AT TIME ZONE 'UTC') - ({T} AT TIME ZONE 'UTC') < interval '1 hour'",
        f"{T} AT TIME ZONE current_setting('TimeZone') > localtimestamp - interval '1 hour'",
    ]:
        assert_reads_only(shop, f"SELECT * FROM orders WHERE {condition}", 3)


def test_the_last_seven_days(shop):
    shop.execute("""
        INSERT INTO orders SELECT objectid_generate(current_date - n) FROM generate_series(0, 9) n
    """)
    assert_reads_only(shop, f"SELECT * FROM orders WHERE current_date - {T}::date < 7", 7)


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize(
    "condition",
    [
        f"{T} > '2107-01-01'",
        f"{T} < '1970-01-01'",
        f"{T} <@ tstzrange 'empty'",
        f"{T} = ANY ('{{}}')",
        f"{T} = ANY ('{{NULL}}')",
    ],
)
def test_a_time_that_no_id_has_reads_nothing(shop, table, condition):
    assert_reads_only(shop, f"SELECT * FROM {table} WHERE {condition}", 0)


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE {table} SET note = 'seen' WHERE {day}",
        "DELETE FROM {table} WHERE {day}",
        "SELECT * FROM {table} WHERE {day} FOR UPDATE",
        "SELECT * FROM (SELECT * FROM {table} ORDER BY note) s WHERE {day}",
        "WITH c AS MATERIALIZED (SELECT * FROM {table} WHERE {day}) TABLE c",
        "SELECT id FROM {table} GROUP BY id HAVING {day}",
        "SELECT * FROM (SELECT) s LEFT JOIN {table} ON {day}",
    ],
)
def test_statement(shop, table, statement):
    found = assert_reads_only(shop, statement.format(table=table, day=ON_MARCH_10), 48)
    assert found.planned in ({"orders"}, {"monthly_3"})


@pytest.mark.parametrize(("table", "scanned"), [("orders", "orders"), ("monthly", "monthly_3")])
def test_merge(shop, table, scanned):
    merge = f"MERGE INTO {table} USING (SELECT) s ON {ON_MARCH_10} WHEN MATCHED THEN DELETE"
    assert count(shop, merge) == 48
    # EXPLAIN ANALYZE writes malformed JSON for a MERGE into partitions.
    fetched = shop.execute("""
        SELECT relname, seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
        WHERE seq_scan + idx_scan > 0
    """)
    assert fetched.fetchall() == [(scanned, 48)]


@pytest.mark.parametrize(("table", "scanned"), [("orders", "orders"), ("monthly", "monthly_3")])
def test_bounds_from_another_table(shop, table, scanned):
    shop.execute("SET enable_seqscan = off")
    query = f"""
        SELECT * FROM (VALUES (timestamptz '2025-03-10'), ('2025-03-20')) v (start)
        JOIN {table} ON {T} >= start AND {T} < start + interval '1 day'
    """
    assert assert_reads_only(shop, query, 96).scanned == {scanned}


@pytest.mark.parametrize("table", ["orders", "monthly"])
def test_min_and_max_read_one_row_each(shop, table):
    ends = "objectid_timestamp(min(id))::text, objectid_timestamp(max(id))::text"
    query = f"SELECT {ends} FROM {table} WHERE {ON_MARCH_10}"
    assert reading(shop, query).rows == 2
    assert shop.execute(query).fetchone() == ("2025-03-10 00:00:00+00", "2025-03-10 23:30:00+00")


@pytest.mark.parametrize("operator_class", ["objectid_minmax_ops", "objectid_minmax_multi_ops"])
def test_brin_reads_only_the_pages_in_range(shop, operator_class):
    shop.execute(f"""
        CREATE TABLE log AS SELECT * FROM orders ORDER BY id;
        CREATE INDEX log_brin ON log USING brin (id {operator_class}) WITH (pages_per_range = 1);
        ANALYZE log
    """)
    query = f"SELECT * FROM log WHERE {ON_MARCH_10}"
    (on_those_pages,) = shop.execute(f"""
        SELECT count(*) FROM log
        WHERE (ctid::text::point)[0] IN (SELECT (ctid::text::point)[0] FROM log WHERE {ON_MARCH_10})
    """).fetchone()
    found = reading(shop, query)
    assert (found.indexes, found.rows, count(shop, query)) == ({"log_brin"}, on_those_pages, 48)


def test_parallel_workers_compute_the_same_bounds(shop):
    shop.execute("""
        SET max_parallel_workers_per_gather = 2; SET parallel_leader_participation = off;
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET cpu_operator_cost = 1;
        SET min_parallel_table_scan_size = 0; SET min_parallel_index_scan_size = 0;
        SET TimeZone = 'Asia/Tokyo'
    """)
    query = f"SELECT * FROM monthly WHERE {T}::date = '2025-04-01' AND md5(id::text) <> ''"
    assert plan(shop, query, ", ANALYZE")["Workers Launched"] > 0
    assert assert_reads_only(shop, query, 48).scanned == {"monthly_3", "monthly_4"}


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        (f"{T} <> '2025-03-10'", ORDERS - 1),
        (f"{T} = timestamptz '2025-03-10' + 0 * random() * interval '1 day'", 1),
        (f"({T} > '2107-01-01') IS FALSE", ORDERS),
        (f"{T} < timestamptz '2025-01-02' + 0 * customer * interval '1 day'", 48),
        (f"extract(month FROM {T}) = 2", 28 * 48),
        (f"extract(year FROM {T} - timestamptz '2020-01-01') = 0", ORDERS),
    ],
)
def test_other_conditions_get_no_bounds(shop, condition, rows):
    query = f"SELECT * FROM orders WHERE {condition}"
    assert (reading(shop, query).rows, count(shop, query)) == (ORDERS, rows)


def test_the_setting_turns_the_bounds_off(shop):
    shop.execute("SET objectid.enable_time_bounds = off")
    assert reading(shop, f"SELECT * FROM orders WHERE {ON_MARCH_10}").rows == ORDERS


def test_the_same_day_has_other_bounds_in_another_zone(shop):
    query = "SELECT objectid_day_lower_bound(d, true), objectid_day_upper_bound(d, false)"
    for zone in ["UTC", "Asia/Tokyo", "UTC"]:
        shop.execute(f"SET TimeZone = '{zone}'")
        found = shop.execute(f"{query} FROM CAST('2025-03-10' AS date) AS d").fetchone()
        midnight = "SELECT objectid_min('2025-03-10'), objectid_max('2025-03-09 23:59:59')"
        assert found == shop.execute(midnight).fetchone()


def test_null_and_not_null(shop):
    shop.execute("""
        CREATE TABLE t AS SELECT CASE WHEN customer = 7 THEN id END AS rare,
                                 CASE WHEN customer <> 7 THEN id END AS usual FROM orders;
        CREATE INDEX ON t (rare); CREATE INDEX ON t (usual); ANALYZE t
    """)
    assert_reads_only(shop, "SELECT * FROM t WHERE objectid_timestamp(usual) IS NULL", 176)
    assert_reads_only(shop, "SELECT * FROM t WHERE objectid_timestamp(rare) IS NOT NULL", 176)


@pytest.mark.parametrize("length", [100, 2000])
def test_a_long_list_reads_its_clusters(shop, length):
    """Two runs of times, far apart."""
    times = f"""ARRAY(SELECT start + n * interval '30 minutes'
        FROM generate_series(1, {length // 2}) n,
             unnest('{{2025-01-01,2025-11-01}}'::timestamptz[]) start)"""
    (known,) = shop.execute(f"SELECT {times}::text").fetchone()
    shop.execute("SET enable_seqscan = off")
    assert_reads_only(shop, f"SELECT * FROM orders WHERE {T} = ANY ('{known}')", length)


@pytest.mark.parametrize("arguments", ["'<>', now()", "'=', point(1, 1)"])
def test_a_bound_called_by_hand_rejects_nonsense(shop, arguments):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="a bound"):
        shop.execute(f"SELECT objectid_step_lower_bound({arguments})")


@pytest.mark.parametrize(
    "calls",
    ["1", "0::regprocedure", "'date_bin(interval, timestamp, timestamp)'::regprocedure, ''::void"],
)
def test_calls_that_a_bound_cannot_undo_admit_every_id(shop, calls):
    bounds = [f"objectid_step_{side}_bound('=', now(), {calls})" for side in ["lower", "upper"]]
    assert shop.execute(f"SELECT {', '.join(bounds)}").fetchone() == ("0" * 24, "f" * 24)
