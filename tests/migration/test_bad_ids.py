"""The guide's checks list exactly the values that stop a load or a key."""

import pytest
from bson import DBRef, ObjectId

from tests.manual import visible_lines
from tests.migration import shop
from tests.migration.guide import StepFailed, commands, rows, shown_output

CHECKS = "Find bad and colliding ids"
TWIN = "660000000000000000000001"
TWINS = [{"_id": ObjectId(TWIN)}, {"_id": TWIN}]


@pytest.fixture(autouse=True)
def good_documents(mongo):
    shop.fill(mongo)


def test_checks_print_what_the_guide_shows(guide, mongo, target):
    mongo.customers.insert_many(
        [{"_id": "admin"}, {"_id": ObjectId("650000000000000000000003"), "referrer": "n/a"}]
    )
    bad_references = {"customer": "", "products": [ObjectId(), "abcdefghijkl"]}
    mongo.orders.insert_many(
        [{"_id": 42}, {"_id": ObjectId("660000000000000000000002"), **bad_references}, *TWINS]
    )
    guide.follow("Export", "Load")
    with pytest.raises(StepFailed, match='invalid input syntax for type objectid: "admin"'):
        guide.follow("CSV")
    assert target.execute("TABLE customers").fetchall() == []
    with pytest.raises(StepFailed, match="cannot cast jsonb numeric to type objectid"):
        guide.follow("JSON lines")

    for printed, shown in zip(guide.follow(CHECKS), shown_output(CHECKS), strict=True):
        assert visible_lines(printed) == visible_lines(shown)


def test_id_and_its_string_load_but_stop_the_key(guide, mongo):
    mongo.orders.insert_many(TWINS)
    guide.follow("Export", "Load", "CSV", "JSON lines")
    with pytest.raises(StepFailed, match=rf"Key \(_id\)=\({TWIN}\) is duplicated"):
        guide.follow("Add keys and defaults")


def test_dangling_reference_is_listed_and_stops_the_foreign_key(guide, mongo):
    order, nobody = ObjectId(), ObjectId()
    mongo.orders.insert_one({"_id": order, "customer": DBRef("customers", nobody)})
    guide.follow("Export", "Load", "CSV", "JSON lines")
    list_dangling, add_keys = commands("Add keys and defaults")
    assert rows(guide.run(list_dangling)) == [[str(order), str(nobody)]]
    with pytest.raises(StepFailed, match="violates foreign key constraint"):
        guide.run(add_keys)
