"""objectid_plain_json on random, deep and large documents. sql/plain_json.sql has each rule."""

import json
import random
from decimal import Decimal

import psycopg
import pytest
from bson import json_util

from tests.support.documents import MODES, random_value
from tools.memory import process_memory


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
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="exceeds the maximum"):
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
    assert large < 1.5 * small
    assert large < 16 * len(member)
