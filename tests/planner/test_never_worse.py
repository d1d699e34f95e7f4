"""Generated queries read no more rows with the planner's support than without it.

The tables are large enough for a wrong plan to show, and the planner's costs are the defaults.
"""

import random
from datetime import datetime, timedelta
from itertools import cycle, islice

import psycopg
import pytest

from tests.support.orders import create_months
from tests.support.plans import nodes, plan, rows_read, table_scans
from tests.support.seeds import seeds

QUERIES_PER_SEED = 100
ROWS = 60_000
# The most that starting a scan can be worth. A plan is worse only if it is so whether starts count
# or not, because the planner may fairly trade index probes for a hash join, either way.
ROWS_PER_START = 30
T = "objectid_timestamp(id)"
# Tables of ids, with what their owner has built on them.
ORDERS = ["keyed", "bare", "own_index", "own_partial", "by_id", "by_time", "inherited", "united"]
# Tables with a real column of times.
EVENTS = ["events", "monthly_events"]
PERIODS = ["extract(year FROM {})", "date_trunc('month', {})", "{}::date", "{} AT TIME ZONE 'MSK'"]
SHAPES = [
    *["SELECT count(*) FROM {o} o WHERE {window}"] * 2,
    "SELECT count(*) FROM {o} o WHERE {window} AND o.customer = {customer}",
    "SELECT count(*) FROM {o} o WHERE {unknown} AND o.customer = {customer}",
    "SELECT count(*) FROM by_customer o WHERE {unknown} AND o.customer = {customer}",
    "SELECT * FROM by_customer o WHERE {unknown} AND o.customer = {customer} ORDER BY <o>",
    "SELECT * FROM {o} o WHERE {unknown} ORDER BY o.n DESC LIMIT 10",
    "SELECT max(o.n) FROM {o} o WHERE {unknown}",
    "SELECT count(*) FROM {o} o WHERE ({window}) OR o.customer = {customer}",
    "SELECT * FROM {o} o WHERE {window} ORDER BY <o> DESC LIMIT 20",
    "SELECT * FROM {o} o WHERE o.customer = {customer} ORDER BY <o> DESC LIMIT 5",
    "SELECT * FROM own_index o WHERE <o> = {instant} ORDER BY o.customer LIMIT 1",
    "SELECT max(<o>) FROM {o} o WHERE {window}",
    "SELECT count(*) FROM {o} o JOIN {e} e ON {near_e} WHERE o.n = {n}",
    "SELECT count(*) FROM {o} o JOIN {e} e ON {near_e} WHERE o.customer = {customer} AND {window}",
    "SELECT count(*) FROM {o} o JOIN {e} e ON {near_o} WHERE e.n = {n}",
    "SELECT count(*) FROM {o} o JOIN {e} e ON e.at = <o> WHERE {window}",
    "SELECT count(*) FROM {o} o JOIN {e} e ON e.at = <o> WHERE e.at = {instant}",
    "SELECT count(*) FROM {o} o JOIN {e} e ON e.at = <o> WHERE <o> = {instant}",
    "SELECT count(*) FROM {o} o LEFT JOIN {e} e ON e.n = o.n WHERE {window}",
    "SELECT count(*) FROM {o} o JOIN {p} p ON <o> = <p> WHERE <o> = {instant}",
    "SELECT count(*) FROM {o} o JOIN {p} p ON <o> = <p> WHERE {window}",
    "SELECT count(*) FROM {o} o JOIN {p} p ON {near_p} WHERE o.n = {n}",
    """SELECT count(*) FROM {o} o JOIN (SELECT at FROM {e} LIMIT 20) e ON {same_period}
       WHERE o.customer % 500 = 0""",
    """SELECT count(*) FROM {o} o WHERE o.n = {n} AND EXISTS (SELECT FROM {e} e WHERE {near_e})""",
]
# Steps with `{}` for an argument, with its type and values. Windows are narrow or wide.
ARGUMENTS = [
    ("date_bin({}, <t>, '2025-01-01')", "interval", ["1 hour", "1 day", "90 days"]),
    ("date_bin('30 days', <t>, {})", "timestamptz", ["2025-01-01"]),
    ("date_trunc({}, <t>)", "text", ["hour", "day", "quarter", "year"]),
    ("(<t> AT TIME ZONE {})::date", "text", ["Asia/Tokyo", "MSK"]),
    ("date_trunc('hour', <t>, {})", "text", ["Europe/Paris", "MSK"]),
    ("extract(epoch FROM date_trunc('hour', <t> AT TIME ZONE {}))::int", "text", ["UTC", "MSK"]),
    ("round(extract(epoch FROM <t>), {})", "int", ["-3", "-7"]),
    ("<t> + {}", "interval", ["1 day", "1 month"]),
    ("extract(epoch FROM {} - <t>)::int / 3600", "timestamptz", ["2026-01-01"]),
]
# `m` is a few rows with a time, a customer and the argument.
ARGUMENT_SHAPES = [
    "SELECT count(*) FROM {o} o WHERE {alone}",
    "SELECT count(*) FROM {o} o WHERE {alone} AND o.customer = {customer}",
    "SELECT count(*) FROM by_customer o WHERE {alone} AND o.customer = {customer}",
    "SELECT o.n FROM {o} o WHERE {alone} ORDER BY o.n DESC LIMIT 10",
    "SELECT count(*) FROM (SELECT o.n FROM {o} o WHERE {alone} LIMIT 100) page",
    "SELECT count(*) FROM m JOIN {o} o ON {joined}",
    "SELECT count(o.n) FROM m LEFT JOIN {o} o ON {joined}",
    "SELECT count(o.n) FROM m LEFT JOIN {o} o ON {joined} AND o.n % 500 = 0",
    "SELECT count(*) FROM m JOIN {o} o ON {joined} AND o.customer + 1 = m.customer",
    "SELECT count(*) FROM m JOIN by_customer o ON {joined} AND o.customer = m.customer",
    "SELECT count(*) FROM m WHERE EXISTS (SELECT FROM {o} o WHERE {joined})",
]


@pytest.fixture(scope="module")
def year(connect, new_database):
    with connect(new_database(), statement_timeout="20s") as db:
        db.execute(f"""
            CREATE EXTENSION objectid;
            CREATE TABLE events AS
            SELECT n AS id, n, timestamptz '2025-01-01' + n / 3 * interval '25 minutes' AS at
            FROM generate_series(0, {ROWS - 1}) n;
            CREATE TABLE bare AS
            SELECT objectid_from_parts(at, 'abcde', n) AS id, n, n * 7919 % 1000 AS customer
            FROM events;
            CREATE TABLE keyed AS TABLE bare;
            CREATE TABLE own_index AS TABLE bare;
            CREATE TABLE own_partial AS TABLE bare;
            CREATE TABLE shuffled AS TABLE bare ORDER BY hashint4(n);
            CREATE TABLE inherited (LIKE bare);
            CREATE VIEW united AS TABLE keyed UNION ALL TABLE own_index
        """)
        create_months(db, "monthly_events", "events", key="at", bound="")
        create_months(db, "by_id", "bare")
        create_months(db, "by_customer", "bare")
        create_months(db, "by_time", "bare", key=T, bound="")
        for month in range(1, 13):
            start = f"'2025-{month}-01'"
            end = f"'{2025 + month // 12}-{month % 12 + 1}-01'"
            db.execute(f"""
                CREATE TABLE child_{month} (CHECK ({T} >= {start} AND {T} < {end}))
                    INHERITS (inherited);
                INSERT INTO child_{month} TABLE by_id_{month};
                CREATE INDEX ON child_{month} (n)
            """)
        indexes = {
            "events": ["(at)", "(n)"],
            "monthly_events": ["(at)", "(n)"],
            "bare": ["(n)"],
            "shuffled": ["(id)", "(customer)"],
            "keyed": ["(id)", "(n)", "(customer, id)"],
            "own_index": ["(id)", "(n)", f"({T}, customer)", f"(customer, {T})"],
            "own_partial": [
                "(n)",
                f"(customer) WHERE {T} IS NOT NULL",
                f"({T}) WHERE {T} > '2025-06-01'",
            ],
            "by_id": ["(n)"],
            "by_customer": ["(customer)"],
            "by_time": ["(n)"],
        }
        for table, definitions in indexes.items():
            for definition in definitions:
                db.execute(f"CREATE INDEX ON {table} {definition}")
        # This target makes ANALYZE read every row, so that the plans are the same in each run.
        db.execute(f"SET default_statistics_target = {ROWS // 300}")
        db.execute("VACUUM ANALYZE")
        yield db


def random_query(rng, shape):
    def instant():
        return f"timestamptz '2025-01-01 UTC' + {rng.randrange(ROWS // 3)} * interval '25 minutes'"

    def constant():
        return f"'2025-{rng.randint(1, 11)}-{rng.randint(1, 28)} UTC'"

    def near(subject, centre):
        after = rng.choice([f"{subject} >= {centre}", f"{centre} <= {subject}"])
        end = f"{centre} + interval '2 hours'"
        return rng.choice(
            [f"{subject} BETWEEN {centre} AND {end}", f"{after} AND {end} > {subject}"]
        )

    start, length = constant(), rng.choice(["1 hour", "1 day", "7 days"])
    window = rng.choice([
        f"<o> >= {start} AND <o> < timestamptz {start} + interval '{length}'",
        f"<o> BETWEEN {start} AND {start[:-5]} 12:00 UTC'",
        f"<o> <@ tstzrange({start}, timestamptz {start} + interval '{length}')",
        f"<o> >= '2025-12-{rng.randint(1, 13)} UTC'",
        f"<o> IN ({constant()}, {start})",
        f"<o> IN ({', '.join(instant() for _ in range(40))})",
        f"<o>::date = {start}",
        f"date_trunc('day', <o> AT TIME ZONE 'Asia/Tokyo') = {start}",
    ])  # fmt: skip
    # Far wider than the planner guesses.
    unknown = rng.choice([
        f"<o> = ANY (ARRAY(VALUES ({'), ('.join(instant() for _ in range(40))})))",
        f"<o>::date BETWEEN (SELECT date '2025-01-01') AND (SELECT date {start})",
        f"<o> <@ (SELECT tstzrange({start}, NULL))",
    ])  # fmt: skip
    # An instant always has rows: without any, a join is cheap by luck if it starts on that side.
    known_instant = datetime(2025, 1, 1) + rng.randrange(ROWS // 3) * timedelta(minutes=25)
    period = rng.choice(PERIODS)
    query = shape.format(
        o=rng.choice(ORDERS),
        p=rng.choice(ORDERS),
        e=rng.choice(EVENTS),
        window=window,
        unknown=unknown,
        same_period=f"{period.format('<o>')} = {period.format('e.at')}",
        instant=rng.choice([instant(), f"'{known_instant} UTC'"]),
        customer=rng.randrange(1000),
        n=rng.randrange(ROWS),
        near_e=near("e.at", "<o>"),
        near_o=near("<o>", "e.at"),
        near_p=near("<p>", "<o>"),
    )
    return query.replace("<o>", "objectid_timestamp(o.id)").replace(
        "<p>", "objectid_timestamp(p.id)"
    )


def effort(db, query, setting):
    """Rows fetched, replayed from a cache or joined in vain; without and with the scans started."""
    db.execute(f"SET objectid.enable_time_bounds = {setting}")
    try:
        steps = list(nodes(plan(db, query, ", ANALYZE, TIMING OFF")))
    except psycopg.errors.QueryCanceled:
        return float("inf"), float("inf")
    in_vain = (step.get("Rows Removed by Join Filter", 0) * step["Actual Loops"] for step in steps)
    starts = sum(scan["Actual Loops"] for scan in table_scans(steps))
    cached = (step.get("Cache Hits", 0) * step["Actual Rows"] for step in steps)
    bitmaps = (step for step in steps if step["Node Type"] == "Bitmap Index Scan")
    # An entry of an index takes about a tenth of a row's time.
    entries = sum(step["Actual Rows"] * step["Actual Loops"] for step in bitmaps) / 10
    replayed = (
        step["Actual Rows"] * step["Actual Loops"]
        for step in steps
        if step["Node Type"] == "Nested Loop" and step["Plans"][-1]["Node Type"] == "Materialize"
    )
    rows = rows_read(steps) + sum(in_vain) + sum(cached) + sum(replayed) + entries
    return rows, rows + starts * ROWS_PER_START


def is_worse(on, off):
    """Among plans that read a few hundred rows, the planner may prefer either."""
    return all(ours > 1.5 * theirs + 500 for ours, theirs in zip(on, off, strict=True))


@pytest.mark.parametrize("seed", seeds(3))
def test_no_plan_reads_materially_more(year, seed):
    rng = random.Random(seed)
    queries = [random_query(rng, shape) for shape in islice(cycle(SHAPES), QUERIES_PER_SEED)]
    found = [(query, effort(year, query, "off"), effort(year, query, "on")) for query in queries]
    worse = [f"{on} for {off}: {query}" for query, off, on in found if is_worse(on, off)]
    assert not worse, "\n".join(worse)
    # Support that did nothing would pass too. Over a quarter gain this much, give or take chance.
    assert sum(on[1] < off[1] / 10 for _, off, on in found) > QUERIES_PER_SEED / 8


def query_with_argument(db, rng, shape):
    """Sets up `m` and the setting `app.argument`. `$1` is the argument too, and `$2` a time."""
    step, sql_type, values = rng.choice(ARGUMENTS)
    value = rng.choice(values)
    db.execute(f"""
        DROP TABLE IF EXISTS m; SET app.argument = '{value}';
        CREATE TABLE m AS SELECT at, n % 1000 AS customer, {sql_type} '{value}' AS argument
        FROM events WHERE n % {rng.choice([ROWS // 2, ROWS // 6])} = {rng.randrange(ROWS // 6)};
        ANALYZE m
    """)
    setting = "current_setting('app.argument')"
    given = ["$1", "$1", f"{setting}::{sql_type}", f"(SELECT {setting}::{sql_type})"]
    argument = rng.choice(given + ["m.argument"] * 2 * ("{joined}" in shape))
    instant = f"timestamptz '2025-{rng.randint(1, 11)}-{rng.randint(1, 28)} UTC'"
    time = "m.at" if "{joined}" in shape else rng.choice([instant, "$2"])
    subject = step.format(argument).replace("<t>", "objectid_timestamp(o.id)")
    first, second = (
        step.format(f"{sql_type} '{value}'").replace("<t>", f"({time} + interval '{later}')")
        for later in ["0", rng.choice(["1 day", "100 days"])]
    )
    condition = rng.choice([
        *[f"{subject} = {first}"] * 3,
        f"{subject} IN ({first}, {second})",
        f"{subject} BETWEEN least({first}, {second}) AND greatest({first}, {second})",
        f"{subject} >= {first}",
    ])  # fmt: skip
    table = rng.choice(["keyed", "shuffled", "by_id"])
    query = shape.format(o=table, alone=condition, joined=condition, customer=rng.randrange(1000))
    return f"PREPARE q ({sql_type}, timestamptz) AS {query}", f"EXECUTE q ('{value}', {instant})"


@pytest.mark.parametrize("seed", seeds(1))
def test_nor_does_a_step_whose_argument_the_plan_cannot_know(year, seed):
    rng, worse, better = random.Random(seed), [], 0
    year.execute("SET plan_cache_mode = force_generic_plan")
    for shape in ARGUMENT_SHAPES * 5:
        prepare, execute = query_with_argument(year, rng, shape)
        efforts, results = [], []
        for setting in ["off", "on"]:
            year.execute(f"DEALLOCATE ALL; {prepare}")
            efforts.append(effort(year, execute, setting))
            results.append(year.execute(execute).fetchall())
        off, on = efforts
        assert results[0] == results[1], (prepare, execute)
        worse += [f"{on} for {off}: {prepare}; {execute}"] * is_worse(on, off)
        better += on[1] < off[1] / 10
    assert not worse, "\n".join(worse)
    assert better > 3
