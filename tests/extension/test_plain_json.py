"""objectid_plain_json on random, deep and large documents. sql/plain_json.sql has each rule."""

import json
import math
import random
import struct
import uuid
from datetime import datetime, timedelta
from decimal import Decimal

import psycopg
import pytest
from bson import Binary, Decimal128, Int64, ObjectId, json_util

from tools.memory import process_memory

KEYS = ["", "a", "b", "aa", "_id", "$price", "$type", "oid", "café", 'say "x"', "long" * 20]
MODES = [json_util.CANONICAL_JSON_OPTIONS, json_util.RELAXED_JSON_OPTIONS]


def random_leaf(rng):
    """A value for PyMongo to write, and the plain value that Python gives it."""
    id, data = ObjectId(rng.randbytes(12)), rng.randbytes(rng.randrange(20))
    token = uuid.UUID(bytes=rng.randbytes(16))
    time = datetime.min + timedelta(milliseconds=rng.randrange(315_537_897_600_000))
    whole = rng.randrange(-(2**63), 2**63) >> rng.randrange(64)
    [double] = struct.unpack("d", rng.randbytes(8))
    decimal = Decimal(f"{whole}E{rng.randrange(-400, 400)}")
    return rng.choice(
        [
            (id, str(id)),
            (time, time.isoformat(timespec="milliseconds") + "Z"),
            (whole, whole),
            (Int64(whole), whole),
            (double, Decimal(repr(double)) if math.isfinite(double) else "NaN"),
            (Decimal128(decimal), decimal),
            (Binary.from_uuid(token), str(token)),
            (Binary(data, rng.choice([0, 5, 0x80])), rf"\x{data.hex()}"),
            *[(same, same) for same in [None, True, False, rng.choice(KEYS)]],
        ]
    )


def random_value(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return random_leaf(rng)
    # More than 32 members, because jsonb stores every 32nd offset in another way.
    count = rng.choice([0, 1, 2, 3, 4, 40 if depth <= 2 else 5])
    pairs = [random_value(rng, depth - 1) for _ in range(count)]
    sides = [given for given, _ in pairs], [plain for _, plain in pairs]
    if rng.random() < 0.5:
        return sides
    keys = rng.sample(KEYS + [str(number) for number in range(count)], count)
    return tuple(dict(zip(keys, side, strict=True)) for side in sides)


def test_random_documents_give_pythons_values_in_either_form(db):
    rng = random.Random(0)
    # The bytes must be those of jsonb's own parser, or key look-ups and hashes could miss.
    query = """SELECT plain::text, record_image_eq(ROW(plain), ROW(objectid_plain_json(plain))),
                      record_image_eq(ROW(plain), ROW(plain::text::jsonb))
               FROM objectid_plain_json(%s::jsonb) AS plain"""
    for _ in range(300):
        given, expected = random_value(rng, depth=4)
        for mode in MODES:
            text = json_util.dumps(given, json_options=mode)
            [(plain, *checks)] = db.execute(query, [text])
            found = json.loads(plain, parse_float=Decimal)
            assert (found, checks) == (expected, [True, True]), text


def test_a_result_may_be_as_large_as_any_jsonb_and_no_larger(db):
    # Hex is longer than base64, so a document that fits can have a plain form that does not.
    query = """SELECT pg_column_size(objectid_plain_json(jsonb_build_array(
                   jsonb_build_object('$binary', repeat('AAAA', 100), '$type', '00'),
                   repeat('x', %s))))"""
    largest = 4 + 2**28 - 1
    [(with_no_text,)] = db.execute(query, [0])
    assert db.execute(query, [largest - with_no_text]).fetchone() == (largest,)
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="plain document exceeds jsonb's"):
        db.execute(query, [largest - with_no_text + 1])


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a": ', "}")])
def test_deep_nesting_gets_the_servers_stack_error(db, opening, closing):
    def nested(value, depth):
        return opening * depth + value + closing * depth

    db.execute("CREATE TABLE deep (depth integer, doc jsonb)")
    for depth in [100, 5000]:
        db.execute(
            "INSERT INTO deep VALUES (%s, %s)", [depth, nested('{"$numberInt": "1"}', depth)]
        )
    # The parser had room for both. The function must find its own limit.
    db.execute("SET max_stack_depth = '200kB'")
    query = "SELECT objectid_plain_json(doc)::text FROM deep WHERE depth = %s"
    for _ in range(20):
        with pytest.raises(psycopg.errors.StatementTooComplex, match="stack depth limit exceeded"):
            db.execute(query.replace("::text", " IS NULL"), [5000])
    assert db.execute(query, [100]).fetchone() == (nested("1", 100),)


@pytest.mark.parametrize("document", ['[{"$oid": 1}]', '{"a": {"$oid": 1}}'])
def test_a_cancel_stops_the_walk(db, document):
    # The cancel is pending as the call starts. A walk that ignored it would reach the bad id.
    cancelled = "CASE WHEN pg_cancel_backend(pg_backend_pid()) THEN %s::jsonb END"
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute(f"SELECT objectid_plain_json({cancelled})", [document])


@pytest.mark.parametrize(
    "member",
    [
        "null",
        '{"$oid": "507f1f77bcf86cd799439011"}',
        '{"a": [{"$date": 0}, {"$numberDecimal": "1E+6000"}]}',
        '{"$date": 0e-500}',  # Short as a number, and long when written out.
    ],
)
def test_memory_is_linear_up_to_mongodbs_largest_document(server, db, member):
    def bytes_per_member(megabytes):
        count = megabytes * 2**20 // (len(member) + 1)
        document = f"[{','.join([member] * count)}]"
        db.execute("DROP TABLE IF EXISTS large")
        db.execute("CREATE TABLE large AS SELECT %s::jsonb AS doc", [document])
        with psycopg.connect(server.dsn(db.info.dbname)) as fresh:
            fresh.execute("SELECT objectid_plain_json('{}')")
            before = process_memory(fresh.info.backend_pid, "VmSize")
            query = "SELECT jsonb_array_length(objectid_plain_json(doc)) FROM large"
            assert fresh.execute(query).fetchone() == (count,)
            return (process_memory(fresh.info.backend_pid, "VmPeak") - before) / count

    small, large = bytes_per_member(2), bytes_per_member(16)
    print("bytes for each byte of text:", large / len(member))
    assert large < 1.5 * small
    assert large < 8 * len(member)
