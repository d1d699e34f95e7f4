"""Jobs that make new keys."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.measure import Connection, Result, connect, cpu_seconds, interleave, value

CLIENTS = 8
ROWS_PER_INSERT = 5000

GENERATORS = {
    "objectid": "objectid_generate()",
    "uuid": "gen_random_uuid()",
    "uuidv7": "uuidv7()",
    "text": "plpgsql_objectid()",
    "bytea": "decode(plpgsql_objectid(), 'hex')",
    "bigint": "nextval('numbers')",
}

# The kind of function that users write when they have no such type.
SET_UP = """
    CREATE SEQUENCE numbers;
    CREATE FUNCTION plpgsql_objectid() RETURNS text LANGUAGE plpgsql AS $$
    BEGIN
        RETURN lpad(to_hex(floor(date_part('epoch', clock_timestamp()))::bigint), 8, '0')
            || lpad(to_hex(pg_backend_pid()), 10, '0')
            || lpad(to_hex(nextval('numbers') % 16777216), 6, '0');
    END $$"""


def results(dsn: str, rows: int, rounds: int, contenders: Sequence[str]) -> Iterator[Result]:
    with connect(dsn) as db:
        db.execute(SET_UP)
        has_v7 = db.info.server_version >= 180_000
        names = [name for name in contenders if name != "uuidv7" or has_v7]
        seconds = interleave({name: partial(generate, db, name, rows) for name in names}, rounds)
        # The baseline is the faster of PostgreSQL's generators.
        peers = [name for name in names if name.startswith("uuid")]
        yield Result("generate", seconds, min(peers, key=lambda name: min(seconds[name])))

        runs = {name: partial(insert, db, dsn, name, rows) for name in names}
        seconds = interleave(runs, rounds)
        yield Result("insert by default, eight clients", seconds, peers[-1])


def generate(db: Connection, contender: str, rows: int) -> float:
    source = f"(SELECT generate_series(1, {rows})) AS n"
    return cpu_seconds(db, f"SELECT count({GENERATORS[contender]}) FROM {source}")


def insert(db: Connection, dsn: str, contender: str, rows: int) -> float:
    """Elapsed seconds, because the clients' waiting for each other is part of the job."""
    generator = GENERATORS[contender]
    key_type = value(db, f"SELECT pg_typeof({generator})::text")
    db.execute(f"CREATE TABLE inserted (id {key_type} PRIMARY KEY DEFAULT {generator}, n integer)")
    db.execute("CHECKPOINT")
    statements = rows // CLIENTS // ROWS_PER_INSERT

    def client(connection: Connection) -> None:
        with connection:
            for _ in range(statements):
                connection.execute(
                    f"INSERT INTO inserted (n) SELECT generate_series(1, {ROWS_PER_INSERT})"
                )

    connections = [connect(dsn) for _ in range(CLIENTS)]
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, connections))
    seconds = time.perf_counter() - start
    if value(db, "SELECT count(*) FROM inserted") != CLIENTS * statements * ROWS_PER_INSERT:
        raise AssertionError(f"{contender}: rows are missing")
    db.execute("DROP TABLE inserted")
    return seconds
