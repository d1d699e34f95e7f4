"""docs/columns.md: its examples, and what it says of indexes and of the forms to avoid."""

import psycopg
import pytest

from tests.support.manual import blocks, check_sql_examples

PAGE = "docs/columns.md"
INVOICE, ORDER = "507f1f77bcf86cd799439011", "660000000000000000000001"
SET_UP, DOCUMENTS, REFERENCES, TEXT_KEYS, CONVERT, CONVERT_BACK = (
    block.text for block in blocks(PAGE) if block.language == "sql"
)


@pytest.fixture
def db(server, new_database):
    with psycopg.connect(server.dsn(new_database()), autocommit=True) as connection:
        connection.execute(SET_UP + TEXT_KEYS)
        yield connection


def test_examples(server, new_database):
    check_sql_examples(PAGE, server, new_database())


def searches_an_index(db, query):
    db.execute("SET enable_seqscan = off")
    return "Index Cond" in str(db.execute(f"EXPLAIN {query}").fetchall())


def test_both_indexes_find_an_id_inside_jsonb(db):
    db.execute(DOCUMENTS)
    for condition in [
        f"doc @> jsonb_build_object('order', '{ORDER}'::objectid)",
        f"(doc->'order')::objectid = '{ORDER}'",
    ]:
        assert searches_an_index(db, f"SELECT FROM parcels WHERE {condition}")


def test_only_try_parse_serves_every_reference(db):
    db.execute(f"{REFERENCES}; CREATE INDEX ON notes (ref)")
    parsed, cast, as_text = (
        f"SELECT ref FROM notes WHERE {condition.format(f'{ORDER!r}::objectid')}"
        for condition in ["objectid_try_parse(ref) = {}", "ref = {}", "ref = {}::text"]
    )
    assert [searches_an_index(db, query) for query in [parsed, cast, as_text]] == [
        True,
        False,
        True,
    ]
    assert db.execute(as_text).fetchall() == [(ORDER,)]

    db.execute("SET enable_nestloop = off")
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match="about"):
        db.execute("SELECT _id FROM notes LEFT JOIN orders ON type = 'Order' AND ref = _id")


def assert_linked_as(db, type_name):
    join = """SELECT id::text, pg_typeof(id)::text, pg_typeof(invoice)::text
              FROM invoices JOIN payments ON invoice = id"""
    assert db.execute(join).fetchall() == [(INVOICE, type_name, type_name)]
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        db.execute("DELETE FROM invoices")


def test_keys_convert_and_convert_back(db):
    db.execute(CONVERT)
    db.execute("INSERT INTO invoices DEFAULT VALUES")
    assert_linked_as(db, "objectid")
    db.execute(CONVERT_BACK)
    db.execute("DROP TABLE orders; DROP EXTENSION objectid")
    assert_linked_as(db, "character varying")


def test_keys_that_differ_in_case_stop_the_conversion_whole(db):
    db.execute("INSERT INTO invoices VALUES (%s)", [INVOICE.upper()])
    with pytest.raises(psycopg.errors.UniqueViolation):
        db.execute(CONVERT)
    db.execute("ROLLBACK")
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        db.execute("DELETE FROM invoices")


def test_string_column_must_not_reference_an_objectid_key(installation, db):
    convert_the_key_alone = "ALTER TABLE invoices ALTER id TYPE objectid"
    if installation.major >= 18:
        with pytest.raises(psycopg.Error, match="cannot be implemented|collatable"):
            db.execute(convert_the_key_alone)
    else:
        db.execute(convert_the_key_alone)
        with pytest.raises(psycopg.Error, match="cache lookup failed for collation 0"):
            db.execute("DELETE FROM invoices")
