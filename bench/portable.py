"""sql/portable.sql beside the extension, and in two locales, each in a database of its own."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial

from bench import documents
from bench.data import START
from bench.measure import Connection, Result, connect, cpu_seconds, interleave, require_equal, value
from tools.installation import PROJECT, Installation
from tools.locales import compiled_locales
from tools.server import Server, running_server

CONTENDERS = ["objectid", "portable"]
KEYS = ["objectid", "text"]
# The domain has its database's collation. The first name is the one that ratios are given for.
LOCALES = {"objectid": "en_US.UTF-8", "in C": "C"}
SCRIPT = PROJECT / "sql/portable.sql"
# Shares of --rows, which keep the slower edition's rounds short.
IDS, DOCUMENTS = 5, 100
LOOKUPS = 20_000
NOT_IN = 5_000, 500  # The rows, and the ids in the list.
LOOK_UP = "SELECT count((SELECT true FROM events WHERE id = wanted.id)) FROM wanted"
WINDOWS = f"""SELECT sum((SELECT count(*) FROM events WHERE id >= objectid_min(start)
                          AND id < objectid_min(start + interval '1 hour')))
              FROM generate_series(1, 1000) AS n, to_timestamp({START} + n * 100) AS start"""


def create_databases(server: Server) -> None:
    for name in CONTENDERS:
        server.psql(f"CREATE DATABASE {name}")
    server.psql("CREATE EXTENSION objectid", "objectid")
    server.psql(SCRIPT.read_text(), "portable")


def collation_results(
    installation: Installation, settings: Mapping[str, str], rows: int, rounds: int
) -> Iterator[Result]:
    """On a server of its own, which has glibc's en_US."""
    ids = rows // IDS
    with ExitStack() as stack:
        under = stack.enter_context(compiled_locales("en_US"))
        server = stack.enter_context(running_server(installation, settings, under))
        databases = {}
        for number, (name, locale) in enumerate(LOCALES.items()):
            server.psql(f"CREATE DATABASE d{number} TEMPLATE template0 LOCALE '{locale}'")
            server.psql(
                f"""{SCRIPT.read_text()}
                CREATE TABLE shuffled AS
                SELECT (to_hex({START} + n * 30) || left(md5(n::text), 16))::objectid AS id
                FROM generate_series(1, {ids}) AS n ORDER BY hashint4(n), n;
                CREATE TABLE events (id objectid PRIMARY KEY);
                INSERT INTO events TABLE shuffled ORDER BY id;
                CREATE TABLE wanted AS
                SELECT id FROM generate_series(0, {LOOKUPS // ids}), shuffled LIMIT {LOOKUPS};
                VACUUM (FREEZE, ANALYZE)""",
                f"d{number}",
            )
            databases[name] = stack.enter_context(connect(server.dsn(f"d{number}")))
        for job, query in {
            f"{LOOKUPS:,} lookups": LOOK_UP,
            "1,000 one-hour windows, by bounds": WINDOWS,
            "sort": f"SELECT id FROM shuffled ORDER BY id OFFSET {ids - 1}",
        }.items():
            yield Result(job, timed_reads(databases, job, query, rounds), "in C")


def not_in_results(db: Connection, rounds: int) -> Iterator[Result]:
    """The plain SQL edition beside a text key: NOT IN, and what the ORMs' set-ups send for it."""
    rows, length = NOT_IN
    db.execute(f"""
        CREATE TABLE by_text (id text PRIMARY KEY);
        CREATE TABLE by_objectid (id objectid PRIMARY KEY);
        INSERT INTO by_text SELECT left(md5(n::text), 24) FROM generate_series(1, {rows}) AS n;
        INSERT INTO by_objectid TABLE by_text;
        ANALYZE by_text, by_objectid""")
    listed = ", ".join(f"'{id}'" for (id,) in db.execute(f"TABLE by_text LIMIT {length}"))
    for form in ["id NOT IN ({})", "NOT (id IN ({}))"]:
        job = f"{form.format(f'{length} ids')}, on {rows:,} rows"
        queries = {
            key: f"SELECT count(*) FROM by_{key} WHERE {form.format(listed)}" for key in KEYS
        }
        require_equal(job, {key: value(db, query) for key, query in queries.items()})
        runs = {key: partial(cpu_seconds, db, query) for key, query in queries.items()}
        yield Result(job, interleave(runs, rounds), "text")


def timed_reads(
    databases: Mapping[str, Connection], job: str, query: str, rounds: int
) -> dict[str, list[float]]:
    require_equal(job, {name: value(db, query) for name, db in databases.items()})
    runs = {name: partial(cpu_seconds, db, query) for name, db in databases.items()}
    return interleave(runs, rounds)


class EditionJobs:
    def __init__(self, server: Server, databases: dict[str, Connection], rows: int, rounds: int):
        self.databases, self.rounds = databases, rounds
        self.ids, self.documents = rows // IDS, rows // DOCUMENTS
        self.id_file, self.export = server.directory / "ids", server.directory / "export"

    def results(self) -> Iterator[Result]:
        self.create_tables()
        series = f"generate_series(1, {self.ids})"
        yield self.read("generate", f"SELECT count(objectid_generate()) FROM {series}")
        insert = f"INSERT INTO events SELECT FROM {series}"
        yield self.write("insert by default", "events", insert, "count(*)")
        yield self.write("COPY in", "events", f"COPY events FROM '{self.id_file}'")
        for db in self.databases.values():
            db.execute("VACUUM (FREEZE, ANALYZE) events")
        yield self.read(f"{LOOKUPS:,} lookups", LOOK_UP)
        yield self.read("1,000 one-hour windows, by bounds", WINDOWS)
        times = "SELECT sum(date_part('epoch', objectid_timestamp(id))) FROM events"
        yield self.read("every id's time", times)
        load = f"INSERT INTO orders {documents.LOADS['objectid']}"
        yield self.write(f"load {self.documents:,} documents", "orders", load)

    def create_tables(self) -> None:
        """Both editions get the same ids and documents, through files."""
        extension, portable = self.databases.values()
        extension.execute(f"""
            COPY (SELECT objectid_generate(to_timestamp({START} + n * 30))
                  FROM generate_series(1, {self.ids}) AS n) TO '{self.id_file}'""")
        extension.execute(documents.EXPORT.format(rows=self.documents))
        extension.execute(f"COPY orders_json TO '{self.export}'")
        portable.execute(documents.EXPORT.format(rows=0))
        portable.execute(f"COPY orders_json FROM '{self.export}'")
        for db in self.databases.values():
            db.execute(f"""
                CREATE TABLE events (id objectid PRIMARY KEY DEFAULT objectid_generate());
                COPY events FROM '{self.id_file}';
                CREATE TABLE wanted AS
                SELECT id FROM events, generate_series(0, {LOOKUPS // self.ids}) AS n
                ORDER BY md5(id::text || n) LIMIT {LOOKUPS}""")
            db.execute("VACUUM (FREEZE, ANALYZE) orders_json, wanted")

    def read(self, job: str, query: str) -> Result:
        return Result(job, timed_reads(self.databases, job, query, self.rounds), "portable")

    def write(
        self, job: str, table: str, statement: str, answer: str = "sum(hashtext(written::text))"
    ) -> Result:
        def run(db: Connection) -> float:
            db.execute(f"TRUNCATE {table}")
            return cpu_seconds(db, statement)

        runs = {name: partial(run, db) for name, db in self.databases.items()}
        seconds = interleave(runs, self.rounds)
        query = f"SELECT {answer} FROM {table} AS written"
        require_equal(job, {name: value(db, query) for name, db in self.databases.items()})
        return Result(job, seconds, "portable")

    def footprints(self) -> dict[str, dict[str, int]]:
        return {
            measure: {
                name: value(db, f"SELECT pg_relation_size('{relation}')")
                for name, db in self.databases.items()
            }
            for measure, relation in [("table", "events"), ("primary key", "events_pkey")]
        }
