"""Ids sort as bytes in every locale, and leave other text as it is."""

import random

import pytest

from tests.portable import inputs
from tests.portable.editions import LOCALES
from tests.support import plans

ID = "507f1f77bcf86cd799439011"
USUAL = ["C", "glibc en_US", "ICU en-US", "ICU Turkish"]


@pytest.mark.parametrize("locale", LOCALES)
def test_ids_sort_as_bytes_and_other_text_keeps_its_case(bare_server, empty_database, locale):
    rng = random.Random(0)
    ids = [inputs.hex_id(rng) for _ in range(2000)]
    database = empty_database(bare_server, LOCALES[locale]).install("portable")
    with database.connect() as db:

        def ordered(type):
            found = db.execute(f"SELECT unnest(%s::text[]::{type}[]) ORDER BY 1", [ids])
            return [id for (id,) in found]

        assert ordered("objectid") == sorted(ids, key=bytes.fromhex)
        assert (ordered("text") == ordered("objectid")) == (locale in USUAL)

    cases = "lower(name) || upper(name) || (name ILIKE 'émile%') || (name ~ '^[[:alpha:]]+$')"
    with_an_id, without = database.psql(f"""
        CREATE FUNCTION cases(who objectid, name text) RETURNS text LANGUAGE plpgsql
            AS $$ BEGIN RETURN {cases}; END $$;
        SELECT cases('{ID}', 'ÉMILEiø');
        SELECT {cases} FROM lower('') AS nothing, concat('ÉMILEiø') AS name""").splitlines()
    assert with_an_id == without
    assert without.startswith("É" if locale == "C" else "é")


@pytest.mark.parametrize("locale", USUAL)
def test_other_text_keeps_its_order_and_its_index(bare_server, empty_database, locale):
    with empty_database(bare_server, LOCALES[locale]).install("portable").connect() as db:
        db.execute("""
            CREATE TABLE users (id objectid PRIMARY KEY, email text UNIQUE);
            INSERT INTO users SELECT objectid_generate(), 'u' || n FROM generate_series(1, 2000) n;
            CREATE TABLE legacy (ref text PRIMARY KEY);
            INSERT INTO legacy SELECT id FROM users;
            ANALYZE users, legacy;
            CREATE FUNCTION find(asker objectid, wanted text) RETURNS SETOF users LANGUAGE sql
                STABLE AS 'SELECT * FROM users WHERE email = wanted';
            CREATE FUNCTION precedes(asker objectid, a text, b text) RETURNS boolean
                LANGUAGE plpgsql AS 'BEGIN RETURN a < b; END'""")
        plans.assert_reads_only(db, f"SELECT * FROM find('{ID}', 'u7')", 1)
        joined = "SELECT * FROM users JOIN legacy ON ref = id WHERE email = 'u7'"
        assert plans.reading(db, joined).rows == 2
        [orders] = db.execute(f"SELECT precedes('{ID}', 'a', 'B'), 'a' < 'B'")
        assert orders == (locale != "C",) * 2


def test_a_restore_into_a_locale_that_would_misorder_ids_is_refused(portable, empty_database):
    table = "CREATE TABLE kept (id objectid PRIMARY KEY);"
    portable.psql(f"{table} INSERT INTO kept VALUES (repeat('a', 24)), (repeat('b', 24))")
    whole, data = (empty_database(portable.server, LOCALES["glibc Danish"]) for _ in range(2))
    with pytest.raises(RuntimeError, match="objectid_needs_a_locale_that_sorts_hex_as_bytes"):
        whole.psql(portable.dump())
    data.install("portable").psql(table + portable.dump("--data-only"))
    assert data.psql("SELECT min(id) FROM kept") == "a" * 24
