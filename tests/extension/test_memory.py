"""Backend memory stays flat. OBJECTID_CALLS=100000000 makes a soak test of this."""

import os

import pytest

from tools.memory import process_memory

CALLS = int(os.environ.get("OBJECTID_CALLS", 200_000))
# The smallest leak, 16 bytes a call, is six times this.
SLACK = 512 * 1024

DOCUMENT = """{"a": [{"$oid": "507f1f77bcf86cd799439011"}, {"$date": 0}, {"$numberDouble": "1.5"},
    {"$date": "2024-03-01T10:00:00+0100"}, {"$binary": {"base64": "AP8=", "subType": "00"}}]}"""
SAMPLE = f"""
    CREATE TABLE sample AS
    SELECT id, id::text AS text, id::char(24) AS char, id::name AS name, id::bytea AS bytes,
           objectid_to_ejson(id) AS json, jsonb_build_array(id) AS list,
           objectid_to_uuid(id) AS uuid, now() AS time, localtimestamp AS local,
           current_date AS day, tstzrange(now(), NULL) AS range,
           '{DOCUMENT}'::jsonb AS document
    FROM objectid_generate() AS id"""
EXPRESSIONS = [
    *[f"id {operator} id" for operator in ["=", "<>", "<", "<=", ">", ">="]],
    *[f"objectid_{name}(id, id)" for name in ["cmp", "smaller", "larger"]],
    *[f"objectid_{name}(id)" for name in ["out", "send", "hash", "timestamp", "parts"]],
    *[f"objectid_{name}(time)" for name in ["generate", "min", "max"]],
    *[f"{column}::objectid" for column in ["text", "char", "name", "bytes", "json"]],
    *[
        f"objectid_{function.format(side)}"
        for function in [
            "{}_bound(time, true)",
            "{}_bound(local, true)",
            "{}_bound(day, true)",
            "{}_bound(range)",
            "day_{}_bound(day, true)",
            "step_{}_bound('=', day, 'date(timestamptz)'::regprocedure, ''::void)",
        ]
        for side in ["lower", "upper"]
    ],
    "list::objectid[]",
    "json::json::objectid",
    "list::json::objectid[]",
    "objectid_plain_json(document)",
    *[f"objectid_try_parse({column})" for column in ["json", "document"]],
    "objectid_generate()",
    "objectid_hash_extended(id, 1)",
    "objectid_is_valid(text)",
    "objectid_try_parse(text || 'x')",
    "objectid_from_parts(time, 'abcde', 1)",
    "objectid_to_ejson(id)",
    "objectid_to_uuid(id)",
    "objectid_from_uuid(uuid)",
]


def growth(db, statement, count):
    """How far the backend grows at its peak in `count` repeats, once it is warm."""
    db.execute(statement.format(count=1000))
    before = process_memory(db.info.backend_pid, "VmSize")
    db.execute(statement.format(count=count))
    return process_memory(db.info.backend_pid, "VmPeak") - before


def test_per_row_functions(db):
    db.execute(f"SET jit = off; {SAMPLE}")
    rows = "(SELECT *, generate_series(1, {count}) FROM sample OFFSET 0) AS rows"
    grown = {e: growth(db, f"SELECT count({e}) FROM {rows}", CALLS) for e in EXPRESSIONS}
    print("most bytes grown:", max(grown.values()))
    assert {expression: size for expression, size in grown.items() if size > SLACK} == {}


@pytest.mark.parametrize(
    "value",
    [
        "'2024-03-01'",
        """'[{"$oid": 1}]'::jsonb->0""",
        r"""'"\u0000"'::json""",
        f"""objectid_plain_json('[{DOCUMENT}, {{"b": [{{"$date": "soon"}}]}}]')""",
    ],
    ids=["text", "jsonb", "json", "document"],
)
def test_input_errors(db, value):
    # Each error ends a top-level statement, so PL/pgSQL's own bookkeeping is not measured.
    def fail(count):
        for _ in range(count):
            assert db.pgconn.exec_(f"SELECT ({value})::objectid".encode()).error_message

    fail(1000)
    before = process_memory(db.info.backend_pid, "VmSize")
    fail(min(CALLS // 10, 100_000))
    grown = process_memory(db.info.backend_pid, "VmPeak") - before
    print("bytes grown:", grown)
    assert grown <= SLACK
