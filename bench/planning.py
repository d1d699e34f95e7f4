"""What planning very long queries costs beside the same on an indexed timestamptz column."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from bench.data import START
from bench.measure import Result, connect, cpu_seconds, interleave, peak_memory, value
from bench.times import ROUNDS_FACTOR

TIMES = {"objectid": "objectid_timestamp(id)", "column": "created_at"}
# Not EXPLAIN, whose printing can take longer than the planning.
PLAN = "BEGIN; SET LOCAL cursor_tuple_fraction = 1; DECLARE c CURSOR FOR {}; ROLLBACK"
EDGES = [f"to_timestamp({START + month * 30 * 86_400})" for month in range(13)]
MONTHS = "".join(
    f"""CREATE TABLE months_{name}_{month} PARTITION OF months_{name}
        FOR VALUES FROM ({key}({start})) TO ({key}({end}));"""
    for month, (start, end) in enumerate(pairwise(EDGES))
    for name, key in [("objectid", "objectid_min"), ("column", "")]
)
SET_UP = f"""
    CREATE TABLE planned AS
    SELECT objectid_generate(created_at) AS id, created_at
    FROM generate_series(1, 100000) AS n, to_timestamp({START} + n * 300) AS created_at;
    ALTER TABLE planned ADD PRIMARY KEY (id), ADD UNIQUE (created_at);
    CREATE TABLE months_objectid (LIKE planned, PRIMARY KEY (id)) PARTITION BY RANGE (id);
    CREATE TABLE months_column (LIKE planned, UNIQUE (created_at)) PARTITION BY RANGE (created_at);
    {MONTHS}
    INSERT INTO months_objectid TABLE planned;
    INSERT INTO months_column TABLE planned;
    ANALYZE planned, months_objectid, months_column"""


def anded(time: str, count: int) -> str:
    bounds = (f"{time} >= now() - interval '{n} s'" for n in range(count))
    return f"SELECT * FROM planned WHERE {' AND '.join(bounds)}"


def two_ors(time: str, count: int) -> str:
    def arms(shift: int) -> str:
        starts = (START + n * 600 + shift for n in range(count))
        windows = (f"{time} BETWEEN to_timestamp({s}) AND to_timestamp({s + 300})" for s in starts)
        return " OR ".join(windows)

    return f"SELECT * FROM planned WHERE ({arms(0)}) AND ({arms(7)})"


def union(time: str, count: int) -> str:
    members = " UNION ALL ".join(["TABLE planned"] * count)
    window = f"BETWEEN to_timestamp({START + 9000}) AND to_timestamp({START + 12600})"
    return f"SELECT * FROM ({members}) AS u WHERE {time} {window}"


def months(time: str) -> str:
    return "months_objectid" if time == TIMES["objectid"] else "months_column"


def joined(time: str, count: int) -> str:
    def table(n: int) -> str:
        return f"(SELECT {time} AS at FROM {months(time)}) AS t{n}"

    joins = (f" JOIN {table(n)} ON t{n}.at = t{n - 1}.at" for n in range(1, count))
    return f"SELECT count(*) FROM {table(0)}{''.join(joins)}"


JOBS: dict[str, tuple[Callable[[str, int], str], list[int]]] = {
    "ANDed bounds": (anded, [100, 1000]),
    "arms in each of two ORs": (two_ors, [300, 3000]),
    "members of a UNION ALL": (union, [30, 300]),
    "partitioned tables joined on the time": (joined, [4, 8]),
}


def results(dsn: str, rounds: int) -> Iterator[tuple[Result, dict[str, int]]]:
    """Each job's times, and the bytes that it adds to a new backend."""
    with connect(dsn) as db:
        db.execute(SET_UP)
        for job, (query, counts) in JOBS.items():
            for count in counts:
                plans = {name: PLAN.format(query(time, count)) for name, time in TIMES.items()}
                runs = {name: partial(cpu_seconds, db, plan) for name, plan in plans.items()}
                memory = {name: peak_memory(dsn, plan) for name, plan in plans.items()}
                seconds = interleave(runs, rounds * ROUNDS_FACTOR)
                yield Result(f"{count:,} {job}", seconds, "column"), memory


def operand_calls(dsn: str) -> Iterator[tuple[str, int, int]]:
    """How often a query on the twelve partitions runs a stable function, and a column's does."""
    conditions = ["{} = moment()", "{} >= moment()", "{} IN (moment(), now())"]
    with connect(dsn) as db:
        db.execute(f"""
            CREATE TABLE moment AS SELECT to_timestamp({START + 9000});
            CREATE FUNCTION moment() RETURNS timestamptz STABLE LANGUAGE sql AS 'TABLE moment'""")

        def calls(query: str) -> int:
            scans = "SELECT pg_stat_get_xact_numscans('moment'::regclass)"
            with db.transaction():
                before = value(db, scans)
                db.execute(f"{query} LIMIT 1")
                return int(value(db, scans) - before)

        for condition in conditions:
            queries = (
                f"SELECT FROM {months(t)} WHERE {condition.format(t)}" for t in TIMES.values()
            )
            ours, column = map(calls, queries)
            yield f"`{condition.format('T')}`", ours, column
        db.execute("DROP TABLE planned, months_objectid, months_column")
