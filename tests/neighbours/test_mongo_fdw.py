import os
from datetime import UTC, datetime

import psycopg
import pymongo
import pytest
from bson import ObjectId

from tests.support.manual import examples

FIRST, SECOND, CUSTOMER = "507f1f77bcf86cd799439011", "ffffffff0000000000000000", "ab" * 12
ORDERS = [
    {
        "_id": ObjectId(FIRST),
        "customer": ObjectId(CUSTOMER),
        "at": datetime(1969, 7, 20, tzinfo=UTC),
    },
    {"_id": ObjectId(SECOND), "customer": CUSTOMER.upper(), "total": 2**62 + 1},
    {"_id": ObjectId("0" * 24), "customer": None},
]
OF_ORDERS = "SERVER mongo OPTIONS (database 'shop', collection 'orders')"


@pytest.fixture
def db(edition_db):
    return edition_db


@pytest.fixture
def orders(db):
    """A MongoDB collection, which `db` reads by the recipe."""
    with pymongo.MongoClient(os.environ["MONGODB_URI"]) as client:
        client.shop.orders.insert_many(ORDERS)
        [create] = examples("mongo_fdw")
        db.execute(create.replace("27017", str(client.address[1])))
        yield client.shop.orders
        client.drop_database("shop")


def test_view_gives_every_id_and_value(db, orders):
    assert db.execute("SELECT * FROM mongo_orders ORDER BY id").fetchall() == [
        ("0" * 24, None, {"_id": "0" * 24, "customer": None}),
        (FIRST, CUSTOMER, {"_id": FIRST, "customer": CUSTOMER, "at": "1969-07-20T00:00:00.000Z"}),
        (SECOND, CUSTOMER, {"_id": SECOND, "customer": CUSTOMER.upper(), "total": 2**62 + 1}),
    ]


def test_view_filters_and_joins_by_id(db, orders):
    db.execute(f"CREATE TABLE customers AS SELECT objectid '{CUSTOMER}' AS id")
    found = db.execute("""
        SELECT o.id FROM mongo_orders o JOIN customers c ON c.id = o.customer
        WHERE objectid_timestamp(o.id) < '2020-01-01'
    """)
    assert found.fetchall() == [(FIRST,)]


def test_value_that_is_no_id_is_an_error(db, orders):
    orders.insert_one({"customer": "guest"})
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match="guest"):
        db.execute("SELECT customer FROM mongo_orders")


def test_writes_are_refused(db, orders):
    for write in ["INSERT INTO order_documents VALUES ('{}')", "DELETE FROM order_documents"]:
        with pytest.raises(psycopg.Error, match='must be "_id"'):
            db.execute(write)
    assert orders.count_documents({}) == len(ORDERS)


def test_other_foreign_tables_lose_ids_as_the_page_says(db, orders):
    db.execute(f"""
        CREATE FOREIGN TABLE beside (_id name, __doc json) {OF_ORDERS};
        CREATE FOREIGN TABLE fields (_id name, customer text) {OF_ORDERS}
    """)
    assert {id for id, _ in db.execute("TABLE beside")} == {None}
    assert dict(db.execute("TABLE fields").fetchall())[FIRST] is None
    db.execute(f"INSERT INTO fields VALUES ('{CUSTOMER}', 'new')")
    assert orders.find_one({"customer": "new"})["_id"] != ObjectId(CUSTOMER)
