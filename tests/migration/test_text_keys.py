"""The guide's conversion of string keys, and what it says of stopping half way."""

import psycopg
import pytest

from tests.migration.guide import StepFailed, commands

INVOICE = "507f1f77bcf86cd799439011"
CREATE, CONVERT = commands("Convert text keys")


@pytest.fixture(autouse=True)
def text_keys(guide):
    guide.follow("Load")
    guide.run(CREATE)


def assert_linked_as(target, type_name):
    join = """SELECT id::text, pg_typeof(id)::text, pg_typeof(invoice)::text
              FROM invoices JOIN payments ON invoice = id"""
    assert target.execute(join).fetchall() == [(INVOICE, type_name, type_name)]
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        target.execute("DELETE FROM invoices")


def test_keys_convert_and_convert_back(guide, target):
    guide.run(CONVERT)
    target.execute("INSERT INTO invoices DEFAULT VALUES")
    assert_linked_as(target, "objectid")
    guide.follow("To text keys")
    target.execute("DROP EXTENSION objectid")
    assert_linked_as(target, "character varying")


def test_keys_that_differ_in_case_stop_the_conversion_whole(guide, target):
    target.execute("INSERT INTO invoices VALUES (%s)", [INVOICE.upper()])
    with pytest.raises(StepFailed, match="is duplicated"):
        guide.run(CONVERT)
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        target.execute("DELETE FROM invoices")


def test_string_column_must_not_reference_an_objectid_key(installation, target):
    convert_the_key_alone = "ALTER TABLE invoices ALTER id TYPE objectid"
    if installation.major >= 18:
        with pytest.raises(psycopg.Error, match="cannot be implemented|collatable"):
            target.execute(convert_the_key_alone)
    else:
        target.execute(convert_the_key_alone)
        with pytest.raises(psycopg.Error, match="cache lookup failed for collation 0"):
            target.execute("DELETE FROM invoices")


def test_comparison_casts_the_text_side_unless_told_otherwise(target):
    target.execute("CREATE TABLE notes (subject text PRIMARY KEY); SET enable_seqscan = off")
    target.execute("INSERT INTO notes VALUES (%s), ('draft')", [INVOICE])
    query = f"SELECT subject FROM notes WHERE subject = '{INVOICE}'::objectid"

    def searches_the_index(query):
        return "Index Cond" in str(target.execute(f"EXPLAIN {query}").fetchall())

    assert not searches_the_index(query)
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        target.execute(query)
    assert searches_the_index(f"{query}::text")
    assert target.execute(f"{query}::text").fetchall() == [(INVOICE,)]
