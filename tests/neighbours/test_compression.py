"""Compressed chunks and policies, which need the Community edition."""

from contextlib import contextmanager

import psycopg
import pytest

from tests.neighbours import hypertable
from tests.neighbours.comparing import outcome, work
from tests.neighbours.hypertable import (
    COMPRESSION,
    DAY,
    DAYS,
    EXTREMES,
    HOUR,
    POLICIES,
    RECIPE,
    SameRows,
    T,
)

NEIGHBOUR = "timescaledb"
ROWS_OF_A_CHUNK = 864
ROWS_OF_A_BATCH = 1000
COMPRESSED = (
    "SELECT FROM timescaledb_information.chunks WHERE is_compressed AND hypertable_name = %s"
)


def create(server):
    """Late rows go to two compressed chunks, which are then read in two parts."""
    hypertable.create(server)
    server.psql(f"""
        {COMPRESSION}
        CREATE TABLE late AS SELECT objectid_from_parts(at, 'abcdz', 1), 3 AS sensor, 0 AS value
        FROM generate_series({DAY} - interval '1 hour', {DAY} + '6 hours', '100 seconds') at;
        INSERT INTO readings TABLE late;
        INSERT INTO plain TABLE late;
        ANALYZE
    """)


@contextmanager
def like_readings(db, name, times):
    """Another hypertable of the recipe, with a row at each time. Jobs commit, so it does too."""
    definition = RECIPE[RECIPE.index("CREATE TABLE") :] + COMPRESSION.splitlines()[0]
    db.execute(definition.replace("readings", name))
    db.execute(f"INSERT INTO {name} SELECT objectid_generate(at) FROM {times} at")
    yield
    db.execute(f"DROP TABLE {name}")


class TestCompressed(SameRows):
    pass


def test_the_old_chunks_are_compressed(db):
    assert db.execute(COMPRESSED, ["readings"]).rowcount in (DAYS - 8, DAYS - 7, DAYS - 6)


def test_decompressing_gives_every_row_back(db):
    with db.transaction(force_rollback=True):
        db.execute(
            "SELECT decompress_chunk(c, if_compressed => true) FROM show_chunks('readings') c"
        )
        assert db.execute(COMPRESSED, ["readings"]).rowcount == 0
        found, expected = (db.execute(f"TABLE {t} ORDER BY id") for t in ["readings", "plain"])
        assert found.fetchall() == expected.fetchall()


def test_the_key_refuses_an_id_that_is_compressed(db):
    with pytest.raises(psycopg.errors.UniqueViolation):
        db.execute(f"INSERT INTO readings SELECT * FROM plain r WHERE {HOUR} LIMIT 1")


def test_min_and_max_read_a_chunk_at_most_twice_by_time_and_two_chunks_by_id(db):
    by_id = "SELECT objectid_timestamp(min(id)), objectid_timestamp(max(id)) FROM readings"
    (off, expected), (on, rows) = outcome(db, EXTREMES, "off"), outcome(db, EXTREMES, "on")
    quick, same_rows = outcome(db, by_id, "on")
    assert rows == same_rows == expected
    assert on.rows <= 2 * off.rows
    assert quick.rows < 10


def test_an_hour_reads_one_chunk(db):
    query = f"SELECT * FROM readings r WHERE {HOUR}"
    assert ROWS_OF_A_CHUNK <= work(db, query).rows < 2 * ROWS_OF_A_CHUNK


def test_bounds_on_the_id_skip_batches(db):
    query = f"SELECT * FROM dense r WHERE {HOUR}"
    bounds = f"id >= objectid_min({DAY} + '5 hours') AND id < objectid_min({DAY} + '6 hours')"
    with like_readings(db, "dense", f"generate_series({DAY} + '1 s', {DAY} + '23:59:59', '1 s')"):
        db.execute(COMPRESSION.splitlines()[1].replace("readings", "dense"))
        assert work(db, query).rows > 10 * 3600
        assert 3600 <= work(db, f"{query} AND {bounds}").rows <= 3600 + 2 * ROWS_OF_A_BATCH


def test_the_policies_drop_and_compress(db):
    old = f"SELECT FROM aged r WHERE {T} < now() - interval '31 days'"
    with like_readings(db, "aged", "generate_series(now() - interval '40 days', now(), '1 day')"):
        assert db.execute(old).rowcount > 0
        # The chunks were made just now, so the test cannot wait for the page's seven days.
        for policy in POLICIES.replace("readings", "aged").replace("7 days", "0").splitlines():
            db.execute(f"CALL run_job({db.execute(policy).fetchone()[0]})")
        assert db.execute(old).rowcount == 0
        kept = db.execute("TABLE aged").rowcount
        assert db.execute(COMPRESSED, ["aged"]).rowcount == kept >= 30


def test_compress_after_fails(db):
    """When this fails, TimescaleDB has mended it, and the page's warning can go."""
    policy = "SELECT add_compression_policy('failing', compress_after => interval '7 days')"
    with like_readings(db, "failing", "now()"), pytest.raises(psycopg.errors.CaseNotFound):
        db.execute(f"CALL run_job({db.execute(policy).fetchone()[0]})")
