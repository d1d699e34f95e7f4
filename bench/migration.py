"""sql/migrate.sql against a hand-written query, and against itself at a tenth of the size."""

from collections.abc import Iterator
from functools import partial

from bench import documents
from bench.measure import (
    Connection,
    Result,
    connect,
    cpu_seconds,
    interleave,
    peak_memory,
    require_equal,
    value,
)
from tools.installation import PROJECT
from tools.server import Server

CONTENDERS = ["objectid", "baseline"]
# The share of --rows for the plain SQL edition, whose baseline takes minutes on a million.
WITHOUT_LIBRARY = 20

CANONICAL = """
    CREATE UNLOGGED TABLE canonical AS
    SELECT doc || jsonb_build_object(
        'points', jsonb_build_object('$numberInt', doc->>'points'),
        'placedAt', jsonb_build_object('$date', jsonb_build_object('$numberLong', (
            extract(epoch FROM (doc->'placedAt'->>'$date')::timestamptz) * 1000)::bigint::text))
    ) AS doc FROM orders_json;
    CREATE UNLOGGED TABLE tenth AS
    SELECT doc FROM canonical WHERE (doc->'points'->>'$numberInt')::int % 10 = 0;
    -- Every thousandth document does not fit, from the middle on.
    CREATE TABLE strict (
        LIKE orders INCLUDING ALL, CHECK (points < {rows} / 2 OR points % 1000 <> 0))"""
BY_HAND = """
    INSERT INTO orders
    SELECT (doc->'_id')::objectid, (doc->'customer')::objectid, (doc->'products')::objectid[],
           timestamptz 'epoch'
               + (doc->'placedAt'->'$date'->>'$numberLong')::bigint * interval '1ms',
           (doc->'total'->>'$numberDecimal')::numeric, (doc->'points'->>'$numberInt')::bigint,
           doc->>'note'
    FROM canonical"""
LOAD = "SELECT objectid_migrate.load('orders', '{}')"
CALLS = {
    "load": LOAD,
    "problems, with none": "SELECT objectid_migrate.problems('orders', '{}')",
    "problems, with some": "SELECT objectid_migrate.problems('strict', '{}')",
    "propose": "SELECT objectid_migrate.propose('{}', 'proposed')",
}


def create_database(server: Server, name: str, edition: str, rows: int) -> str:
    server.psql(f"CREATE DATABASE {name}")
    script = (PROJECT / "sql/migrate.sql").read_text()
    tables = f"{documents.EXPORT}; {CANONICAL}; VACUUM (FREEZE, ANALYZE)".format(rows=rows)
    server.psql(f"{edition};\n{script}{tables}", name)
    return server.dsn(name)


def timed(db: Connection, statements: dict[str, str], rounds: int) -> dict[str, list[float]]:
    """Each starts with empty tables. All that load every document must give the same rows."""
    answers: dict[str, object] = {}

    def run(name: str) -> float:
        db.execute("TRUNCATE orders, strict")
        seconds = cpu_seconds(db, statements[name])
        rows = value(db, "SELECT sum(hashtextextended(orders::text, 0)) FROM orders")
        if rows is not None and "tenth" not in statements[name]:
            answers[name] = rows
        return seconds

    seconds = interleave({name: partial(run, name) for name in statements}, rounds)
    require_equal("load", answers)
    return seconds


def pair(job: str, own: list[float], baseline: list[float]) -> Result:
    return Result(job, {"objectid": own, "baseline": baseline}, "baseline")


def with_library(dsn: str, rounds: int) -> Iterator[Result]:
    statements = {"by hand": BY_HAND, "relaxed": LOAD.format("orders_json")}
    statements["relaxed by hand"] = f"INSERT INTO orders {documents.LOADS['by hand']}"
    for name, call in CALLS.items():
        statements |= {name: call.format("canonical"), f"{name}, small": call.format("tenth")}
    with connect(dsn) as db:
        seconds = timed(db, statements, rounds)
    yield pair("load, against a hand-written query", seconds["load"], seconds["by hand"])
    yield pair("the same, in relaxed form", seconds["relaxed"], seconds["relaxed by hand"])
    for name in list(CALLS)[1:]:
        yield pair(f"{name}, against load", seconds[name], seconds["load"])
    for name in CALLS:
        tenths = [10 * each for each in seconds[f"{name}, small"]]
        yield pair(f"{name}, against ten tenths", seconds[name], tenths)


def without_library(dsn: str, rows: int, rounds: int) -> Iterator[Result]:
    statement = f"INSERT INTO orders {documents.LOADS['objectid']}"
    for form, source in [("canonical", "canonical"), ("relaxed", "orders_json")]:
        baseline = statement.replace("orders_json", source)
        with connect(dsn) as db:
            seconds = timed(db, {"objectid": LOAD.format(source), "baseline": baseline}, rounds)
        job = f"load {rows:,} {form} without the library, against objectid_plain_json"
        yield Result(job, seconds, "baseline")


def memory(dsn: str) -> dict[str, dict[str, int]]:
    """With the default work_mem. The last load leaves the rows for a second one."""
    calls = dict(reversed(CALLS.items())) | {"second load": LOAD}
    peaks: dict[str, dict[str, int]] = {name: {} for name in calls}
    with connect(dsn) as db:
        for source in ["tenth", "canonical"]:
            db.execute("TRUNCATE orders")
            for name, call in calls.items():
                peak = peak_memory(dsn, f"SET work_mem = '4MB'; {call.format(source)}")
                peaks[name]["a tenth" if source == "tenth" else "all"] = peak
    return peaks
