"""An error that is raised below our code reaches the client as it was raised."""

import psycopg
import pytest

from tools.installation import output_of

FIELDS = [name for name in dir(psycopg.errors.Diagnostic) if not name.startswith("_")]
# Each runs the function under one of our hooks or estimators.
CONDITIONS = [
    "id > objectid_min(failing())",
    "objectid_timestamp(id) > failing()",
    "objectid_timestamp(id)::date = failing()",
    "objectid_timestamp(id) IN (failing(), now()) ORDER BY objectid_timestamp(id)",
    "date_bin('1 day', objectid_timestamp(id), now()) > failing()",
]


def report(db, query):
    with pytest.raises(psycopg.Error) as raised:
        db.execute(query)
    return {name: getattr(raised.value.diag, name) for name in FIELDS}


@pytest.mark.parametrize("encoding", ["UTF8", "EUC_JP", "SQL_ASCII"])
@pytest.mark.parametrize("sqlstate", ["PT400", "23505", "ZZ999"])
def test_every_field_in_any_encoding(connect, new_database, encoding, sqlstate):
    with connect(new_database(f"ENCODING '{encoding}'"), client_encoding="UTF8") as db:
        db.execute(f"""
            CREATE EXTENSION objectid;
            CREATE TABLE t (id objectid PRIMARY KEY, at timestamptz);
            CREATE FUNCTION failing() RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$ BEGIN
                RAISE '日本語 100%%' USING ERRCODE = '{sqlstate}', DETAIL = '詳細', HINT = '助言',
                    SCHEMA = 's', TABLE = '表', COLUMN = 'c', DATATYPE = 'd', CONSTRAINT = 'k';
            END $$
        """)
        expected = report(db, "EXPLAIN SELECT FROM t WHERE at > failing()")
        assert (expected["sqlstate"], expected["table_name"]) == (sqlstate, "表")
        for condition in CONDITIONS:
            assert report(db, f"EXPLAIN SELECT FROM t WHERE {condition}") == expected, condition


def test_the_servers_own_errors_keep_their_text(connect, new_database):
    with connect(new_database("ENCODING 'EUC_JP'"), client_encoding="UTF8") as db:
        db.execute("CREATE EXTENSION objectid; CREATE TABLE t (id objectid); SET app.id = '日本語'")
        equal, above = (
            report(db, f"SELECT FROM t WHERE id {o} current_setting('app.id')") for o in "=>"
        )
        assert equal == above and '"日本語"' in above["message_primary"]


def test_nothing_in_the_library_can_catch_an_error(installation):
    """Catching one, as pgrx's guard around each of its functions does, takes this variable."""
    library = installation.copied("--pkglibdir") / "objectid.so"
    imported = output_of("nm", "--dynamic", "--undefined-only", "--just-symbols", library).split()
    assert "CurrentMemoryContext" in imported
    assert "PG_exception_stack" not in imported
