"""sql/portable.sql beside the extension, each in a database of its own."""

from collections.abc import Iterator
from functools import partial

from bench import documents
from bench.data import START
from bench.measure import Connection, Result, cpu_seconds, interleave, require_equal, value
from tools.installation import PROJECT
from tools.server import Server

CONTENDERS = ["objectid", "portable"]
# Shares of --rows, which keep the slower edition's rounds short.
IDS, DOCUMENTS = 5, 100
LOOKUPS = 20_000


def create_databases(server: Server) -> None:
    for name in CONTENDERS:
        server.psql(f"CREATE DATABASE {name}")
    server.psql("CREATE EXTENSION objectid", "objectid")
    server.psql((PROJECT / "sql/portable.sql").read_text(), "portable")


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
        yield self.read(
            f"{LOOKUPS:,} lookups",
            "SELECT count((SELECT true FROM events WHERE id = wanted.id)) FROM wanted",
        )
        yield self.read(
            "1,000 one-hour windows, by bounds",
            f"""SELECT sum((SELECT count(*) FROM events WHERE id >= objectid_min(start)
                            AND id < objectid_min(start + interval '1 hour')))
                FROM generate_series(1, 1000) AS n, to_timestamp({START} + n * 100) AS start""",
        )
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
        require_equal(job, {name: value(db, query) for name, db in self.databases.items()})
        runs = {name: partial(cpu_seconds, db, query) for name, db in self.databases.items()}
        return Result(job, interleave(runs, self.rounds), "portable")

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
