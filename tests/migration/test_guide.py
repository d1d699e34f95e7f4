"""The migration guide's own commands, checked against MongoDB's answers."""

from datetime import UTC, datetime, timedelta

import pytest
from bson import ObjectId

from tests.support import mongo_shop
from tests.support.guide import StepFailed, edited, rows
from tests.support.mongo_shop import ORDERS, as_hex, as_hex_list, as_id, order_rows, select

OTHER_EXPORTS = ["From a dump", "From a JSON array"]


def test_whole_guide_runs_in_order_and_finds_nothing_wrong(loaded, mongo, target):
    rest = ["Check", "Catch up", "Verify", "Add foreign keys", "The way back"]
    headings = list(dict.fromkeys(block.heading for block in loaded.blocks))
    assert headings == ["Export", *OTHER_EXPORTS, "Load", rest[0], "If INSERT fails", *rest[1:]]
    assert [row for heading in rest for row in rows(loaded.follow(heading))] == []

    expected = order_rows(mongo.orders)
    assert target.execute(ORDERS).fetchall() == expected
    assert {row[-2] for row in expected} == {None, "", *mongo_shop.AWKWARD_TEXT}
    returned = select(mongo.returned_orders, "$_id", "$customer", "$products", "$placedAt")
    products = {"$map": {"input": "$products", "in": as_id("$$this")}}
    assert returned == select(mongo.orders, "$_id", as_id("$customer"), products, "$placedAt")


@pytest.mark.parametrize("export", OTHER_EXPORTS)
def test_other_exports_give_the_same_rows(guide, mongo, target, export):
    mongo_shop.fill(mongo)
    guide.follow(export, "Load")
    assert target.execute(ORDERS).fetchall() == order_rows(mongo.orders)


def test_pretty_array_with_a_byte_order_mark_gives_the_same_rows(guide, mongo, target):
    mongo_shop.fill(mongo)
    [split] = guide.commands("From a JSON array")
    pretty = r"--pretty | sed '1s/^/\xef\xbb\xbf/; s/$/\r/' > orders.json"
    guide.run(edited(split, "--out=orders.json", pretty))
    guide.follow("Load")
    assert target.execute(ORDERS).fetchall() == order_rows(mongo.orders)


def test_missing_key_gives_null_and_a_string_is_read_as_typed(guide, mongo, target):
    mongo.orders.insert_one({"placedAt": "01/02/2024"})
    guide.environment |= {"PGDATESTYLE": "ISO, DMY", "PGTZ": "Asia/Tokyo"}
    guide.follow("Export")
    create, load = guide.commands("Load")
    guide.run(edited(create, "points     bigint", "points bigint DEFAULT 1"))
    guide.run(load)
    found = target.execute('SELECT "placedAt", points FROM orders').fetchall()
    assert found == [(datetime(2024, 1, 31, 15, tzinfo=UTC), None)]


def test_times_equal_the_drivers_and_until_2038_the_servers(loaded, mongo, target):
    times = target.execute("SELECT objectid_timestamp(_id) FROM orders ORDER BY _id")
    answers = select(mongo.orders, "$_id", {"$toDate": "$_id"})
    for (ours,), (id, to_date) in zip(times, answers, strict=True):
        assert ours == id.generation_time
        assert ours - to_date == timedelta(seconds=2**32 if id.binary[0] >= 0x80 else 0)


def test_time_ranges_hold_the_same_orders(loaded, mongo, target):
    # Each bound is the second of some order, where an off-by-one would show.
    times = sorted(id.generation_time for id in mongo.orders.distinct("_id"))
    query = """SELECT _id FROM orders
               WHERE objectid_timestamp(_id) >= %s AND objectid_timestamp(_id) < %s ORDER BY _id"""
    for first, last in [(0, 1), (10, 11), (100, 400), (900, -2), (-3, -1)]:
        start, end = times[first], times[last]
        bounds = {"$gte": ObjectId.from_datetime(start), "$lt": ObjectId.from_datetime(end)}
        expected = select(mongo.orders, as_hex("$_id"), stages=[{"$match": {"_id": bounds}}])
        assert expected
        assert target.execute(query, [start, end]).fetchall() == expected


def test_joins_equal_lookups_once_references_are_ids(loaded, mongo, target):
    def lookup(reference):
        link = {"from": "customers", "localField": "key", "foreignField": "_id", "as": "buyer"}
        stages = [{"$set": {"key": reference}}, {"$lookup": link}, {"$unwind": "$buyer"}]
        return select(mongo.orders, as_hex("$_id"), as_hex("$buyer._id"), stages=stages)

    join = "SELECT o._id, c._id FROM orders o JOIN customers c ON c._id = customer ORDER BY 1"
    joined = target.execute(join).fetchall()
    assert joined == lookup(as_id("$customer"))
    assert set() < set(lookup("$customer")) < set(joined)


def test_array_search_finds_the_same_orders(loaded, mongo, target):
    query = "SELECT _id FROM orders WHERE products @> ARRAY[%s::objectid] ORDER BY _id"
    for product in mongo_shop.EDGE_IDS:
        stages = [{"$set": {"all": as_hex_list("$products")}}, {"$match": {"all": product}}]
        expected = select(mongo.orders, as_hex("$_id"), stages=stages)
        assert expected
        assert target.execute(query, [product]).fetchall() == expected


def id_aged(**age):
    return ObjectId.from_datetime(datetime.now(UTC) - timedelta(**age))


def test_catch_up_adds_new_orders_once(loaded, mongo, target):
    mongo.orders.insert_many([{"_id": ObjectId()}, {"_id": id_aged(minutes=5)}])
    loaded.follow("Catch up")
    assert target.execute(ORDERS).fetchall() == order_rows(mongo.orders)
    [(fetched,)] = target.execute("SELECT count(*) FROM orders_json")
    assert fetched == mongo.orders.count_documents({"_id": {"$gt": id_aged(hours=1)}}) < 10


def test_verify_finds_what_catch_up_misses(loaded, mongo):
    updated, deleted = [order["_id"] for order in mongo.orders.find().limit(2)]
    late, string = id_aged(hours=1), str(ObjectId())
    mongo.orders.insert_many([{"_id": late}, {"_id": string}])
    mongo.orders.update_one({"_id": updated}, {"$set": {"shipping": {"note": "changed"}}})
    mongo.orders.delete_one({"_id": deleted})
    loaded.follow("Catch up")
    assert sorted(rows(loaded.follow("Verify"))) == sorted(
        [["MongoDB", str(id)] for id in (updated, late, string)]
        + [["PostgreSQL", str(id)] for id in (updated, deleted)]
    )


def test_bad_references_catch_up_and_are_then_listed(loaded, mongo, target):
    dangling, no_id, nobody = ObjectId(), ObjectId(), ObjectId()
    mongo.orders.insert_many([{"_id": dangling, "customer": nobody}, {"_id": no_id, "store": 7}])
    loaded.follow("Catch up")
    list_them, add_keys = loaded.commands("Add foreign keys")
    assert rows(loaded.run(list_them)) == [[str(dangling), str(nobody)], [str(no_id), "7"]]

    with pytest.raises(StepFailed, match="cannot cast jsonb numeric"):
        loaded.run(add_keys)
    target.execute("DELETE FROM orders WHERE _id = %s", [str(no_id)])
    with pytest.raises(StepFailed, match="violates foreign key constraint"):
        loaded.run(add_keys)
    loaded.run(edited(add_keys, "REFERENCES customers", "REFERENCES customers NOT VALID"))


def test_ids_made_by_postgresql_return_as_objectids(loaded, mongo, target):
    made = target.execute("""
        INSERT INTO orders (customer, products)
        SELECT objectid_generate(), ARRAY[objectid_generate(), NULL] FROM generate_series(1, 100)
        RETURNING _id::bytea, customer::bytea, products[1]::bytea, objectid_timestamp(_id)
    """).fetchall()
    loaded.follow("The way back")

    new = [{"$match": {"_id": {"$nin": mongo.orders.distinct("_id")}}}]
    columns = ["$_id", "$customer", "$products", {"$toDate": "$_id"}]
    assert select(mongo.returned_orders, *columns, stages=new) == [
        (ObjectId(id), ObjectId(customer), [ObjectId(product), None], time)
        for id, customer, product, time in made
    ]
