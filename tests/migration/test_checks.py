"""The guide names the document behind each failure of a load, and the keys that it would drop."""

import codecs
import re

import pytest
from bson import Binary, DatetimeMS, DBRef, Int64, ObjectId, json_util

from tests.support import mongo_shop
from tests.support.guide import StepFailed, edited, rows
from tests.support.manual import visible_lines
from tests.support.mongo_shop import ORDERS, order_rows

FIND_FAILURES = "If INSERT fails"


def numbered(number):
    return ObjectId(f"66{number:022}")


def test_checks_print_what_the_guide_shows(guide, mongo, target):
    mongo_shop.fill(mongo)
    mongo.orders.insert_many(
        [
            {"_id": numbered(1), "__v": 0},
            {"_id": 42},
            {"_id": numbered(2), "__v": 0, "placedat": None, "customer": "n/a"},
            {"_id": numbered(3), "products": numbered(9)},
            {"_id": str(numbered(1))},
        ]
    )
    guide.follow("Export")
    with pytest.raises(StepFailed, match="invalid input syntax for type objectid"):
        guide.follow("Load")
    for heading in ["Check", FIND_FAILURES]:
        assert visible_lines(guide.follow(heading)) == visible_lines(guide.shown_output(heading))
    assert target.execute("TABLE orders").fetchall() == []


def test_every_kind_of_failure_is_listed_and_the_rest_then_loads(guide, mongo, target):
    faults = [
        ({"customer": ""}, 'type objectid: ""'),
        ({"customer": [numbered(0)]}, "type objectid"),
        ({"customer": DBRef("customers", numbered(0))}, "type objectid"),
        ({"products": [numbered(0), "abcdefghijkl"]}, "abcdefghijkl"),
        ({"products": [[numbered(0)], numbered(0)]}, "expected JSON array"),
        ({"products": {"first": numbered(0)}}, "expected JSON array"),
        ({"placedAt": "soon"}, "soon"),
        ({"placedAt": DatetimeMS(2**63 - 1)}, 'out-of-range $date value at $."placedAt"'),
        ({"shipping": {"at": [DatetimeMS(-(2**63))]}}, '$date value at $."shipping"."at"[0]'),
        ({"total": "1,5"}, "type numeric"),
        ({"points": 5.0}, 'type bigint: "5.0"'),
        ({"token": Binary(bytes(16), 3)}, "type uuid"),
        ({"signature": "a\\b"}, "type bytea"),
        ({"points": Int64(13)}, "violates check constraint"),
    ]
    mongo_shop.fill(mongo)
    expected = order_rows(mongo.orders)
    bad = mongo.orders.insert_many([fields for fields, _ in faults]).inserted_ids
    guide.follow("Export")
    create, load = guide.commands("Load")
    guide.run(edited(create, "points     bigint", "points bigint CHECK (points <> 13)"))
    with pytest.raises(StepFailed):
        guide.run(load)

    listed = {json_util.loads(id): error for id, error in rows(guide.follow(FIND_FAILURES))}
    assert listed.keys() == set(bad)
    for id, (_, cause) in zip(bad, faults, strict=True):
        assert cause in listed[id]

    mongo.orders.delete_many({"_id": {"$in": bad}})
    target.execute("TRUNCATE orders_json")
    guide.follow("Export")
    guide.run(load)
    assert target.execute(ORDERS).fetchall() == expected


def test_failed_catch_up_lists_only_its_bad_document(loaded, mongo):
    bad = mongo.orders.insert_one({"customer": "n/a"}).inserted_id
    with pytest.raises(StepFailed, match="n/a"):
        loaded.follow("Catch up")
    [check] = loaded.commands(FIND_FAILURES)
    skipping_overlap = edited(check, "json(doc));", "json(doc)) ON CONFLICT (_id) DO NOTHING;")
    assert [json_util.loads(id) for id, _ in rows(loaded.run(skipping_overlap))] == [bad]


def test_nul_in_mongodb_stops_copy_and_grep_lists_it(guide, mongo):
    mongo.orders.insert_many({"_id": numbered(n), "note": "\0" * (n % 2)} for n in [1, 2, 3])
    [export] = guide.commands("Export")
    [grep] = re.findall("`(grep .*?)`", guide.text)
    listed = guide.run(export._replace(text=f"{export.text}{grep} orders.jsonl"))
    assert [line.partition(":")[0] for line in listed.splitlines()] == ["1", "3"]
    error = "unsupported Unicode escape sequence"
    assert f"`{error}`" in guide.text
    with pytest.raises(StepFailed, match=f"(?s){error}.*orders_json, line 1.*{numbered(1)}"):
        guide.follow("Load")


@pytest.fixture
def damaged(guide, mongo):
    def export(pattern, replacement):
        mongo.orders.insert_many({"_id": numbered(n), "shipping": {"note": "café"}} for n in [1, 2])
        guide.follow("Export")
        file = guide.directory / "orders.jsonl"
        file.write_bytes(re.sub(pattern, replacement, file.read_bytes()))

    return export


@pytest.mark.parametrize(
    ("pattern", "replacement", "error", "place"),
    [
        (b",", b",\n", "invalid input syntax for type json", f"line 1.*{numbered(1)}"),
        (b"^", codecs.BOM_UTF8, "invalid input syntax for type json", f"line 1.*{numbered(1)}"),
        (rb"(.+)\n(.+)", rb"[\1,\2]", "violates check constraint", f"line 1.*{numbered(1)}"),
        ("é".encode(), b"\xe9", "invalid byte sequence for encoding", "line 1"),
        (rb"\n\Z", b"\r\n", "unquoted carriage return found", "line 2"),
    ],
)
def test_damaged_file_is_refused_with_its_place(guide, damaged, pattern, replacement, error, place):
    damaged(pattern, replacement)
    assert f"`{error}`" in guide.text
    with pytest.raises(StepFailed, match=f"(?s){error}.*COPY orders_json, {place}"):
        guide.follow("Load")


@pytest.mark.parametrize(
    ("pattern", "replacement", "encoding"),
    [
        (b"\n", b"\n\n", "UTF8"),
        (b"\n", b"\r\n", "UTF8"),
        (rb"\n\Z", b"", "UTF8"),
        ("é".encode(), b"\xe9", "WIN1252"),
    ],
)
def test_resaved_file_loads_the_same(guide, damaged, mongo, target, pattern, replacement, encoding):
    damaged(pattern, replacement)
    create, load = guide.commands("Load")
    guide.run(create)
    guide.run(edited(load, "UTF8", encoding))
    assert target.execute(ORDERS).fetchall() == order_rows(mongo.orders)
