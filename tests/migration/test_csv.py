"""docs/csv.md: its load, and what it says of files that COPY refuses or would misread."""

import codecs
import re

import pytest
from bson import DBRef, ObjectId

from tests.support import mongo_shop
from tests.support.guide import StepFailed, edited
from tests.support.manual import visible_lines
from tests.support.mongo_shop import as_hex, as_hex_list, select


def test_csv_gives_the_same_rows_in_the_same_order(loaded, mongo, target):
    name = {"$cond": [{"$eq": ["$name", ""]}, None, "$name"]}  # CSV cannot tell "" from null.
    references = [as_hex("$referrer"), as_hex_list("$wishlist"), as_hex("$store")]
    expected = select(mongo.customers, as_hex("$_id"), name, *references)
    query = "SELECT _id, name, referrer, wishlist::text[], store FROM customers ORDER BY _id"
    assert target.execute(query).fetchall() == expected
    assert {row[1] for row in expected} == {None, *mongo_shop.AWKWARD_TEXT}


def test_check_prints_what_the_page_shows(csv_guide, mongo, target):
    mongo_shop.fill(mongo)
    mongo.customers.insert_many(
        [{"_id": "admin"}, {"_id": ObjectId("650000000000000000000003"), "referrer": "n/a"}]
    )
    with pytest.raises(StepFailed, match='invalid input syntax for type objectid: "admin"'):
        csv_guide.follow("Export", "Load")
    assert target.execute("TABLE customers").fetchall() == []
    check = "Find bad ids"
    assert visible_lines(csv_guide.follow(check)) == visible_lines(csv_guide.shown_output(check))


@pytest.fixture
def export(csv_guide, mongo):
    def export(text="café", referrer=None):
        mongo.customers.insert_many([{"name": text, "referrer": referrer}, {"name": "last"}])
        csv_guide.follow("Export")
        return csv_guide.directory / "customers.csv"

    return export


def edit(path, pattern, replacement):
    path.write_bytes(re.sub(pattern, replacement, path.read_bytes()))


def assert_refused(csv_guide, error):
    assert f"`{error}`" in csv_guide.text
    with pytest.raises(StepFailed, match=re.escape(error)):
        csv_guide.follow("Load")


@pytest.mark.parametrize(
    ("pattern", "replacement", "error"),
    [
        (rb"^", codecs.BOM_UTF8, "column name mismatch in header line"),
        (rb"^.*\n", b"", "column name mismatch in header line"),
        (rb"^", b"Customers\n", "wrong number of fields in header line"),
        (rb"\Z", b"\n", "missing data for column"),
        (rb"\Z", b",,,,\n", "violates not-null constraint"),
        (rb"\n\Z", b"\r\n", "unquoted carriage return found"),
    ],
)
def test_damaged_file_is_refused(csv_guide, export, pattern, replacement, error):
    edit(export(), pattern, replacement)
    assert_refused(csv_guide, error)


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
    csv_guide, export, mongo, target, pattern, replacement, error, option, remedy
):
    edit(export(), pattern, replacement)
    assert_refused(csv_guide, error)
    target.execute("DROP TABLE customers")
    _, load = csv_guide.commands("Load")
    csv_guide.run(edited(load, option, remedy))
    assert target.execute("TABLE customers").fetchall() == [
        (str(found["_id"]), found["name"], None, None, None) for found in mongo.customers.find()
    ]


def test_nul_is_found_before_psql_drops_text(csv_guide, export, target):
    export("kept\0lost\nkept")
    find_nul, load = csv_guide.commands("Load")
    with pytest.raises(StepFailed, match="line 2"):
        csv_guide.run(find_nul)
    csv_guide.run(load)
    assert target.execute("SELECT name FROM customers").fetchall() == [("keptkept",), ("last",)]


def test_end_of_data_marker_in_text_needs_psql_18(csv_guide, export, installation, target):
    text = "before\n\\.\nafter"
    export(text)
    if installation.major < 18:
        assert_refused(csv_guide, "unterminated CSV quoted field")
    else:
        csv_guide.follow("Load")
        assert target.execute("SELECT name FROM customers").fetchall() == [(text,), ("last",)]


def test_dbref_in_a_column_of_ids_is_refused(csv_guide, export):
    export(referrer=DBRef("customers", ObjectId()))
    with pytest.raises(StepFailed, match="invalid input syntax for type objectid"):
        csv_guide.follow("Load")
