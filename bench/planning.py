"""What planning very long queries costs beside the same on an indexed timestamptz column."""

from collections.abc import Callable, Iterator
from functools import partial

from bench.data import START
from bench.measure import Result, connect, cpu_seconds, interleave, peak_memory

TIMES = {"objectid": "objectid_timestamp(id)", "column": "created_at"}
# Not EXPLAIN, whose printing can take longer than the planning.
PLAN = "BEGIN; SET LOCAL cursor_tuple_fraction = 1; DECLARE c CURSOR FOR {}; ROLLBACK"
SET_UP = f"""
    CREATE TABLE planned AS
    SELECT objectid_generate(created_at) AS id, created_at
    FROM generate_series(1, 100000) AS n, to_timestamp({START} + n * 300) AS created_at;
    ALTER TABLE planned ADD PRIMARY KEY (id), ADD UNIQUE (created_at);
    ANALYZE planned"""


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


JOBS: dict[str, tuple[Callable[[str, int], str], list[int]]] = {
    "ANDed bounds": (anded, [100, 1000]),
    "arms in each of two ORs": (two_ors, [300, 3000]),
    "members of a UNION ALL": (union, [30, 300]),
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
                yield Result(f"{count:,} {job}", interleave(runs, rounds), "column"), memory
        db.execute("DROP TABLE planned")
