"""A step raises no error that the written query would not, and still reports a wrong argument."""

import random

import psycopg
import pytest

from tests.planner.steps import ZONE, random_steps
from tests.support.plans import assert_reads_only, count
from tests.support.seeds import seeds

T = "objectid_timestamp(id)"
EPOCH = f"extract(epoch FROM {T})"
# A step with `{}` for an argument, that argument, and a value to compare the result with.
MISTAKES = [
    (f"{T} AT TIME ZONE {{}}", "text 'Nowhere'", "'2030-01-01'"),
    (f"{T} AT TIME ZONE {{}}", "interval '1 day'", "'2030-01-01'"),
    (f"date_trunc({{}}, {T})", "text 'fortnight'", "'2030-01-01'"),
    (f"date_trunc({{}}, {T})", "text 'mm'", "'2030-01-01'"),
    (f"date_bin({{}}, {T}, '2000-01-01')", "interval '1 month'", "'2030-01-01'"),
    (f"date_bin({{}}, {T}, '2000-01-01')", "interval '0'", "'2030-01-01'"),
    (f"date_bin({{}}, {T}, '2000-01-01')", "interval '2000000000 days'", "'2030-01-01'"),
    (f"date_bin('1 day', {T}, {{}})", "timestamptz 'infinity'", "'2030-01-01'"),
    (f"{T}::date - {{}}", "date 'infinity'", "5"),
    (f"{EPOCH}::float8 * {{}}", "float8 '1e300'", "5"),
    (f"{EPOCH} / {{}}", "0", "5"),
]
# Each may overflow for the earliest or the latest ids, for all, or for none.
RISKS = {
    "timestamptz": ["({}) + interval '292200 years'", "({}) - interval '6700 years'"],
    "date": ["({}) + 2145460000", "({}) - 2450000 + interval '0'"],
    "number": [
        "({})::int",
        "({} * 2)::int",
        "({})::smallint",
        "({})::numeric(9)",
        "({} * 4e9)::bigint",
        # These do not, but outgrow what a bound computes with.
        "({} * 1e40)",
        "({} * -1e40 / 1e40)",
    ],
}
# Each raises an error for the empty setting `app.value`.
BAD_ARGUMENTS = [
    f"{T} + current_setting('app.value')::interval > now()",
    f"date_bin(current_setting('app.value')::interval, {T}, '2025-01-01') = '2025-03-10'",
    f"current_setting('app.value')::timestamptz - {T} < interval '1 day'",
    f"({T} AT TIME ZONE current_setting('app.value'))::date = '2025-03-10'",
    f"({T} AT TIME ZONE current_setting('app.missing'))::date = '2025-03-10'",
    f"date_trunc(current_setting('app.value'), {T}) = '2025-03-10'",
    f"(now() AT TIME ZONE current_setting('app.value')) - {T}::timestamp < interval '1 day'",
    f"({T}, id) < ('2025-03-10', current_setting('app.value')::objectid)",
]
GUARDS = [
    "current_setting('app.value') = '' OR {}",
    "current_setting('app.value') <> '' AND {}",
    "(current_setting('app.value') <> '' AND {}) OR id = objectid_min('2025-01-01')",
]


def outcome(db, query):
    try:
        with db.transaction():
            return count(db, query)
    except psycopg.Error as error:
        return error.sqlstate


def outcomes(db, query):
    """With the bounds, and as written."""
    db.execute("SET objectid.enable_time_bounds = on; SET enable_seqscan = off")
    ours = outcome(db, query)
    db.execute("SET objectid.enable_time_bounds = off")
    return ours, outcome(db, query)


@pytest.mark.parametrize(("step", "argument", "value"), MISTAKES)
def test_a_mistake_in_a_step_is_still_reported(shop, step, argument, value):
    for given in [argument, f"(SELECT {argument})"]:
        for operator in ["<", "=", ">"]:
            query = f"SELECT FROM monthly WHERE {step.format(given)} {operator} {value}"
            ours, written = outcomes(shop, query)
            assert ours == written and isinstance(written, str), query


def test_an_offset_that_the_server_wraps(shop):
    query = f"SELECT FROM orders WHERE ({T} AT TIME ZONE interval '1193047 h')::date = '2025-02-01'"
    assert outcomes(shop, query) == (48, 48)


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize("condition", BAD_ARGUMENTS)
def test_a_guarded_argument_raises_nothing(shop, table, condition):
    shop.execute("SET app.value = ''")
    for guard in GUARDS:
        ours, written = outcomes(shop, f"SELECT FROM {table} WHERE {guard.format(condition)}")
        assert ours == written and isinstance(written, int), guard


def test_a_guard_in_a_join(shop):
    query = f"""
        SELECT FROM (VALUES (''), ('1 day')) v (lifetime) LEFT JOIN orders
        ON lifetime <> '' AND {T} + lifetime::interval < '2025-01-03'
    """
    assert outcomes(shop, query) == (49, 49)


def test_planning_runs_no_function_of_a_steps_argument(shop):
    shop.execute("""
        CREATE FUNCTION zone() RETURNS text STABLE LANGUAGE plpgsql AS 'BEGIN RAISE ''ran''; END'
    """)
    query = f"EXPLAIN SELECT FROM monthly WHERE ({T} AT TIME ZONE zone())::date = '2025-03-10'"
    assert count(shop, query) > 0


def test_a_row_that_would_overflow_is_not_read(shop):
    query = f"SELECT * FROM orders WHERE {EPOCH}::int BETWEEN 1741564800 AND 1741568400"
    shop.execute("INSERT INTO orders VALUES (objectid_min('2038-01-19 03:14:08 UTC'))")
    assert_reads_only(shop, query, 3)
    assert outcomes(shop, query) == (3, "22003")


@pytest.mark.parametrize("seed", seeds(1))
def test_an_overflow_loses_no_other_row(shop, seed):
    rng, skipped = random.Random(seed), 0
    shop.execute("CREATE TABLE few (id objectid PRIMARY KEY)")
    for _ in range(400):
        chain, sql_type = rng.choice([("extract(epoch FROM {})", "number"), random_steps(rng)])
        if sql_type not in RISKS:
            continue
        chain = rng.choice(RISKS[sql_type]).format(chain.replace(ZONE, "'Asia/Tokyo'"))
        seconds = rng.sample(
            [0, 9, 30_000, 10**9 - 1, 10**9, 2**30, 2**31 - 1, 2**31, 2**32 - 1], 2
        )
        shop.execute("DELETE FROM few; SET objectid.enable_time_bounds = on")
        shop.execute("SET enable_seqscan = off")
        shop.execute(
            "INSERT INTO few SELECT objectid_min(to_timestamp(unnest(%s::int8[])))", [seconds]
        )
        numbers = ["0", "20", "999999999", "1e60"]
        value = rng.choice(numbers) if sql_type == "number" else "'2000-01-01'"
        condition = f"{chain} {rng.choice('<=>')} {value}"
        each = [
            outcome(shop, f"SELECT WHERE {condition.format(f'to_timestamp({second})')}")
            for second in seconds
        ]
        errors = [one for one in each if isinstance(one, str)]
        ours = outcome(shop, f"SELECT FROM few WHERE {condition.format(T)}")
        assert ours in [each.count(1), *errors], (condition, seconds)
        skipped += bool(errors) and ours not in errors
    assert skipped > 30
