"""Generated queries return the same rows with the bounds as without them."""

import random
import re

import pytest

from tests.planner.conditions import JUMPS, Conditions, interesting_seconds
from tests.planner.steps import MAJOR, ZONE, random_steps
from tests.support.plans import count, plan
from tests.support.seeds import seeds

QUERIES_PER_SEED = 400
SOURCES = ["plain", "parted", "indexed", "by_time", "united", "timed", "typed", "lossy"]
# `t` has the ids and `m` some times. Each query gives pairs of their row numbers.
SHAPES = [
    *["SELECT t.n, 0 FROM {t} t WHERE {alone}"] * 8,
    "SELECT t.n, 0 FROM {t} t WHERE {alone} ORDER BY t.n, objectid_timestamp(t.id) LIMIT 9999",
    "SELECT t.n, m.n FROM {t} t JOIN moments m ON {joined}",
    "SELECT t.n, m.n FROM {t} t LEFT JOIN moments m ON {joined}",
    "SELECT t.n, m.n FROM moments m LEFT JOIN {t} t ON {joined}",
    "SELECT t.n, m.n FROM moments m LEFT JOIN {t} t ON t.n % 9 = m.n WHERE {joined}",
    "SELECT t.n, m.n FROM moments m FULL JOIN {t} t ON t.n % 9 = m.n AND ({joined})",
    """SELECT t.n, m.n FROM moments k LEFT JOIN moments m ON m.n = k.n + 1
       LEFT JOIN {t} t ON t.n % 9 = m.n AND ({joined})""",
    "SELECT t.n, 0 FROM {t} t WHERE NOT EXISTS (SELECT FROM moments m WHERE {joined})",
    "SELECT (SELECT sum(t.n) FROM {t} t WHERE {joined}), m.n FROM moments m",
    "SELECT hashtext(min(t.id)::text), hashtext(max(t.id)::text) FROM {t} t WHERE {alone}",
]
# The reference uses no index: given a `date` and a `timestamp` inside a daylight-saving gap,
# PostgreSQL's btree can keep the weaker of two limits on a `timestamptz`.
AS_WRITTEN = """
    SET objectid.enable_time_bounds = off; SET enable_indexscan = off; SET enable_bitmapscan = off
"""
BOUND = re.compile(r"'Index Cond': .\(*\(id\b")


@pytest.fixture(scope="module")
def ids(connect, new_database):
    with connect(new_database()) as db:
        db.execute("CREATE EXTENSION objectid")
        db.execute("CREATE TABLE plain (n serial, id objectid UNIQUE)")
        db.execute(
            """INSERT INTO plain (id)
               SELECT unnest(ARRAY[objectid_min(to_timestamp(s)), objectid_max(to_timestamp(s))])
               FROM unnest(%s::bigint[]) s UNION ALL SELECT NULL""",
            [interesting_seconds()],
        )
        db.execute("""
            CREATE TABLE indexed AS TABLE plain;
            CREATE INDEX ON indexed (objectid_timestamp(id));
            CREATE INDEX ON indexed (n, id);
            CREATE INDEX ON indexed (n) WHERE objectid_timestamp(id) > '2023-11-05 05:00+00';
            CREATE TABLE parted (LIKE plain INCLUDING INDEXES) PARTITION BY RANGE (id);
            CREATE TABLE early PARTITION OF parted
                FOR VALUES FROM (MINVALUE) TO (objectid_min('2000-01-01'));
            CREATE TABLE middle PARTITION OF parted
                FOR VALUES FROM (objectid_min('2000-01-01')) TO (objectid_max('2023-11-05 05:00'));
            CREATE TABLE late PARTITION OF parted DEFAULT;
            INSERT INTO parted TABLE plain;
            CREATE VIEW united AS
                SELECT * FROM plain WHERE n % 2 = 0 UNION ALL TABLE early UNION ALL TABLE indexed;
            CREATE VIEW timed AS SELECT *, objectid_timestamp(id) AS time FROM indexed
                UNION ALL SELECT *, objectid_timestamp(id) FROM plain WHERE n % 2 = 0
                UNION ALL SELECT *, objectid_timestamp(id) FROM parted;
            CREATE TABLE by_time (LIKE plain) PARTITION BY RANGE (objectid_timestamp(id));
            CREATE TABLE old PARTITION OF by_time FOR VALUES FROM (MINVALUE) TO ('2000-01-01');
            CREATE TABLE new PARTITION OF by_time DEFAULT;
            INSERT INTO by_time TABLE plain;
            CREATE DOMAIN some_id AS objectid;
            CREATE TABLE typed (n int, id some_id UNIQUE);
            INSERT INTO typed TABLE plain;
            CREATE TABLE lossy WITH (fillfactor = 10) AS TABLE plain;
            CREATE INDEX ON lossy USING brin (id, n) WITH (pages_per_range = 2);
            CREATE TABLE moments (n int, a_timestamptz timestamptz, a_timestamp timestamp,
                                  a_date date, a_tstzrange tstzrange, a_text text);
            ANALYZE plain, indexed, parted
        """)
        yield db


def fill_moments(db, rng):
    db.execute("TRUNCATE moments")
    for n in range(4):
        conditions = Conditions(rng, rng.choice(list(JUMPS)))
        literal, text = conditions.literal, conditions.id_literal(conditions.near_an_id())
        values = ", ".join(map(literal, ["timestamptz", "timestamp", "date", "tstzrange"]))
        db.execute(f"INSERT INTO moments VALUES ({n}, {values}, '{text}')")
    db.execute("ANALYZE moments")


def outcome(db, query, arguments, zones, settings):
    """The plan, and a digest of the rows in each zone. A generic plan is made in the first."""
    values, types = (
        f"({', '.join(column)})" for column in zip(*arguments or [("0", "int")], strict=True)
    )
    # The setting does not replan a prepared statement, so each side prepares its own.
    db.execute(f"""
        DEALLOCATE ALL; RESET ALL; {settings}; SET TimeZone = '{zones[0]}';
        PREPARE q {types} AS SELECT count(*), sum(hash_record(q)) FROM ({query}) q (a, b)
    """)
    execute = f"EXECUTE q {values}"
    chosen = str(plan(db, execute))
    digests = []
    for zone in zones:
        db.execute(f"SET TimeZone = '{zone}'")
        digests.append(db.execute(execute).fetchone())
    return chosen, digests


@pytest.mark.parametrize("seed", seeds(4))
def test_the_bounds_change_no_result(ids, seed):
    rng = random.Random(seed)
    fill_moments(ids, rng)
    rewritten = with_rows = 0
    for _ in range(QUERIES_PER_SEED):
        zones = rng.sample(list(JUMPS), 2)
        conditions, shape = Conditions(rng, rng.choice(zones)), rng.choice(SHAPES)
        condition = conditions.condition(columns="{joined}" in shape)
        source = rng.choice(SOURCES)
        if source == "timed":
            condition = condition.replace("objectid_timestamp(t.id)", "t.time")
        query = shape.format(t=source, alone=condition, joined=condition)
        mode = f"SET plan_cache_mode = force_{rng.choice(['generic', 'custom'])}_plan"
        shunned = rng.choice(
            [[], *[["seqscan"]] * 2, ["seqscan", "hashjoin", "mergejoin", "material"]]
        )
        settings = "; ".join([mode, *(f"SET enable_{method} = off" for method in shunned)])
        case = ids, query, conditions.arguments, zones
        written_plan, expected = outcome(*case, f"{mode}; {AS_WRITTEN}")
        our_plan, found = outcome(*case, settings)
        if found != expected and source in ["indexed", "timed", "united"]:
            # The user's own index has the fault named above, also for a list of local times.
            _, expected = outcome(*case, f"{settings}; SET objectid.enable_time_bounds = off")
        assert found == expected, f"{settings}\n{query}\n{conditions.arguments} in {zones}"
        assert not BOUND.search(written_plan)
        rewritten += bool(BOUND.search(our_plan))
        with_rows += expected[0][0] > 0
    assert rewritten > QUERIES_PER_SEED * 0.2
    assert with_rows > QUERIES_PER_SEED / 2


@pytest.mark.parametrize("seed", seeds(1))
@pytest.mark.parametrize("zone", JUMPS)
def test_each_result_of_a_chain_of_steps_finds_all_its_rows(ids, zone, seed):
    rng = random.Random(f"{zone} {seed}")
    chains = ["({})::date", "({})::timestamp", "date_trunc('day', {})", "{} + interval '1 month'"]
    chains += [random_steps(rng)[0].replace(ZONE, f"'{zone}'") for _ in range(12)]
    ids.execute(f"RESET ALL; SET TimeZone = '{zone}'; SET enable_seqscan = off")
    bounded = 0
    for chain in chains:
        subject = chain.format("objectid_timestamp(id)")
        query = f"""
            SELECT FROM (SELECT {subject}, count(*) FROM plain WHERE id IS NOT NULL GROUP BY 1)
                AS results (result, rows)
            WHERE rows <> (SELECT count(*) FROM plain WHERE {subject} = result)
        """
        bounded += "_bound(" in str(plan(ids, query))
        assert count(ids, query) == 0, chain
    assert bounded > len(chains) * 0.7


@pytest.mark.parametrize(
    "zone",
    [
        "EST5EDT,0/0,J365/25",  # Daylight saving time ends as the next year's starts.
        "EST5EDT,0/0,J365/25:30",  # It ends after that.
        "EST5EDT,J365/25,0/0",
        "EST5EDT,J365/160,J1/-160",
        "EST5EDT,J1/0,J1/2",  # It lasts an hour.
    ],
)
@pytest.mark.parametrize(
    "chain",
    ["date_trunc('month', {})", "date_trunc('day', {})", "{} + interval '1 day'", "{}::timestamp"],
)
def test_a_zone_whose_changes_meet_or_cross(db, zone, chain):
    subject = chain.format("objectid_timestamp(id)")
    db.execute(f"""
        CREATE TABLE t AS
        SELECT objectid_min(generate_series('2024-12-22', '2025-01-10', interval '1 hour')) AS id;
        CREATE INDEX ON t (id); SET TimeZone = '{zone}'; SET enable_seqscan = off
    """)
    query = f"""
        SELECT FROM (SELECT {subject}, count(*) FROM t GROUP BY 1) AS results (result, rows)
        WHERE rows <> (SELECT count(*) FROM t WHERE {subject} = result)
    """
    assert count(db, query) == 0


@pytest.mark.parametrize(
    "call",
    ["date_trunc('us', {}, {})", "timezone({1}, {0})"]
    + ["date_add({}, '0', {})", "date_subtract({}, '1 hour', {})"] * (MAJOR >= 16),
)
def test_a_null_zone_makes_the_time_null(ids, call):
    ids.execute("RESET ALL; SET enable_seqscan = off")
    time = call.format("objectid_timestamp(id)", "(SELECT NULL)")
    assert count(ids, f"SELECT FROM plain WHERE {time} > '2000-01-01'") == 0
    assert count(ids, f"SELECT FROM plain WHERE {time} IS NULL") == count(ids, "TABLE plain")


def test_a_volatile_argument_runs_once_for_each_row(ids):
    ids.execute("RESET ALL; CREATE TEMPORARY SEQUENCE calls")
    ids.execute("SELECT FROM plain WHERE objectid_timestamp(id) = to_timestamp(nextval('calls'))")
    assert ids.execute("SELECT currval('calls') = count(*) FROM plain").fetchone() == (True,)


@pytest.mark.parametrize("late", ["timestamptz '2024-01-01'", "(SELECT timestamptz '2024-01-01')"])
@pytest.mark.parametrize(
    "condition",
    [
        "id IS NOT NULL AND ({T} > {late} OR {T} < '1980-01-01')",
        "{T} IS NOT NULL AND ({T} > {late} OR {T} < '1980-01-01')",
        "id IS NOT NULL AND {T} > {late}",
        "id IS NOT NULL AND id::text IN (repeat('0', 24), repeat('f', 24))",
        "(id IS NOT NULL OR id = objectid_min('1975-01-01')) AND {T} > {late}",
        "({T} IS NOT NULL OR {T} = '1975-01-01') AND {T} > {late}",
        "(id IS NOT NULL AND {T} IN ({late}, to_timestamp(2 ^ 31))) OR {T} < '1980-01-01'",
    ],
)
def test_a_null_test_never_loses_the_default_partition(ids, condition, late):
    where = condition.format(T="objectid_timestamp(id)", late=late)
    ids.execute("RESET ALL")
    rows = [
        count(ids, f"SELECT FROM {table} WHERE {where}") for table in ["late", "parted", "plain"]
    ]
    assert 0 < rows[0] <= rows[1] == rows[2]
