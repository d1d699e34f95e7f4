"""What the guide says of files that COPY refuses or would misread."""

import codecs
import re

import pytest
from bson import DBRef, ObjectId

from tests.migration.guide import StepFailed, commands
from tools.installation import PROJECT

POINTS_TO_NUL, LOAD_CSV = commands("CSV")
PAGE = (PROJECT / "docs/migration.md").read_text()
CSV, JSON = "customers.csv", "orders.jsonl"
LOAD_HEADING = {CSV: "CSV", JSON: "JSON lines"}


@pytest.fixture
def export(guide, mongo):
    def export(text="café", referrer=None):
        mongo.customers.insert_many([{"name": text, "referrer": referrer}, {"name": "last"}])
        mongo.orders.insert_many([{"shipping": {"note": text}}, {}])
        guide.follow("Export", "Load")

    return export


def edit(path, pattern, replacement):
    path.write_bytes(re.sub(pattern, replacement, path.read_bytes()))


def assert_refused(guide, file, error):
    assert f"`{error}`" in PAGE
    with pytest.raises(StepFailed, match=re.escape(error)):
        guide.follow(LOAD_HEADING[file])


@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "error"),
    [
        (CSV, rb"^", codecs.BOM_UTF8, "column name mismatch in header line"),
        (CSV, rb"^.*\n", b"", "column name mismatch in header line"),
        (CSV, rb"^", b"Customers\n", "wrong number of fields in header line"),
        (CSV, rb"\Z", b"\n", "missing data for column"),
        (CSV, rb"\Z", b",,,,\n", "violates not-null constraint"),
        (CSV, rb"\n\Z", b"\r\n", "unquoted carriage return found"),
        (JSON, rb"\Z", b"\n", "violates not-null constraint"),
        (JSON, rb",", b",\n", "invalid input syntax for type json"),
        (JSON, rb"(.+)\n(.+)", rb"[\1,\2]", "violates check constraint"),
    ],
)
def test_damaged_file_is_refused(guide, export, file, pattern, replacement, error):
    export()
    edit(guide.directory / file, pattern, replacement)
    assert_refused(guide, file, error)


@pytest.mark.parametrize(
    ("pattern", "replacement", "error", "option", "remedy"),
    [
        (b",", b";", "wrong number of fields in header line", "MATCH", "MATCH, DELIMITER ';'"),
        ("é".encode(), b"\xe9", "invalid byte sequence for encoding", "'UTF8'", "'WIN1252'"),
        (
            rb",(?=[,\n])",
            b',""',
            'invalid input syntax for type objectid: ""',
            "MATCH",
            "MATCH, FORCE_NULL (referrer, wishlist, store)",
        ),
        (
            rb"(?m)^([^,]*),([^,]*),([^,]*)",
            rb"\3,\2,\1",
            "column name mismatch in header line",
            "customers FROM",
            "customers (referrer, name, _id, wishlist, store) FROM",
        ),
    ],
)
def test_remedy_loads_the_same_rows(
    guide, export, mongo, target, pattern, replacement, error, option, remedy
):
    export()
    edit(guide.directory / CSV, pattern, replacement)
    assert_refused(guide, CSV, error)
    target.execute("DROP TABLE customers")
    guide.run(LOAD_CSV._replace(text=LOAD_CSV.text.replace(option, remedy)))
    assert target.execute("TABLE customers").fetchall() == [
        (str(found["_id"]), found["name"], None, None, None) for found in mongo.customers.find()
    ]


def test_nul_is_found_before_psql_drops_text(guide, export, target):
    export("kept\0lost\nkept")
    with pytest.raises(StepFailed, match="line 2"):
        guide.run(POINTS_TO_NUL)
    assert_refused(guide, JSON, "unsupported Unicode escape sequence")
    guide.run(LOAD_CSV)
    assert target.execute("SELECT name FROM customers").fetchall() == [("keptkept",), ("last",)]


def test_end_of_data_marker_in_text_loads_from_json(guide, export, installation, target):
    text = "before\n\\.\nafter"
    export(text)
    if installation.major < 18:
        assert_refused(guide, CSV, "unterminated CSV quoted field")
    else:
        guide.follow("CSV")
        assert target.execute("SELECT name FROM customers").fetchall() == [(text,), ("last",)]
    guide.follow("JSON lines")
    assert target.execute("SELECT note FROM orders").fetchall() == [(text,), (None,)]


def test_dbref_in_a_csv_column_of_ids_is_refused(guide, export):
    export(referrer=DBRef("customers", ObjectId()))
    with pytest.raises(StepFailed, match="invalid input syntax for type objectid"):
        guide.follow("CSV")
