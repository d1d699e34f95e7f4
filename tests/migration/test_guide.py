"""The migration guide's own commands, checked against MongoDB's answers."""

import json
import random
import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from bson import ObjectId

from tests.migration.guide import move_shop
from tests.support import mongo_shop
from tests.support.manual import Block, StepFailed, visible_lines
from tests.support.mongo_shop import as_hex, as_id, check_moved, select


@contextmanager
def being_written(mongo):
    """Documents are added, changed, replaced and deleted all the while."""
    rng, stop = random.Random(0), threading.Event()
    ids = mongo.orders.distinct("_id")
    writes = [
        lambda id: ids.append(mongo.orders.insert_one({"lines": [line()]}).inserted_id),
        lambda id: mongo.orders.update_one({"_id": id}, {"$set": {"total": rng.random()}}),
        lambda id: mongo.orders.update_one({"_id": id}, {"$unset": {"customer": 1, "placedAt": 1}}),
        lambda id: mongo.orders.update_one({"_id": id}, {"$set": {"lines": [line()]}}),
        lambda id: mongo.orders.replace_one(
            {"_id": id}, {"shipping": {"note": "new"}}, upsert=True
        ),
        lambda id: mongo.orders.delete_one({"_id": id}),
        lambda id: mongo.customers.update_one({"_id": id}, {"$set": {"name": "new"}}, upsert=True),
        lambda id: mongo.customers.find_one_and_delete({}),
        lambda id: mongo.elsewhere.insert_one({}),
    ]

    def line():
        return {"product": ObjectId(), "qty": rng.randrange(9)}

    def write_once():
        for write in writes:
            write(rng.choice(ids))

    def keep_writing():
        while not stop.wait(0.05):
            write_once()

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()
    write_once()


def test_whole_guide_prints_what_it_shows(guide, mongo, target):
    mongo_shop.fill(mongo)
    for heading, printed in move_shop(guide).items():
        if heading in ["Propose", "Load", "Foreign keys"]:
            shown = visible_lines(guide.shown_output(heading))
            assert visible_lines(printed)[: len(shown)] == shown
    check_moved(mongo, target)

    check_ids_mean_the_same(mongo, target)
    [(made,)] = target.execute("INSERT INTO orders DEFAULT VALUES RETURNING _id")
    differing = guide.follow("Finish").split()[-1]
    assert int(differing) == mongo.orders.count_documents({"placedAt": {"$type": "date"}})
    keys = "SELECT conname FROM pg_constraint WHERE contype = 'f' ORDER BY 1"
    assert {"order_lines_parent_id_fkey", "orders_customer_fkey"} < {
        k for (k,) in target.execute(keys)
    }

    guide.follow("The way back")
    assert mongo.returned_orders.delete_one({"_id": ObjectId(made)}).deleted_count == 1
    returned = select(mongo.returned_orders, "$_id", "$customer", "$placedAt", "$shipping.note")
    assert returned == select(
        mongo.orders, "$_id", as_id("$customer"), "$placedAt", "$shipping.note"
    )
    [shown] = [block.text for block in guide.blocks if block.language == "js"]
    lookup = json.loads(shown[shown.index("(") + 1 : shown.rindex(")")])
    recipients = select(mongo.returned_orders, "$_id", "$to._id", stages=lookup)
    assert recipients == select(mongo.orders, "$_id", "$to._id", stages=lookup)
    assert sum(bool(found) for _, found in recipients) > 300


def check_ids_mean_the_same(mongo, target):
    times = target.execute("SELECT objectid_timestamp(_id) FROM customers ORDER BY _id")
    answers = select(mongo.customers, "$_id", {"$toDate": "$_id"})
    for (ours,), (id, to_date) in zip(times, answers, strict=True):
        assert ours == id.generation_time
        # MongoDB's own $toDate reads the seconds as signed.
        assert ours - to_date == timedelta(seconds=2**32 if id.binary[0] >= 0x80 else 0)

    # Each bound is the second of some order, where an off-by-one would show.
    times = sorted(id.generation_time for id in mongo.orders.distinct("_id"))
    query = """SELECT _id FROM orders
               WHERE objectid_timestamp(_id) >= %s AND objectid_timestamp(_id) < %s ORDER BY _id"""
    for start, end in [(times[0], times[1]), (times[100], times[400]), (times[-3], times[-1])]:
        bounds = {"$gte": ObjectId.from_datetime(start), "$lt": ObjectId.from_datetime(end)}
        expected = select(mongo.orders, as_hex("$_id"), stages=[{"$match": {"_id": bounds}}])
        assert target.execute(query, [start, end]).fetchall() == expected != []

    link = {"from": "customers", "localField": "key", "foreignField": "_id", "as": "buyer"}
    stages = [{"$set": {"key": as_id("$customer")}}, {"$lookup": link}, {"$unwind": "$buyer"}]
    join = "SELECT o._id, c._id FROM orders o JOIN customers c ON c._id = customer ORDER BY 1"
    expected = select(mongo.orders, as_hex("$_id"), as_hex("$buyer._id"), stages=stages)
    assert target.execute(join).fetchall() == expected != []


@pytest.mark.parametrize("way", ["From a full export", "From a change stream"])
def test_cut_over_carries_every_write(guide, mongo, target, way):
    mongo_shop.fill(mongo)
    with being_written(mongo):
        guide.follow("Before the export")
        move_shop(guide)
    with pytest.raises(AssertionError):
        check_moved(mongo, target)

    if way == "From a full export":
        guide.follow("Export", way)
    else:
        guide.follow(way)
        assert target.execute("SELECT count(*) FROM orders_json").fetchone()[0] < 1000
    check_moved(mongo, target)


def test_change_stream_ends_when_idle_and_refuses_no_position_or_a_drop(guide, mongo, target):
    mongo.orders.insert_one({})
    mongo.elsewhere.insert_one({})
    fetch_changes, _ = guide.commands("From a change stream")
    with pytest.raises(StepFailed, match="'' is no position"):
        guide.run(fetch_changes)
    guide.follow("Before the export")
    assert guide.run(fetch_changes) == (
        "Staged 0 documents in customers_json.\nStaged 0 documents in orders_json.\n"
    )
    mongo.orders.drop()
    with pytest.raises(StepFailed, match="After a drop, export the whole collection"):
        guide.run(fetch_changes)


def test_csv_gives_the_same_customers(guide, mongo, target):
    mongo_shop.fill(mongo)
    guide.follow("Migrating from MongoDB", "CSV")
    target.execute(
        *target.execute("SELECT objectid_migrate.propose('customers_json', 'customers')").fetchone()
    )
    target.execute("SELECT objectid_migrate.load('customers', 'customers_json')")
    name = {"$cond": [{"$eq": ["$name", ""]}, None, "$name"]}
    assert target.execute(mongo_shop.CUSTOMERS).fetchall() == mongo_shop.customer_rows(mongo, name)


def test_statement_of_version_0_2_0_still_loads(guide, mongo, target):
    mongo_shop.fill(mongo)
    export = 'mongoexport --uri="$MONGODB_URI" --collection=orders --out=orders.jsonl'
    load = r"""
        CREATE TABLE orders (
            _id objectid PRIMARY KEY, customer objectid, "placedAt" timestamptz, shipping jsonb);
        CREATE TABLE orders_json (doc jsonb CHECK (doc ? '_id'));
        \copy orders_json FROM 'orders.jsonl' (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')
        INSERT INTO orders
        SELECT o.*
        FROM orders_json, jsonb_populate_record(NULL::orders, objectid_plain_json(doc)) AS o;
    """
    guide.run(Block("", "sh", export))
    guide.run(Block("", "sql", load))
    query = """SELECT _id, customer, "placedAt", shipping->>'note' FROM orders ORDER BY _id"""
    columns = [as_hex("$_id"), as_hex("$customer"), "$placedAt", "$shipping.note"]
    assert target.execute(query).fetchall() == select(mongo.orders, *columns)
