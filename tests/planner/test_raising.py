"""A step that raises an error as written still raises it, whichever rows the comparison wants."""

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
    (f"{T} + {{}}", "interval '300000 years'", "'2030-01-01'"),
    (f"{T} + {{}}", "interval '300000 years -109000000 days'", "'2030-01-01'"),
    (f"{T} - {{}}", "interval '7000 years'", "'2030-01-01'"),
    (f"{T}::date + {{}}", "2147483647", "'2030-01-01'"),
    (f"{T}::date - {{}}", "date 'infinity'", "5"),
    (f"({{}} - {T}::date) * 86400", "date '2200-01-01'", "5"),
    (f"({EPOCH} * {{}})::int", "1000", "5"),
    (f"{EPOCH}::bigint * {{}}", "9000000000", "5"),
    (f"({EPOCH} * {{}})::numeric(12, 2)", "100", "5"),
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
    ],
}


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


def test_an_epoch_that_is_cast_to_integer_keeps_the_key_until_a_row_overflows(shop):
    query = f"SELECT * FROM orders WHERE {EPOCH}::int BETWEEN 1741564800 AND 1741568400"
    assert_reads_only(shop, query, 3)
    shop.execute("INSERT INTO orders VALUES (objectid_min('2038-01-19 03:14:08 UTC'))")
    assert outcomes(shop, query) == ("22003", "22003")


@pytest.mark.parametrize("seed", seeds(1))
def test_generated_overflows(shop, seed):
    rng, raised = random.Random(seed), 0
    shop.execute("CREATE TABLE few (id objectid PRIMARY KEY)")
    for _ in range(400):
        chain, sql_type = rng.choice([("extract(epoch FROM {})", "number"), random_steps(rng)])
        if sql_type not in RISKS:
            continue
        chain = rng.choice(RISKS[sql_type]).format(chain.replace(ZONE, "'Asia/Tokyo'"))
        seconds = rng.sample(
            [0, 9, 30_000, 10**9 - 1, 10**9, 2**30, 2**31 - 1, 2**31, 2**32 - 1], 2
        )
        shop.execute("DELETE FROM few")
        shop.execute(
            "INSERT INTO few SELECT objectid_min(to_timestamp(unnest(%s::int8[])))", [seconds]
        )
        value = rng.choice(["0", "20", "999999999"]) if sql_type == "number" else "'2000-01-01'"
        query = f"SELECT FROM few WHERE {chain.format(T)} {rng.choice('<=>')} {value}"
        ours, written = outcomes(shop, query)
        assert ours == written, (query, seconds)
        raised += isinstance(written, str)
    assert 50 < raised < 300
