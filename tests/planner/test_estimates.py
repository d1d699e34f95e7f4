"""Row estimates, against the truth and against PostgreSQL's stock estimators."""

import random
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest

from tests.support.orders import create_months
from tests.support.plans import nodes, plan

ROWS = 175_200
WINDOWS = {"hour": timedelta(hours=1), "day": timedelta(1), "week": timedelta(7)}
WINDOWS["month"] = timedelta(30)
# How to say "from {}" and "before {}".
FORMS = {
    "time": ("objectid_timestamp(id) >= {}", "objectid_timestamp(id) < {}"),
    "ids": ("id >= objectid_min({})", "id < objectid_min({})"),
}
COLUMN = ("created_at >= {}", "created_at < {}")
STOCK = {"<": "scalarltsel", "<=": "scalarlesel", ">": "scalargtsel", ">=": "scalargesel"}


@pytest.fixture(scope="module")
def year(connect, new_database):
    """`events` fills 2025, at a rate that triples from January to December."""
    with connect(new_database()) as db:
        db.execute(f"""
            CREATE EXTENSION objectid;
            CREATE TABLE events (id objectid, created_at timestamptz, kind int, filler bool);
            -- One column's target makes ANALYZE read every row, so it is deterministic, while
            -- the others keep their usual histograms.
            ALTER TABLE events ALTER filler SET STATISTICS {ROWS // 300};
            INSERT INTO events SELECT objectid_from_parts(time, 'abcde', n), time, n % 20
            FROM generate_series(0, {ROWS - 1}) n,
                 to_timestamp(1735689600 + floor(31536000 * (sqrt(1 + 8 * n::float8 / {ROWS}) - 1)
                                                 / 2)) time;
            ALTER TABLE events ADD PRIMARY KEY (id);
            CREATE INDEX ON events (created_at);
            CREATE TABLE kinds AS SELECT generate_series(0, 19) AS kind;
            CREATE TABLE sample AS SELECT * FROM events WHERE kind < 2;
            CREATE TABLE unanalyzed AS TABLE sample;
            CREATE TABLE growing AS TABLE sample;
            CREATE INDEX ON growing (id);
            CREATE INDEX ON growing (created_at);
            CREATE TABLE sparse AS SELECT CASE kind WHEN 0 THEN id END AS id,
                CASE kind WHEN 0 THEN created_at END AS created_at FROM events WHERE kind < 3;
            CREATE TABLE skewed AS SELECT id, created_at FROM sample
                UNION ALL SELECT objectid_min(time), time FROM generate_series(1, 5000),
                    (VALUES (timestamptz '2025-06-10 12:00')) v (time)
                UNION ALL SELECT objectid_max(time), time FROM generate_series(
                    timestamptz '2025-09-01', '2025-09-01 01:00', '1 second') time;
            ANALYZE events, kinds, sample, growing, sparse, skewed;
            INSERT INTO growing SELECT objectid_min(time), time
            FROM generate_series(timestamptz '2026-01-01', '2026-01-03', '20 minutes') time
        """)
        create_months(db, "monthly", "events")
        yield db


@contextmanager
def stock_estimators(db):
    with db.transaction(force_rollback=True):
        for operator, estimator in STOCK.items():
            db.execute(f"ALTER OPERATOR {operator} (objectid, objectid) SET (RESTRICT={estimator})")
        yield


def between(form, start, end):
    return f"({form[0].format(start)} AND {form[1].format(end)})"


def estimate(db, query):
    return plan(db, query)["Plan Rows"]


def truth(db, query):
    return db.execute(f"SELECT count(*) FROM ({query}) q").fetchone()[0]


def ratios(db, source, form, length):
    """Estimated over true rows, for windows all over the year."""
    rng = random.Random(0)
    found = []
    for _ in range(20):
        start = datetime(2025, 1, 1) + (timedelta(365) - length) * rng.random()
        ends = f"'{start}'", f"'{start + length}'"
        rows = truth(db, f"SELECT FROM events WHERE {between(COLUMN, *ends)}")
        found.append(estimate(db, f"SELECT FROM {source} WHERE {between(form, *ends)}") / rows)
    return found


@pytest.mark.parametrize("window", WINDOWS)
def test_windows_are_within_a_factor_of_two(year, window):
    length = WINDOWS[window]
    sources = ["events", "monthly", "events JOIN kinds USING (kind)"]
    sources.append("monthly JOIN kinds USING (kind)")
    ours = [r for s in sources for form in FORMS.values() for r in ratios(year, s, form, length)]
    assert min(ours) >= 0.5 and max(ours) <= 2


SHAPES = [
    "SELECT FROM events WHERE {day}",
    "SELECT FROM events WHERE {since_june}",
    "SELECT FROM events WHERE {before_march}",
    "SELECT FROM events WHERE {day} AND kind < 10",
    "SELECT FROM events WHERE {day} AND {since_june}",
    "SELECT FROM events WHERE {day} AND {day}",
    "SELECT FROM events WHERE {day} AND {week}",
    "SELECT FROM events WHERE {day} OR {week}",
    "SELECT FROM events WHERE {before_march} OR {since_june}",
    "SELECT FROM events WHERE ({day} AND kind = 1) OR ({week} AND kind = 2)",
    "SELECT FROM events WHERE {since_june} AND ({day} OR {week})",
    "SELECT FROM events WHERE NOT {week}",
    "SELECT FROM events WHERE NOT ({day} OR {week})",
    "SELECT FROM events WHERE {week} IS TRUE",
    "SELECT FROM events WHERE {week} IS NOT TRUE",
    "SELECT FROM monthly WHERE {day} OR {week}",
    "WITH c AS (TABLE events) SELECT FROM c WHERE {week}",
    "WITH c AS MATERIALIZED (TABLE sample) SELECT FROM c WHERE {week}",
    "WITH c AS MATERIALIZED (SELECT FROM events WHERE {week}) TABLE c",
    "SELECT FROM (TABLE sample OFFSET 0) s WHERE {week}",
    "SELECT FROM (SELECT DISTINCT id, created_at FROM sample) s WHERE {week}",
    "SELECT FROM sample GROUP BY id, created_at HAVING {week}",
    "SELECT FROM (SELECT max(id) AS id, max(created_at) AS created_at FROM sample GROUP BY id) s"
    " WHERE {week}",
    "SELECT FROM (TABLE events UNION ALL TABLE monthly) u WHERE {week}",
    "SELECT FROM (TABLE sample UNION TABLE growing) u WHERE {week}",
    "SELECT FROM kinds WHERE kind IN (SELECT kind FROM events WHERE {day})",
    "SELECT FROM kinds k LEFT JOIN events e ON e.kind = k.kind AND {week}",
    "SELECT FROM sample e LEFT JOIN kinds k ON e.kind = k.kind AND {week}",
    "SELECT FROM sample e JOIN generate_series(1, 20) g ON {week} OR g = e.kind + 100",
    "SELECT FROM sample e FULL JOIN kinds k ON e.kind = k.kind AND {week}",
    "SELECT FROM kinds LEFT JOIN sample USING (kind) WHERE {week} OR id IS NULL",
    "SELECT FROM events e JOIN kinds k ON e.kind = k.kind"
    " WHERE ({day} AND k.kind = 1) OR ({week} AND k.kind = 2)",
    "SELECT FROM events WHERE {unknown_week}",
    "SELECT FROM events WHERE {half_known_week}",
    "SELECT FROM unanalyzed WHERE {week}",
    "SELECT FROM unanalyzed WHERE {since_june}",
    "SELECT FROM sparse WHERE {week}",
    "SELECT FROM sparse WHERE {since_june}",
    "SELECT FROM sparse WHERE NOT {week}",
    "SELECT FROM skewed WHERE {day}",
    "SELECT FROM skewed WHERE {week}",
    "SELECT FROM skewed WHERE {burst}",
    "SELECT FROM growing WHERE {last_hour}",
    "SELECT FROM growing WHERE {last_day}",
]


def phrases(form):
    since, before = form
    start, end = "timestamptz '2025-08-04'", "timestamptz '2025-08-11'"
    return {
        "day": between(form, "'2025-06-10'", "'2025-06-11'"),
        "week": between(form, start, end),
        "unknown_week": between(form, f"(SELECT {start})", f"(SELECT {end})"),
        "half_known_week": between(form, start, f"(SELECT {end})"),
        "burst": between(form, "'2025-09-01 00:10'", "'2025-09-01 00:40'"),
        "since_june": since.format("'2025-06-01'"),
        "before_march": before.format("'2025-03-01'"),
        "last_hour": since.format("'2026-01-02 23:00'"),
        "last_day": between(form, "'2026-01-02'", "'2026-01-03'"),
    }


def error(estimated, rows):
    return max(estimated, rows, 1) / max(min(estimated, rows), 1)


def test_no_shape_is_estimated_much_worse_than_by_the_stock_estimators(year):
    queries = [shape.format(**phrases(form)) for shape in SHAPES for form in FORMS.values()]
    rows = [truth(year, query) for query in queries]

    def errors():
        return [error(estimate(year, query), n) for query, n in zip(queries, rows, strict=True)]

    ours = errors()
    with stock_estimators(year):
        stock = errors()
    compared = zip(queries, ours, stock, strict=True)
    assert [(query, our, their) for query, our, their in compared if our > 1.25 * their] == []


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("condition", ["{since}", "{since} AND {before}"])
def test_a_generic_plan_guesses_as_for_a_timestamptz_column(year, form, condition):
    def guess(form):
        where = condition.format(since=form[0].format("$1"), before=form[1].format("$2"))
        year.execute(f"""
            DEALLOCATE ALL; SET LOCAL plan_cache_mode = force_generic_plan;
            PREPARE q (timestamptz, timestamptz) AS SELECT FROM events WHERE {where}
        """)
        return estimate(year, "EXECUTE q(now(), now())")

    with year.transaction():
        assert guess(form) == guess(COLUMN)


@pytest.mark.parametrize(
    "condition",
    [
        "{}::date = '2025-06-10'",
        "{} <@ tstzrange('2025-06-10', '2025-06-11')",
        "{} BETWEEN date '2025-06-10' AND timestamp '2025-06-10 06:00'",
        "{} = '2025-01-01'",
        "date_trunc('week', {} AT TIME ZONE 'Asia/Tokyo') = '2025-06-09'",
        "extract(epoch FROM {}) >= 1767000000",
        "{} + interval '1 month' < '2025-02-10'",
        "{} IS NOT NULL",
    ],
)
def test_the_other_forms_are_within_a_factor_of_two(year, condition):
    query = f"SELECT FROM events WHERE {condition.format('objectid_timestamp(id)')}"
    assert error(estimate(year, query), truth(year, query)) <= 2


@pytest.mark.parametrize(
    "query",
    [
        "SELECT FROM events GROUP BY objectid_timestamp(id)",
        "SELECT FROM skewed GROUP BY objectid_timestamp(id)",
        "SELECT FROM sample s JOIN events e ON objectid_timestamp(e.id) = s.created_at",
        "SELECT FROM sample JOIN monthly m ON objectid_timestamp(m.id) = sample.created_at",
        "SELECT FROM sample s JOIN events e ON e.id::text = s.id::text",
        "SELECT FROM events WHERE id LIKE '6840%'",
    ],
)
def test_groups_joins_and_prefixes_are_within_a_factor_of_two(year, query):
    assert error(estimate(year, query), truth(year, query)) <= 2


def test_a_pattern_with_more_than_a_prefix_is_not_taken_for_its_prefix(year):
    assert estimate(year, "SELECT FROM events WHERE id LIKE '6%0000abc'") < ROWS / 100


def test_a_lookup_by_key_stays_one_row_when_the_table_is_estimated_anew(year):
    query = """
        SELECT FROM (SELECT id FROM sample LIMIT 3) s JOIN events e USING (id)
        WHERE extract(year FROM objectid_timestamp(e.id)) = 2025
    """
    (lookup,) = (n for n in nodes(plan(year, query)) if n.get("Relation Name") == "events")
    assert lookup["Plan Rows"] == 1


@pytest.mark.parametrize("unit", ["hour", "day", "month"])
def test_an_unknown_value_of_a_step_is_estimated_by_its_window(year, unit):
    value = f"date_trunc('{unit}', timestamptz '2025-08-10 12:00')"
    query = (
        f"SELECT FROM events WHERE date_trunc('{unit}', objectid_timestamp(id)) = (SELECT {value})"
    )
    assert error(estimate(year, query), truth(year, query)) <= 2
