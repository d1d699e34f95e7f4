"""The hypertable of docs/extensions.md, against a plain table with the same rows."""

import pytest

from tests.neighbours.comparing import assert_same_rows_for_no_more_work, outcome
from tests.support.manual import examples

RECIPE, EXAMPLES, RETENTION, COMPRESSION, POLICIES = examples("TimescaleDB")
DAYS = 40
T = "objectid_timestamp(r.id)"
DAY = "(current_date - 20)::timestamptz"
HOUR = f"{T} >= {DAY} + '5 hours' AND {T} < {DAY} + '6 hours'"
CONDITIONS = [
    HOUR,
    f"{T} > now() - interval '7 days'",
    f"{T} BETWEEN {DAY} - interval '1 hour' AND {DAY} + '1 hour'",
    f"{T} = {DAY}",
    f"{T} IN ({DAY}, {DAY} - interval '3 days')",
    f"{T} <@ tstzrange({DAY}, {DAY} + '1 hour')",
    f"{T} >= (SELECT max(at) FROM events)",
    f"{T}::date = current_date - 20",
    f"date_trunc('hour', {T} AT TIME ZONE 'Asia/Tokyo') = current_date - 20",
    f"{HOUR} OR {T} = {DAY} - interval '3 days'",
    f"{HOUR} AND sensor < 50",
    f"{T} > '2025-01-01' AND sensor = 3",
    f"r.id::text = objectid_from_parts({DAY}, 'abcde', 1)::text",
    f"r.id < objectid_from_parts({DAY}, 'abcde', 2) AND {T} >= {DAY}",
]
EXTREMES = f"SELECT min({T}), max({T}) FROM readings r"
QUERIES = [
    f"SELECT {T} FROM readings r ORDER BY {T} DESC LIMIT 20",
    f"SELECT * FROM readings r ORDER BY {T} DESC, id DESC LIMIT 20",
    f"SELECT * FROM readings r ORDER BY {T}, sensor, id LIMIT 20",
    f"SELECT {T} FROM readings r WHERE {T} < {DAY} ORDER BY {T} DESC LIMIT 20",
    f"SELECT * FROM readings r WHERE {T} < {DAY} ORDER BY id DESC LIMIT 20",
    f"SELECT * FROM readings r WHERE sensor = 3 ORDER BY {T} DESC, id DESC LIMIT 5",
    f"SELECT max({T}) FROM readings r",
    f"SELECT first(id, id), last(id, id) FROM readings r WHERE {HOUR}",
    f"SELECT DISTINCT ON ({T}) {T} FROM readings r ORDER BY {T} LIMIT 9",
    f"SELECT time_bucket('1 hour', {T}), count(*) FROM readings r GROUP BY 1 ORDER BY 1 LIMIT 9",
    f"SELECT {T}, count(*) FROM readings r WHERE {HOUR} GROUP BY 1",
    f"SELECT count(*) FROM (SELECT FROM readings r WHERE {HOUR} LIMIT 5) s",
    f"SELECT count(*) FROM (SELECT {T} FROM readings r LIMIT 5) s",
    f"SELECT count(*) FROM readings r WHERE {T} > '2200-01-01'",
    f"SELECT count(*) FROM readings r WHERE {T} < '2020-01-01'",
    f"SELECT r.* FROM events e JOIN readings r ON {T} = e.at",
    f"SELECT r.* FROM events e JOIN readings r ON {T} BETWEEN e.at AND e.at + '10 minutes'",
    f"SELECT r.* FROM readings r JOIN readings p ON objectid_timestamp(p.id) = {T} WHERE {HOUR}",
    f"SELECT * FROM (TABLE readings UNION ALL TABLE plain) r WHERE {HOUR}",
    f"UPDATE readings r SET value = -1 WHERE {HOUR} RETURNING *",
    f"DELETE FROM readings r WHERE {HOUR} RETURNING *",
]


def create(server):
    """Three readings in one second of every five minutes, midnight's among them."""
    server.psql(f"""
        {RECIPE}
        CREATE TABLE plain AS
        SELECT objectid_from_parts(at, 'abcde', n) AS id,
            (row_number() OVER () % 100)::int AS sensor, n::real AS value
        FROM generate_series(current_date - {DAYS}, now(), '5 minutes') at, generate_series(1, 3) n
        ORDER BY 1;
        INSERT INTO readings TABLE plain;
        CREATE TABLE events AS
        SELECT {DAY} + n * interval '1 day' AS at FROM generate_series(0, 2) n;
        VACUUM ANALYZE
    """)


def chunks(db):
    return db.execute("SELECT show_chunks('readings')").rowcount


def paged(db, table, operator, direction):
    """The ids around one midnight, two at a time, so that pages end within a second."""
    near = f"{T} BETWEEN {DAY} - interval '10 minutes' AND {DAY} + '10 minutes'"
    found, after = [], "true"
    query = f"SELECT id FROM {table} r WHERE {near} AND {{}} ORDER BY id {direction} LIMIT 2"
    while page := db.execute(query.format(after)).fetchall():
        found += page
        after = f"id {operator} '{page[-1][0]}'"
    return found


def check(db, query):
    assert_same_rows_for_no_more_work(db, query)
    assert outcome(db, query, "on")[1] == outcome(db, query.replace("readings", "plain"), "off")[1]


class SameRows:
    """What must hold whether or not the chunks are compressed."""

    @pytest.mark.parametrize("condition", CONDITIONS)
    def test_time_condition(self, db, condition):
        check(db, f"SELECT * FROM readings r WHERE {condition}")

    @pytest.mark.parametrize("query", QUERIES)
    def test_orders_groups_joins_and_changes(self, db, query):
        check(db, query)

    @pytest.mark.parametrize("condition", CONDITIONS)
    def test_parallel_plan(self, db, condition):
        query = f"SELECT * FROM readings r WHERE {condition}"
        with db.transaction(force_rollback=True):
            expected = outcome(db, query.replace("readings", "plain"), "off")[1]
            db.execute("""
                SET LOCAL max_parallel_workers_per_gather = 2;
                SET LOCAL parallel_setup_cost = 0; SET LOCAL min_parallel_table_scan_size = 0;
                SET LOCAL parallel_tuple_cost = 0; SET LOCAL min_parallel_index_scan_size = 0
            """)
            assert outcome(db, query, "on")[1] == expected

    def test_the_pages_queries(self, db):
        with db.transaction(force_rollback=True):
            db.execute("INSERT INTO readings (value) VALUES (1)")
            db.execute("INSERT INTO readings VALUES (objectid_generate('2024-12-01'))")
            for query in EXAMPLES.splitlines():
                assert_same_rows_for_no_more_work(db, query)

    @pytest.mark.parametrize("way", [("<", "DESC"), (">", "ASC")], ids=str)
    def test_paging_loses_no_row(self, db, way):
        expected = paged(db, "plain", *way)
        assert len(expected) >= 15
        assert paged(db, "readings", *way) == expected

    def test_every_id_at_a_chunks_edge_splits_the_rows_rightly(self, db):
        edges = db.execute(f"SELECT id FROM plain r WHERE {T}::time = '00:00' ORDER BY id LIMIT 12")
        counts = (
            "SELECT count(*) FROM readings WHERE {0} UNION ALL SELECT count(*) FROM plain WHERE {0}"
        )
        for (id,) in edges.fetchall():
            for operator in ["<", "<=", "=", ">=", ">"]:
                found, expected = db.execute(counts.format(f"id {operator} '{id}'")).fetchall()
                assert found == expected, (operator, id)

    def test_retention_drops_whole_chunks_that_are_old_enough(self, db):
        older = f"SELECT count(*) FROM readings r WHERE {T} < now() - interval '31 days'"
        newer = f"SELECT count(*) FROM readings r WHERE {T} >= now() - interval '30 days'"
        with db.transaction(force_rollback=True):
            kept = db.execute(newer).fetchone()
            assert db.execute(older).fetchone() > (0,)
            db.execute(RETENTION)
            assert (db.execute(older).fetchone(), db.execute(newer).fetchone()) == ((0,), kept)
