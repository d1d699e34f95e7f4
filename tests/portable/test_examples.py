"""The examples and advice of docs/portable.md. test_changing.py has its last part."""

import psycopg
import pytest

from tests.portable.editions import LOCALES
from tests.support import plans
from tests.support.manual import rows, visible_lines

ID = "507f1f77bcf86cd799439011"


def test_examples(bare_server, extension, page_for, empty_database):
    page = page_for(empty_database(bare_server))
    tested = ["Install", "Ids in other forms", "Time queries", "With a dump", "In place"]
    assert list(dict.fromkeys(block.heading for block in page.blocks)) == tested
    page.follow("Install", "Install")
    for each in (page, page_for(extension)):
        shown = each.shown_output("Ids in other forms")
        assert visible_lines(each.follow("Ids in other forms")) == visible_lines(shown)
        assert [rows(each.run(block)) for block in each.commands("Time queries")] == [
            [["lamp"]]
        ] * 2


def test_advice_reads_few_rows(portable, page_for):
    page_for(portable).follow("Time queries")
    start = "timestamptz '2020-01-01 00:00+00'"
    hour = f"objectid_timestamp(id) BETWEEN {start} AND {start} + interval '59 min'"
    with portable.connect() as db:
        db.execute(f"""
            TRUNCATE events;
            INSERT INTO events
            SELECT objectid_min({start} + n * interval '1 min'), repeat('x', 1000)
            FROM generate_series(0, 19999) AS n""")
        db.execute("VACUUM ANALYZE events")
        by_brin = plans.reading(db, f"SELECT * FROM events WHERE {hour}")
        assert by_brin.indexes == {"events_objectid_timestamp_idx"}
        assert 60 <= by_brin.rows <= 2 * 128 * 7, "two ranges of 128 pages"

        db.execute("CREATE INDEX ON events (objectid_timestamp(id))")
        [(shouted,)] = db.execute("SELECT upper(min(id)) FROM events")
        for query, count in {
            f"WHERE {hour}": 60,
            "ORDER BY objectid_timestamp(id) DESC LIMIT 20": 20,
            f"WHERE id < objectid_min({start} + interval '1 hour') ORDER BY id DESC LIMIT 20": 20,
            f"WHERE id = objectid_from_text('{shouted}')": 1,
        }.items():
            plans.assert_reads_only(db, f"SELECT * FROM events {query}", count)


def test_under_row_security_the_functions_keep_the_key_and_a_cast_does_not(portable):
    with portable.connect() as db:
        db.execute("""
            CREATE TABLE t (id objectid PRIMARY KEY, shown boolean DEFAULT true);
            INSERT INTO t SELECT objectid_min(to_timestamp(n)) FROM generate_series(1, 5000) n;
            CREATE INDEX ON t (objectid_timestamp(id));
            ANALYZE t;
            ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
            CREATE POLICY shown ON t USING (shown)""")
        first = "'000000010000000000000000'"
        for condition, read in {
            f"id = {first}": 1,
            f"id = objectid_from_text({first})": 1,
            "id < objectid_min(to_timestamp(2))": 1,
            f"id = {first}::objectid": 5000,
            "objectid_timestamp(id) < to_timestamp(2)": 5000,
        }.items():
            assert plans.reading(db, f"SELECT * FROM t WHERE {condition}").rows == read, condition


def test_the_forms_to_write_instead(portable):
    with portable.connect() as db:
        db.execute(f"CREATE TABLE t AS SELECT '{ID}'::objectid AS id, 1 AS n")
        assert plans.count(db, f"SELECT FROM t WHERE NOT (id, n) = ('{ID}', 2)") == 1
        long_list = "SELECT FROM t WHERE NOT id = ANY (%s::objectid[])"
        assert db.execute(long_list, [[ID]]).rowcount == 0
        with pytest.raises(psycopg.errors.CheckViolation):
            db.execute(long_list, [[ID.upper()]])


def test_the_default_collation_gives_danish_text_its_order_back(bare_server, empty_database):
    database = empty_database(bare_server, LOCALES["glibc Danish"]).install("portable")
    found = database.psql(f"""
        CREATE FUNCTION orders(who objectid, a text, b text) RETURNS text LANGUAGE plpgsql
            AS $$ BEGIN RETURN concat(a < b, a < b COLLATE "default"); END $$;
        SELECT orders('{ID}', 'z', 'aa')""")
    assert found == "ft"
