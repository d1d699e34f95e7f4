"""What the hypertable's queries read, while no chunk is compressed."""

from tests.neighbours import hypertable
from tests.neighbours.comparing import outcome, work
from tests.neighbours.hypertable import DAY, EXTREMES, HOUR, SameRows, T, check, chunks

NEIGHBOUR = "timescaledb"
create = hypertable.create


class TestUncompressed(SameRows):
    pass


def test_min_and_max(db):
    check(db, EXTREMES)


def test_an_hour_reads_only_its_rows_of_one_chunk(db):
    found = work(db, f"SELECT * FROM readings r WHERE {HOUR}")
    assert (found.rows, len(found.scanned)) == (36, 1)


def test_a_rounded_time_searches_the_key_of_every_chunk(db):
    found = work(db, f"SELECT * FROM readings r WHERE {T}::date = current_date - 20")
    assert len(found.scanned) == chunks(db)
    # Early in the day the newest chunk is a page or two, which is cheaper to read whole.
    (today,) = db.execute(f"SELECT count(*) FROM plain r WHERE {T} >= current_date").fetchone()
    assert 864 <= found.rows < 900 + today


def test_newest_first_opens_one_chunk_by_id_and_all_by_time(db):
    query = f"SELECT * FROM readings r WHERE {T} < {DAY} ORDER BY {{}} DESC LIMIT 20"
    by_id, by_time = work(db, query.format("id")), work(db, query.format(T))
    assert len(by_id.scanned) <= 2 and by_id.rows == 20
    assert len(by_time.scanned) >= 20 and by_time.rows <= 20 + len(by_time.scanned)


def test_a_page_from_within_a_chunks_first_second_reads_only_its_rows(db):
    (last,) = db.execute(f"SELECT objectid_from_parts({DAY}, 'abcde', 3)").fetchone()
    query = f"SELECT * FROM readings WHERE id < '{last}' ORDER BY id DESC LIMIT 20"
    found = work(db, query)
    assert (found.rows, len(found.scanned)) == (20, 2)
    check(db, query)


def test_latest_row_for_each_event_reads_one_row_of_each_chunk_at_most(db):
    query = f"""SELECT s.* FROM events e, LATERAL (
        SELECT * FROM readings r WHERE {T} <= e.at ORDER BY {T} DESC, id DESC LIMIT 1
    ) s ORDER BY 1"""
    (on, rows), (off, expected) = outcome(db, query, "on"), outcome(db, query, "off")
    assert rows == expected
    assert on.rows <= 3 * chunks(db) < off.rows


def test_generic_plan(db):
    with db.transaction(force_rollback=True):
        db.execute(f"""
            SET LOCAL plan_cache_mode = force_generic_plan;
            PREPARE hour(timestamptz) AS
            SELECT * FROM readings r WHERE {T} >= $1 AND {T} < $1 + '1 hour'
        """)
        for days in range(1, 4):
            query = f"EXECUTE hour((current_date - {days})::timestamptz + '5 hours')"
            assert work(db, query).rows == db.execute(query).rowcount == 36
