"""What queries on an id's time cost beside an indexed timestamptz column."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from bench import queries
from bench.data import START
from bench.measure import Connection, Result, counted, cpu_seconds, interleave, require_equal, value

YEAR = 365 * 86_400
CUSTOMERS = 1000
TIME = "objectid_timestamp(o.id)"
SPELLINGS = {
    "objectid": {"T": TIME, "orders": "by_id", "view": "by_view"},
    "column": {"T": "o.created_at", "orders": "by_column", "view": "by_column"},
}
# A quick query is repeated, for other times, until a round has this much work.
SECONDS_PER_ROUND = 0.02
MOST_REPEATS = 200
# Their differences are small, so quick queries also get many more rounds.
ROUNDS_FACTOR = 6


@dataclass(frozen=True)
class TimeJobs:
    db: Connection
    rows: int
    rounds: int

    def create_tables(self) -> dict[str, dict[str, int]]:
        """Returns their sizes, by measure and contender."""
        self.db.execute(f"""
            CREATE UNLOGGED TABLE by_id AS
            SELECT objectid_generate(to_timestamp({START} + n * {YEAR / self.rows})) AS id,
                   n % {CUSTOMERS} AS customer, n % 97 + 1 AS total
            FROM generate_series(1, {self.rows}) AS n;
            CREATE VIEW by_view AS SELECT *, objectid_timestamp(id) AS created_at FROM by_id;
            CREATE UNLOGGED TABLE by_column AS TABLE by_view;
            ALTER TABLE by_id ADD PRIMARY KEY (id);
            ALTER TABLE by_column ADD PRIMARY KEY (id);
            CREATE INDEX ON by_column (created_at)""")
        footprints = {
            measure: {
                name: value(self.db, f"SELECT {function}('{spelling['orders']}')")
                for name, spelling in SPELLINGS.items()
            }
            for measure, function in [("table", "pg_table_size"), ("indexes", "pg_indexes_size")]
        }
        self.db.execute(f"""
            CREATE INDEX ON by_id (customer, id);
            CREATE INDEX ON by_column (customer, created_at);
            CREATE TABLE unindexed AS SELECT * FROM by_id WHERE total <= 10;
            CREATE TABLE customers (id integer PRIMARY KEY, name text);
            INSERT INTO customers SELECT n, 'c' || n FROM generate_series(0, {CUSTOMERS - 1}) AS n;
            CREATE TABLE marks AS SELECT row_number() OVER () AS n, at FROM (
                SELECT created_at AS at FROM by_column WHERE customer = 7
                ORDER BY md5(created_at::text) LIMIT 100) AS some_times""")
        self.db.execute("VACUUM (FREEZE, ANALYZE) by_id, by_column, unindexed, customers, marks")
        return footprints

    def values(self) -> list[dict[str, object]]:
        """For each repeat, a time that some order has."""
        rng, found = random.Random(0), []
        for _ in range(MOST_REPEATS):
            n = rng.randrange(self.rows // 100, self.rows * 99 // 100)
            epoch = int(START + n * YEAR / self.rows)
            at = datetime.fromtimestamp(epoch, UTC)
            last_hour = datetime.fromtimestamp(START + YEAR - 3600, UTC)
            known = {"at": at, "day": at.date(), "epoch": epoch, "last_hour": last_hour}
            found.append(known | {"id": f"{epoch:08x}{0:016}", "customer": n % CUSTOMERS})
        return found

    def against_a_column(self, jobs: Mapping[str, str]) -> Iterator[Result]:
        for job, query in jobs.items():
            statements = {
                name: [query.format(**spelling, **values) for values in self.values()]
                for name, spelling in SPELLINGS.items()
            }
            yield self.compare(job, statements, "column")

    def without_an_index(self) -> Iterator[Result]:
        for job, condition in queries.UNINDEXED.items():
            where = condition.format(T=TIME, **self.values()[0])
            query = f"SELECT sum(total) FROM unindexed o WHERE {where}"
            statements = {
                name: [f"SET objectid.enable_time_bounds = {setting}; {query}"]
                for name, setting in [("objectid", "on"), ("setting off", "off")]
            }
            yield self.compare(job, statements, "setting off")
        self.db.execute("RESET objectid.enable_time_bounds")

    def compare(self, job: str, statements: Mapping[str, list[str]], baseline: str) -> Result:
        """The result is the time of one statement."""
        require_equal(job, {name: self.answer(each[0]) for name, each in statements.items()})
        once = counted(partial(cpu_seconds, self.db, statements[baseline][0]))
        repeats = min(len(statements[baseline]), 1 + int(SECONDS_PER_ROUND / once))

        def run(each: list[str]) -> float:
            return cpu_seconds(self.db, *each[:repeats]) / repeats

        rounds = self.rounds * (1 if once > 0.5 else ROUNDS_FACTOR)
        runs = {name: partial(run, each) for name, each in statements.items()}
        return Result(job, interleave(runs, rounds), baseline)

    def answer(self, statement: str) -> object:
        cursor = self.db.execute(statement)
        while cursor.nextset():
            pass
        return tuple(row for row in cursor if all(row))
