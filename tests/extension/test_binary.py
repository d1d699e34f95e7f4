import random

import psycopg
import pytest

H = "507f1f77bcf86cd799439011"


def send_binary(db, value):
    return db.pgconn.exec_params(b"SELECT $1::objectid", [value], param_formats=[1])


@pytest.mark.parametrize("value", [bytes.fromhex(H), H.encode(), H.upper().encode()])
def test_twelve_bytes_or_24_digits_are_an_id(db, value):
    assert send_binary(db, value).get_value(0, 0) == H.encode()


@pytest.mark.parametrize(
    ("value", "detail"),
    [
        *[(b"a" * length, f"found {length} bytes") for length in [0, 11, 13, 16, 23, 25, 100_000]],
        (H[:5].encode() + b"\xff" * 19, "Byte 6 of 24"),
        (f'"{H}"'.encode(), "found 26 bytes"),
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
