"""The migration guide's own commands, checked against MongoDB's answers."""

from datetime import UTC, datetime, timedelta

import pytest
from bson import ObjectId

from tests.migration import shop
from tests.migration.guide import BLOCKS, StepFailed, commands, rows
from tests.migration.shop import as_hex, as_hex_list, as_id, order_rows, select

ORDERS = "SELECT _id, customer, products::text[], warehouse, note FROM orders ORDER BY _id"


def test_whole_guide_runs_in_order_and_finds_nothing_wrong(guide, mongo, target):
    shop.fill(mongo)
    printed = guide.follow(*dict.fromkeys(block.heading for block in BLOCKS))
    assert [row for output in printed for row in rows(output)] == []
    assert target.execute(ORDERS).fetchall() == order_rows(mongo.returned_orders)
    assert order_rows(mongo.returned_orders) == order_rows(mongo.orders)


def test_csv_gives_the_same_rows_in_the_same_order(migrated, mongo, target):
    name = {"$cond": [{"$eq": ["$name", ""]}, None, "$name"]}  # CSV cannot tell "" from null.
    references = [as_hex("$referrer"), as_hex_list("$wishlist"), as_hex("$store")]
    expected = select(mongo.customers, as_hex("$_id"), name, *references)
    query = "SELECT _id, name, referrer, wishlist::text[], store FROM customers ORDER BY _id"
    assert target.execute(query).fetchall() == expected
    assert {row[1] for row in expected} == {None, *shop.AWKWARD_TEXT}


def test_json_lines_give_the_same_rows_in_the_same_order(migrated, mongo, target):
    expected = order_rows(mongo.orders)
    assert target.execute(ORDERS).fetchall() == expected
    assert {row[4] for row in expected} == {None, "", *shop.AWKWARD_TEXT}


def test_times_equal_the_drivers_and_until_2038_the_servers(migrated, mongo, target):
    times = target.execute("SELECT objectid_timestamp(_id) FROM orders ORDER BY _id")
    answers = select(mongo.orders, "$_id", {"$toDate": "$_id"})
    for (ours,), (id, to_date) in zip(times, answers, strict=True):
        assert ours == id.generation_time
        assert ours - to_date == timedelta(seconds=2**32 if id.binary[0] >= 0x80 else 0)


def test_time_ranges_hold_the_same_orders(migrated, mongo, target):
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


def test_joins_equal_lookups_once_references_are_ids(migrated, mongo, target):
    def lookup(reference):
        link = {"from": "customers", "localField": "key", "foreignField": "_id", "as": "buyer"}
        stages = [{"$set": {"key": reference}}, {"$lookup": link}, {"$unwind": "$buyer"}]
        return select(mongo.orders, as_hex("$_id"), as_hex("$buyer._id"), stages=stages)

    join = "SELECT o._id, c._id FROM orders o JOIN customers c ON c._id = customer ORDER BY 1"
    joined = target.execute(join).fetchall()
    assert joined == lookup(as_id("$customer"))
    assert set() < set(lookup("$customer")) < set(joined)


def test_array_search_finds_the_same_orders(migrated, mongo, target):
    query = "SELECT _id FROM orders WHERE products @> ARRAY[%s::objectid] ORDER BY _id"
    for product in shop.EDGE_IDS:
        stages = [{"$set": {"all": as_hex_list("$products")}}, {"$match": {"all": product}}]
        expected = select(mongo.orders, as_hex("$_id"), stages=stages)
        assert expected
        assert target.execute(query, [product]).fetchall() == expected


def id_aged(**age):
    return ObjectId.from_datetime(datetime.now(UTC) - timedelta(**age))


def test_catch_up_adds_new_orders_once(migrated, mongo, target):
    mongo.orders.insert_many([{"_id": ObjectId()}, {"_id": id_aged(minutes=5)}])
    migrated.follow("Catch up")
    assert target.execute(ORDERS).fetchall() == order_rows(mongo.orders)
    [(fetched,)] = target.execute("SELECT count(*) FROM orders_json")
    assert fetched == mongo.orders.count_documents({"_id": {"$gt": id_aged(hours=1)}}) < 10


def test_verify_finds_what_catch_up_misses(migrated, mongo):
    updated, deleted = [order["_id"] for order in mongo.orders.find().limit(2)]
    late, string = id_aged(hours=1), str(ObjectId())
    mongo.orders.insert_many([{"_id": late}, {"_id": string}])
    mongo.orders.update_one({"_id": updated}, {"$set": {"shipping": {"note": "changed"}}})
    mongo.orders.delete_one({"_id": deleted})
    migrated.follow("Catch up")

    compare_ids, export, compare_rows = commands("Verify")
    with pytest.raises(StepFailed) as failure:
        migrated.run(compare_ids)
    differences = {line for line in str(failure.value).splitlines() if line[0] in "<>"}
    assert differences == {f"< {string}", f"< ObjectId({late})", f"> ObjectId({deleted})"}
    migrated.run(export)
    assert sorted(rows(migrated.run(compare_rows))) == sorted(
        [["MongoDB", str(id)] for id in (updated, late, string)]
        + [["PostgreSQL", str(id)] for id in (updated, deleted)]
    )


def test_ids_made_by_postgresql_return_as_objectids(migrated, mongo, target):
    made = target.execute("""
        WITH customer AS (INSERT INTO customers DEFAULT VALUES RETURNING _id)
        INSERT INTO orders (customer, products, note)
        SELECT _id, ARRAY[objectid_generate(), NULL], 'new' FROM customer, generate_series(1, 100)
        RETURNING _id::bytea, customer::bytea, products[1]::bytea, objectid_timestamp(_id)
    """).fetchall()
    migrated.follow("To MongoDB")

    new = [{"$match": {"shipping.note": "new"}}]
    columns = ["$_id", "$customer", "$products", {"$toDate": "$_id"}]
    assert select(mongo.returned_orders, *columns, stages=new) == [
        (ObjectId(id), ObjectId(customer), [ObjectId(product), None], time)
        for id, customer, product, time in made
    ]
    assert order_rows(mongo.returned_orders) == target.execute(ORDERS).fetchall()
