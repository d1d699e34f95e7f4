import json
import random

import psycopg
import pytest

H = "507f1f77bcf86cd799439011"


def send_binary(db, value):
    return db.pgconn.exec_params(b"SELECT $1::objectid", [value], param_formats=[1])


@pytest.mark.parametrize("value", [bytes.fromhex(H), b"abcdefabcdef", b"ObjectId('')"])
def test_twelve_bytes_are_the_id_even_if_they_look_like_text(db, value):
    assert send_binary(db, value).get_value(0, 0) == value.hex().encode()


def test_any_other_length_is_read_as_text(db):
    forms = [H, H.upper(), f" {H}\r\n", f'"{H}"', f'ObjectID("{H}")', f"new ObjectId('{H}')"]
    for text in [*forms, json.dumps({"$oid": H}), str({"$oid": H})]:
        assert send_binary(db, text.encode()).get_value(0, 0) == H.encode(), text


@pytest.mark.parametrize(
    ("value", "detail"),
    [
        *[(b"a" * length, f"found {length} bytes") for length in [0, 11, 13, 16, 23, 25, 100_000]],
        (H[:5].encode() + b"\xff" * 19, "a hex digit at byte 6"),
        (f'"{H[1:]}"'.encode(), "23 hex digits, not 24"),
        (H.encode() + b"\0", "the end of the value at byte 25"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_other_binary_values_are_refused(db, value, detail):
    error = psycopg.errors.error_from_result(send_binary(db, value))
    assert error.sqlstate == "22P03"
    assert detail in error.diag.message_detail


def test_binary_copy_round_trips_ids_arrays_and_rows(db):
    rng = random.Random(0)
    ids = [rng.randbytes(12) for _ in range(500)]
    db.execute("CREATE TYPE pair AS (a objectid, b objectid)")
    db.execute("CREATE TABLE source (id objectid, list objectid[], pair pair)")
    db.execute("CREATE TABLE target (LIKE source)")
    db.execute(
        "INSERT INTO source SELECT id, ARRAY[id, NULL, id], (id, id)::pair"
        " FROM unnest(%s::bytea[]::objectid[]) AS id",
        [ids],
    )
    with db.cursor().copy("COPY source TO STDOUT (FORMAT binary)") as copy:
        data = b"".join(copy)
    with db.cursor().copy("COPY target FROM STDIN (FORMAT binary)") as copy:
        copy.write(data)
    assert db.execute("TABLE target").fetchall() == db.execute("TABLE source").fetchall()
    assert [id for (id,) in db.execute("SELECT id FROM target", binary=True)] == ids
