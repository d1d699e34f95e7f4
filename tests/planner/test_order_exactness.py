"""Generated queries that sort by an id's time give the sequence and the ties of a real column.

Each table has a column `at` that holds the time, and the reference sorts by that with no index.
"""

import random

import pytest

from tests.support.plans import nodes, plan
from tests.support.seeds import seeds

QUERIES_PER_SEED = 250
SOURCES = ["keyed", "composite", "reversed", "ranged", "layered", "hashed", "united", "typed"]
SOURCES += ["led"] * 2
AS_WRITTEN = (
    "SET enable_indexscan = off; SET enable_indexonlyscan = off; SET enable_bitmapscan = off"
)
PARALLEL = """
    SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0;
    SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
    SET min_parallel_index_scan_size = 0
"""
FILTERS = ["true"] * 3 + [
    "t.kind = 1",
    "t.kind = 1",
    "t.kind IN (0, 2)",
    "t.kind = 1 AND t.flag",
    "t.kind = 1 AND t.flag IN (true, false)",
    "t.kind IN (0, 2) AND t.id IN (SELECT id FROM keyed WHERE n % 3 = 0)",
    "<t> >= '2025-01-01 00:00:10'",
    "<t> = '2025-01-01 00:00:20'",
    "<t> BETWEEN '2025-01-01 00:00:05' AND '2025-01-01 00:00:33' AND t.kind = 2",
    "<t> IN ('1960-01-01', '2025-01-01 00:00:10', '2025-01-01 00:00:20', '2025-01-01 00:00:31')",
    "<t> = ANY (ARRAY(SELECT at FROM marks)) AND t.kind = 1",
    "extract(epoch FROM <t>) IN (1735689605, NULL, 1735689620, 1e12)",
    "<t> IS NOT NULL",
    "(<t>, t.id) < ('2025-01-01 00:00:20', '677485948000000000000000')",
]
# Each query's rows are fixed by SQL's rules, in sequence too if it ends in ORDER BY. `{keys}` are
# the sort keys without their directions: rows that tie on them look the same.
SHAPES = [
    *["SELECT {keys} FROM {t} t WHERE {filter} ORDER BY {order} LIMIT {n}"] * 4,
    "SELECT {keys} FROM {t} t WHERE {filter} ORDER BY {order}",
    """SELECT n FROM (SELECT t.n FROM {t} t WHERE {filter}
       ORDER BY {order} FETCH FIRST {n} ROWS WITH TIES) s ORDER BY n""",
    "SELECT DISTINCT ON (<t>) {keys} FROM {t} t WHERE {filter} ORDER BY {order}",
    "SELECT DISTINCT <t> FROM {t} t WHERE {filter} ORDER BY <t> {direction}",
    "SELECT <t>, count(*), sum(t.n) FROM {t} t WHERE {filter} GROUP BY 1 ORDER BY 1 {direction}",
    "SELECT <t>, t.kind, sum(t.n) FROM {t} t WHERE {filter} GROUP BY 1, 2 ORDER BY 1, 2",
    """SELECT <t>, t.kind, sum(t.n) FROM {t} t WHERE {filter} GROUP BY ROLLUP (1, 2)
       ORDER BY grouping(<t>, t.kind), 1, 2""",
    "SELECT min(<t>), max(<t>) FROM {t} t WHERE {filter}",
    "SELECT k, (SELECT max(<t>) FROM {t} t WHERE kind = k) FROM generate_series(0, 3) k ORDER BY k",
    "SELECT t.n, rank() OVER (ORDER BY {order}) FROM {t} t WHERE {filter} ORDER BY 1, 2",
    """SELECT t.n, sum(t.n) OVER (ORDER BY <t> {direction} {frame}) FROM {t} t
       WHERE {filter} ORDER BY 1, 2""",
    """SELECT t.n, count(*) OVER (PARTITION BY t.kind ORDER BY <t> {direction} {frame})
       FROM {t} t WHERE {filter} ORDER BY 1, 2""",
    """SELECT {keys} FROM {t} t {join} JOIN marks m ON m.n = t.n
       WHERE {filter} ORDER BY {order} LIMIT {n}""",
    """SELECT {keys} FROM {t} t {join} JOIN marks m ON m.at = <t>
       WHERE {filter} ORDER BY {order}""",
    """SELECT count(*), sum(t.n * u.n) FROM {t} t {join} JOIN keyed u ON <t> = <u>
       AND t.kind = u.kind WHERE {filter}""",
    """SELECT m.n, s.* FROM marks m LEFT JOIN LATERAL (SELECT {keys} FROM {t} t
       WHERE <t> <= m.at AND {filter} ORDER BY {order} LIMIT 1) s ON true ORDER BY m.n""",
]
FRAMES = [
    "",
    "RANGE BETWEEN '2 s' PRECEDING AND CURRENT ROW",
    "RANGE BETWEEN CURRENT ROW AND '1 s' FOLLOWING EXCLUDE GROUP",
    "GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING",
]


@pytest.fixture(scope="module")
def crowded(connect, new_database):
    """About fifteen ids in each of 40 seconds, in no order of the other columns, and some NULLs."""
    with connect(new_database()) as db:
        db.execute("""
            CREATE EXTENSION objectid;
            SELECT setseed(0);
            CREATE TABLE keyed AS
            SELECT n, id, objectid_timestamp(id) AS at, n % 3 AS kind, n % 5 < 2 AS flag,
                   md5(n::text) COLLATE "C" AS name
            FROM (
                SELECT n, CASE WHEN n % 60 > 0 THEN objectid_from_parts(
                    timestamptz '2025-01-01' + floor(random() * 40) * interval '1 s',
                    substr(sha256(n::text::bytea), 1, 5), n) END AS id
                FROM generate_series(1, 600) n) s;
            CREATE UNIQUE INDEX ON keyed (id);
            CREATE TABLE composite AS TABLE keyed;
            CREATE INDEX ON composite (kind, id, n);
            CREATE INDEX ON composite (kind, flag, id);
            CREATE INDEX ON composite (id, kind) WHERE flag;
            CREATE TABLE reversed AS TABLE keyed;
            CREATE INDEX ON reversed (id DESC NULLS LAST, n);
            CREATE INDEX ON reversed (kind DESC, id);
            CREATE TABLE led AS TABLE keyed;
            CREATE INDEX ON led (n, id);
            CREATE INDEX ON led (name, id);
            CREATE INDEX ON led (id, n);
            CREATE DOMAIN some_id AS objectid;
            CREATE TABLE typed AS SELECT n, id::some_id, at, kind, flag, name FROM keyed;
            CREATE INDEX ON typed (id);
            CREATE VIEW united AS TABLE keyed UNION ALL TABLE typed UNION ALL TABLE composite;

            -- The edges are inside seconds, and the partitions are not made in their order.
            CREATE TABLE ranged (LIKE keyed INCLUDING INDEXES) PARTITION BY RANGE (id);
            CREATE TABLE ranged_2 PARTITION OF ranged
                FOR VALUES FROM ('6774858a8000000000000000') TO ('677485948000000000000000');
            CREATE TABLE ranged_3 PARTITION OF ranged
                FOR VALUES FROM ('677485948000000000000000') TO (MAXVALUE);
            CREATE TABLE ranged_1 PARTITION OF ranged
                FOR VALUES FROM (MINVALUE) TO ('6774858a8000000000000000');
            CREATE INDEX ON ranged (kind, id);
            INSERT INTO ranged SELECT * FROM keyed WHERE id IS NOT NULL;
            CREATE TABLE layered (LIKE keyed) PARTITION BY RANGE (id);
            CREATE TABLE layered_1 PARTITION OF layered
                FOR VALUES FROM (MINVALUE) TO ('677485948000000000000000') PARTITION BY LIST (flag);
            CREATE TABLE layered_yes PARTITION OF layered_1 FOR VALUES IN (true);
            CREATE TABLE layered_no PARTITION OF layered_1 FOR VALUES IN (false);
            CREATE TABLE layered_2 PARTITION OF layered
                FOR VALUES FROM ('677485948000000000000000') TO (MAXVALUE);
            CREATE INDEX ON layered (id);
            INSERT INTO layered TABLE ranged;
            CREATE TABLE hashed (LIKE keyed INCLUDING INDEXES) PARTITION BY HASH (id);
            CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
            CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
            INSERT INTO hashed TABLE keyed;

            CREATE TABLE marks AS
            SELECT n * 97 AS n, timestamptz '2025-01-01' + n * interval '7 s' AS at
            FROM generate_series(-1, 7) n
        """)
        db.execute(
            "VACUUM ANALYZE keyed, composite, reversed, led, typed, ranged, layered, hashed, marks"
        )
        yield db


def random_filter(rng):
    """Half have a limit on an index's first column, often in an end bucket of its histogram.

    The planner then probes the indexes that it is shown.
    """
    n, second = rng.choice([0, 2, 300, 598, 601]), rng.choice([0, 0, 20, 39, 39])
    time, operator = f"'2025-01-01 00:00:{second}'", rng.choice(["<", "<=", ">=", ">"])
    limits = [
        f"(t.n, <t>) {operator} ({n}, {time})",
        f"(t.id, t.n) {operator} (objectid_min({time}), {n})",
        f"(t.name, <t>) {operator} ('{rng.choice(['00', '7', 'ff'])}', {time})",
        f"t.name LIKE '{rng.choice(['0', '00', '7', 'f', 'ff'])}%'",
        f"t.id::text LIKE '{0x67748580 + second:x}%'",
        f"(t.n {operator} {n} OR <t> {operator} {time})",
    ]
    return rng.choice(rng.choice([FILTERS, limits]))


def random_query(rng):
    def direction():
        return rng.choice(["ASC", "DESC"] * 3 + ["ASC NULLS FIRST", "DESC NULLS LAST"])

    first = direction()
    later = rng.sample(["t.id", "t.n", "t.kind"], rng.choice([0, 1, 1, 2]))
    order = [f"<t> {first}", *(f"{key} {rng.choice([first, first, direction()])}" for key in later)]
    shape = rng.choice(SHAPES)
    leading = rng.choice(["t.kind", "t.kind", "t.n", "t.name"])
    if "DISTINCT ON" not in shape and leading not in later and rng.random() < 0.3:
        later, order = [*later, leading], [f"{leading} {rng.choice([first, direction()])}", *order]
    return shape.format(
        t=rng.choice(SOURCES),
        keys=", ".join(["<t>", *later]),
        order=", ".join(order),
        direction=first,
        filter=random_filter(rng),
        frame=rng.choice(FRAMES),
        join=rng.choice(["INNER", "LEFT", "RIGHT", "FULL"]),
        n=rng.choice([1, 7, 40]),
    )


def spelt(query, time):
    return query.replace("<t>", time.format("t")).replace("<u>", time.format("u"))


@pytest.mark.parametrize("seed", seeds(3))
def test_the_order_changes_no_result(crowded, seed):
    rng = random.Random(seed)
    unsorted = 0
    for _ in range(QUERIES_PER_SEED):
        query = random_query(rng)
        crowded.execute(f"RESET ALL; {AS_WRITTEN}")
        expected = crowded.execute(spelt(query, "{}.at")).fetchall()

        shunned = rng.sample(["hashagg", "hashjoin", "nestloop", "incremental_sort", "seqscan"], 2)
        settings = [f"SET enable_{method} = off" for method in ["sort", *shunned]]
        settings += [PARALLEL] * (rng.random() < 0.1)
        crowded.execute("; ".join(["RESET ALL", *settings]))
        ours = spelt(query, "objectid_timestamp({}.id)")
        assert crowded.execute(ours).fetchall() == expected, f"{settings}\n{ours}"
        unsorted += all(node["Node Type"] != "Sort" for node in nodes(plan(crowded, ours)))
    assert unsorted > QUERIES_PER_SEED / 5
