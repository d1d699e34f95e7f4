"""Jobs on stored keys: COPY, sorting, indexing, joining and filtering."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.data import SECONDS_PER_ID, fingerprint, make_keys, make_table
from bench.measure import (
    Connection,
    Result,
    cpu_seconds,
    interleave,
    peak_memory,
    require_equal,
    value,
)

ORDERS = {"shuffled": "hashint8extended(rank, 0)", "in order": "rank"}
SORT = "SELECT id FROM {c}_all ORDER BY id"
JOIN = "SELECT count(*) FROM {c}_some JOIN {c}_all USING (id)"


@dataclass(frozen=True)
class Job:
    """In each statement, {c} is the contender. Only `timed` is measured."""

    name: str
    timed: str
    answer: Callable[[str], str] | None = None
    """A query whose answer all contenders must share; by default, `timed` itself."""
    before: str = "SELECT"
    disabled: Sequence[str] = ()
    plan: str = ""
    """A node that the plan must have."""


def rows_of(query: str) -> Callable[[str], str]:
    return lambda contender: fingerprint(contender, query.format(c=contender))


@dataclass(frozen=True)
class StoredJobs:
    db: Connection
    directory: Path
    rows: int
    rounds: int
    contenders: Sequence[str]
    footprints: dict[str, dict[str, int]]
    """Filled with bytes of storage and memory, by measure and contender."""

    def results(self) -> Iterator[Result]:
        for kind in SECONDS_PER_ID:
            make_keys(self.db, kind, self.rows, self.contenders)
            for order, expression in ORDERS.items():
                for name in self.contenders:
                    make_table(self.db, f"{name}_all", name, expression)
                if (kind, order) == ("spread", "shuffled"):
                    yield from self.run(self.copies(), "")
                yield from self.run(self.sorts(), f", {kind}, {order}")
                if order == "shuffled":
                    yield from self.run(self.searches(), f", {kind}")
                if (kind, order) == ("spread", "shuffled"):
                    self.measure_footprints()

    def copies(self) -> Iterator[Job]:
        file = f"'{self.directory}/{{c}}.copy'"
        fresh = "DROP TABLE IF EXISTS loaded; CREATE UNLOGGED TABLE loaded (LIKE {c}_all)"
        loaded = rows_of("SELECT id FROM loaded")

        def reloaded(contender: str) -> str:
            round_trip = f"COPY {{c}}_all TO {file}; {fresh}; COPY loaded FROM {file}"
            self.db.execute(round_trip.format(c=contender))
            return loaded(contender)

        yield Job("COPY out", "COPY {c}_all TO '/dev/null'", reloaded)
        yield Job("COPY in, bare hex", f"COPY loaded FROM {file}", loaded, fresh)
        wrapped = "COPY (SELECT 'ObjectId(' || id || ')' FROM objectid_all) TO " + file
        self.db.execute(wrapped.format(c="objectid"))
        yield Job("COPY in, ObjectId(H)", f"COPY loaded FROM {file}", loaded, fresh)

    def sorts(self) -> Iterator[Job]:
        yield Job("sort", f"{SORT} OFFSET {self.rows}", rows_of(SORT), plan="Sort")
        build = "CREATE UNIQUE INDEX {c}_index ON {c}_all (id)"
        drop = "DROP INDEX IF EXISTS {c}_index"
        yield Job("index build", build, rows_of(SORT), drop, disabled=["sort"])

    def searches(self) -> Iterator[Job]:
        for name in self.contenders:
            make_table(self.db, f"{name}_some", name, "hashint8extended(rank, 1)", "rank % 3 = 0")
            self.db.execute(f"CREATE INDEX ON {name}_some (id)")
            self.db.execute(
                f"DROP TABLE IF EXISTS {name}_limits; CREATE TABLE {name}_limits AS"
                f" SELECT {name}_key AS id FROM keys WHERE rank = {self.rows // 3}"
            )
        lookup = "SELECT count((SELECT 1 FROM {c}_all WHERE id = probe.id)) FROM {c}_some AS probe"
        yield Job("key lookup", lookup, plan="Index Only Scan")
        yield Job("hash join", JOIN, disabled=["mergejoin", "nestloop"], plan="Hash Join")
        others = ["hashjoin", "nestloop", "sort"]
        yield Job("merge join", JOIN, disabled=others, plan="Merge Join")
        scan = "SELECT count(*) FROM {c}_all WHERE id < (TABLE {c}_limits)"
        yield Job("filter", scan, disabled=["indexscan", "bitmapscan"], plan="Seq Scan")

    def run(self, jobs: Iterator[Job], suffix: str) -> Iterator[Result]:
        for job in jobs:
            for method in job.disabled:
                self.db.execute(f"SET enable_{method} = off")
            answers: dict[str, object] = {}
            runs = {name: partial(self.run_once, job, name, answers) for name in self.contenders}
            seconds = interleave(runs, self.rounds)
            require_equal(job.name, answers)
            self.db.execute("RESET ALL")
            yield Result(job.name + suffix, seconds, "uuid")

    def run_once(self, job: Job, contender: str, answers: dict[str, object]) -> float:
        timed = job.timed.format(c=contender)
        self.db.execute(job.before.format(c=contender))
        if job.plan and job.plan not in str(value(self.db, f"EXPLAIN (FORMAT json) {timed}")):
            raise AssertionError(f"{job.name}: the plan for {contender} has no {job.plan}")
        seconds = cpu_seconds(self.db, timed)
        if contender not in answers:
            answers[contender] = value(self.db, job.answer(contender) if job.answer else timed)
        return seconds

    def measure_footprints(self) -> None:
        for name in self.contenders:
            self.db.execute(
                f"CREATE UNLOGGED TABLE pairs AS SELECT id, id AS parent FROM {name}_all;"
                "CREATE INDEX pairs_index ON pairs (parent, id)"
            )
            for measure, relation in [
                ("table (id)", f"{name}_all"),
                ("index (id)", f"{name}_index"),
                ("table (id, id)", "pairs"),
                ("index (id, id)", "pairs_index"),
            ]:
                size = value(self.db, f"SELECT pg_relation_size('{relation}')")
                self.footprints.setdefault(measure, {})[name] = size
            for measure, statement in [
                ("memory, sort", f"SET enable_indexscan = off; {SORT} OFFSET {self.rows}"),
                ("memory, index build", "CREATE INDEX ON pairs (id)"),
                ("memory, hash join", f"SET enable_mergejoin = off; {JOIN}"),
            ]:
                growth = peak_memory(self.db.info.dsn, statement.format(c=name))
                self.footprints.setdefault(measure, {})[name] = growth
            self.db.execute("DROP TABLE pairs")
