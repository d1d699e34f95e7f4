"""The same keys, in the same order, in each contender's type."""

from collections.abc import Sequence

from bench.measure import Connection

START = 1_500_000_000
PROCESSES = 8
SECONDS_PER_ID = {"spread": 30.0, "burst": 1 / 250_000}

# A version 7 UUID of the same instant: milliseconds, then their fraction, then random bits.
UUID_V7 = """(
    lpad(to_hex(floor(instant * 1000)::bigint), 12, '0')
    || '7' || lpad(to_hex(floor(mod(instant * 1000, 1) * 4096)::int), 3, '0')
    || '8' || left(md5(rank::text), 15))::uuid"""

KEYS = {
    "objectid": "id",
    "uuid": "objectid_to_uuid(id, 'right')",
    "uuidv7": UUID_V7,
    "text": "id::text",
    "bytea": "id::bytea",
    "bigint": "rank",
}


def make_keys(db: Connection, kind: str, rows: int, contenders: Sequence[str]) -> None:
    """Table `keys` has a column for each contender, and each key's place in the sorted order."""
    step = SECONDS_PER_ID[kind]
    columns = ", ".join(f"{KEYS[name]} AS {name}_key" for name in contenders)
    db.execute(f"""
        DROP TABLE IF EXISTS keys;
        CREATE UNLOGGED TABLE keys AS
        SELECT rank, {columns}
        FROM (
            SELECT id, row_number() OVER (ORDER BY id) AS rank
            FROM generate_series(0, {rows - 1}) AS n, objectid_from_parts(
                to_timestamp({START} + floor(n * {step:f})),
                decode(left(md5((n % {PROCESSES})::text), 10), 'hex'),
                n / {PROCESSES}) AS id
        ) AS ranked, LATERAL (SELECT {START} + rank * {step:f} AS instant) AS timed""")
    db.execute("VACUUM (FREEZE, ANALYZE) keys")


def make_table(db: Connection, table: str, contender: str, order: str, where: str = "true") -> None:
    db.execute(f"""
        DROP TABLE IF EXISTS {table};
        CREATE UNLOGGED TABLE {table} AS
        SELECT {contender}_key AS id FROM keys WHERE {where} ORDER BY {order}""")
    db.execute(f"VACUUM (FREEZE, ANALYZE) {table}")


def fingerprint(contender: str, query: str) -> str:
    """A query whose answer depends on the keys that `query` returns and their order alone."""
    return f"""
        SELECT sum(hashint8extended(rank, place))
        FROM (SELECT id, row_number() OVER () AS place FROM ({query} OFFSET 0) AS q) AS found
        JOIN keys ON {contender}_key = id"""
