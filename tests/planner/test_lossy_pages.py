"""On a lossy page of a bitmap, as on every page of a BRIN index, a scan checks each row."""

import pytest

from tests.support.plans import count, plan, reading

T = "objectid_timestamp(id)"
TIME = "(SELECT timestamptz '2025-03-10')"
TEXT = "(SELECT max(id::text) FROM orders)"
CALLS = "SELECT sum(calls) FROM pg_stat_xact_user_functions WHERE funcname ~ '_bound$|try_parse'"


@pytest.fixture
def log(shop):
    shop.execute("""
        CREATE TABLE log AS SELECT * FROM orders ORDER BY id;
        CREATE INDEX log_brin ON log USING brin (id, customer) WITH (pages_per_range = 4);
        ANALYZE log;
        SET enable_seqscan = off
    """)
    return shop


def assert_finds_the_rows_by_brin(db, condition):
    query = f"SELECT id FROM log WHERE {condition} ORDER BY id"
    assert reading(db, query).indexes >= {"log_brin"}
    found = db.execute(query).fetchall()
    db.execute("SET objectid.enable_time_bounds = off")
    assert found == db.execute(query).fetchall() != []


@pytest.mark.parametrize(
    "condition",
    [
        f"{T} >= {TIME}",
        f"date_trunc('quarter', {T}) = '2025-04-01'",
        f"{T}::date IN ('2025-03-10', '2025-08-10')",
        f"{T}::date = '2025-03-10' OR customer = 7",
        f"{T} IN ({TIME}, {TIME} + '9 days') AND id <> (SELECT objectid_min('2025-01-01'))",
        f"{T}::date IN ('2025-03-10', '2025-08-10') AND id IS NOT NULL",
        f"id::text = {TEXT}",
    ],
)
def test_no_bound_is_computed_for_each_row(log, condition):
    log.execute("SET track_functions = 'all'")
    assert count(log, f"SELECT FROM log WHERE {condition}") > 0
    assert 0 < log.execute(CALLS).fetchone()[0] <= 32
    assert_finds_the_rows_by_brin(log, condition)


@pytest.mark.parametrize(
    "condition",
    [
        f"{T} >= '2025-12-20' OR id >= objectid_min('2025-12-10')",
        f"{T} = '2025-03-10' OR id <= objectid_min('2025-03-10 03:00')",
        f"{T} IN ('2025-03-10', '2025-03-12') AND id >= objectid_min('2025-03-11')",
        f"{T} IN ('2025-03-10', '2025-03-12') AND id <> objectid_min('2025-03-11')",
        "id::text = current_setting('my.id') OR id = objectid_try_parse(current_setting('my.id'))",
    ],
)
def test_a_condition_that_the_bounds_prove_still_holds(log, condition):
    log.execute(f"SELECT set_config('my.id', {TEXT}, true)")
    assert_finds_the_rows_by_brin(log, condition)


def test_a_bound_and_another_condition_prove_a_list_together(shop):
    first, within, last = (f"objectid_min('2025-01-20 00:{minute}')" for minute in (10, 15, 20))
    neither = f"id NOT IN ({first}, {last})"
    shop.execute(f"""
        CREATE TABLE log AS
        SELECT objectid_min(timestamptz '2025-01-01' + n * interval '1 minute') AS id, n
        FROM generate_series(0, 99999) n;
        CREATE INDEX log_brin ON log USING brin (id) WITH (pages_per_range = 4);
        CREATE INDEX ON log USING brin (n) WITH (pages_per_range = 4);
        CREATE INDEX ON log (n) WHERE {neither};
        ANALYZE log;
        SET enable_seqscan = off
    """)
    condition = f"({T} >= '2025-01-20 00:12' AND id < {within}) OR {neither} OR n = -1"
    assert "(id >= " in str(plan(shop, f"SELECT id FROM log WHERE {condition}"))
    assert_finds_the_rows_by_brin(shop, condition)
