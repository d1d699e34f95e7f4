"""Loading exported documents through objectid_plain_json."""

from collections.abc import Iterator
from functools import partial

from bench.measure import Connection, Result, connect, cpu_seconds, interleave, require_equal, value

CONTENDERS = ["objectid", "by hand", "in pieces"]
# With these, a document is about 16 MB of text, the most that MongoDB stores.
ITEMS, PIECES = 200_000, 1000

# Orders as mongoexport writes them.
EXPORT = """
    CREATE UNLOGGED TABLE orders_json AS
    SELECT jsonb_build_object(
        '_id', objectid_to_ejson(objectid_generate()),
        'customer', objectid_to_ejson(objectid_generate()),
        'products', (SELECT jsonb_agg(objectid_to_ejson(objectid_generate()))
                     FROM generate_series(0, n % 4)),
        'placedAt', jsonb_build_object('$date', to_char(
            timestamp '2025-01-01' + n * interval '1.001 s', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')),
        'total', jsonb_build_object('$numberDecimal', round(n / 100.0, 2)::text),
        'points', n,
        'note', md5(n::text)) AS doc
    FROM generate_series(1, {rows}) AS n;
    CREATE TABLE orders (
        _id objectid PRIMARY KEY, customer objectid, products objectid[], "placedAt" timestamptz,
        total numeric, points bigint, note text)"""
LOADS = {
    "objectid": """
        SELECT o.*
        FROM orders_json, jsonb_populate_record(NULL::orders, objectid_plain_json(doc)) AS o""",
    # The fastest that can be written: it knows the one spelling that each field has here.
    "by hand": """
        SELECT (doc->'_id')::objectid, (doc->'customer')::objectid, (doc->'products')::objectid[],
               (doc->'placedAt'->>'$date')::timestamptz, (doc->'total'->>'$numberDecimal')::numeric,
               (doc->'points')::bigint, doc->>'note'
        FROM orders_json""",
}


def results(dsn: str, rows: int, rounds: int) -> Iterator[Result]:
    with connect(dsn) as db:
        db.execute(EXPORT.format(rows=rows))
        db.execute("VACUUM (FREEZE, ANALYZE) orders_json")
        job = "load a collection"
        answers: dict[str, object] = {}
        runs = {name: partial(load, db, name, answers) for name in LOADS}
        seconds = interleave(runs, rounds)
        require_equal(job, answers)
        yield Result(job, seconds, "by hand")
        db.execute("DROP TABLE orders, orders_json")

        # If time is linear in a document's size, the same items cost as much in one as in many.
        runs = {"objectid": converter(db, 1), "in pieces": converter(db, PIECES)}
        yield Result("convert a 16 MB document", interleave(runs, rounds), "in pieces")


def load(db: Connection, contender: str, answers: dict[str, object]) -> float:
    db.execute("TRUNCATE orders")
    seconds = cpu_seconds(db, f"INSERT INTO orders {LOADS[contender]}")
    answers[contender] = value(db, "SELECT sum(hashtextextended(orders::text, 0)) FROM orders")
    return seconds


def converter(db: Connection, pieces: int) -> partial[float]:
    db.execute(f"""
        CREATE TEMP TABLE pieces_{pieces} AS
        SELECT jsonb_agg(jsonb_build_object(
            'product', objectid_to_ejson(objectid_generate()),
            'at', jsonb_build_object('$date', n::bigint * 1000000))) AS doc
        FROM generate_series(1, {ITEMS}) AS n GROUP BY n % {pieces}""")
    return partial(cpu_seconds, db, f"SELECT count(objectid_plain_json(doc)) FROM pieces_{pieces}")
