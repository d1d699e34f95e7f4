"""What time queries cost beside an indexed timestamptz column."""

import random
from collections.abc import Iterator
from functools import partial

from bench.data import START
from bench.measure import Result, connect, cpu_seconds, interleave, require_equal, value

YEAR = 365 * 86_400
WINDOWS = 200
# These runs are short and their differences small, so they get many more rounds.
ROUNDS_FACTOR = 8


def time_windows(
    dsn: str, rows: int, rounds: int, footprints: dict[str, dict[str, int]]
) -> Iterator[Result]:
    with connect(dsn) as db:
        db.execute(f"""
            CREATE UNLOGGED TABLE by_id AS
            SELECT objectid_generate(to_timestamp({START} + n * {YEAR / rows})) AS id, n
            FROM generate_series(1, {rows}) AS n;
            CREATE UNLOGGED TABLE by_column AS
            SELECT *, objectid_timestamp(id) AS created FROM by_id;
            ALTER TABLE by_id ADD PRIMARY KEY (id);
            ALTER TABLE by_column ADD PRIMARY KEY (id);
            CREATE INDEX ON by_column (created)""")
        db.execute("VACUUM (FREEZE, ANALYZE) by_id, by_column")
        tables = {
            "objectid": ("by_id", "objectid_timestamp(id)"),
            "column": ("by_column", "created"),
        }
        for measure, function in [("table", "pg_table_size"), ("indexes", "pg_indexes_size")]:
            footprints[measure] = {
                name: value(db, f"SELECT {function}('{table}')")
                for name, (table, _) in tables.items()
            }

        starts = random.Random(0).sample(range(START, START + YEAR - 3600), WINDOWS)
        for job, length, target in [("one hour", "1 hour", 1.2), ("ten seconds", "10 s", None)]:
            queries = {
                name: [
                    f"SELECT sum(n) FROM {table} WHERE {time} >= to_timestamp({start})"
                    f" AND {time} < to_timestamp({start}) + interval '{length}'"
                    for start in starts
                ]
                for name, (table, time) in tables.items()
            }
            answers = {name: tuple(value(db, q) for q in each) for name, each in queries.items()}
            require_equal(job, answers)
            runs = {name: partial(cpu_seconds, db, *each) for name, each in queries.items()}
            seconds = interleave(runs, rounds * ROUNDS_FACTOR)
            yield Result(f"{WINDOWS} windows of {job}", seconds, "column", target)
        db.execute("DROP TABLE by_id, by_column")
