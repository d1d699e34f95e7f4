"""docs/portable.md, and the migration guide as it amends it. test_changing.py has its last part."""

import pymongo
import pytest

from tests.support import mongo_shop
from tests.support.guide import Guide, StepFailed, edited, rows
from tools.installation import fetch
from tools.mongodb import running_mongodb


@pytest.fixture
def mongo():
    with running_mongodb() as uri, pymongo.MongoClient(uri, tz_aware=True) as client:
        mongo_shop.fill(client.shop)
        yield client.shop, f"{uri}/shop"


def test_migration_guide(portable, page_for, mongo, tmp_path):
    source, uri = mongo
    path = f"{fetch('mongodb')}:{portable.environment['PATH']}"
    environment = portable.environment | {"PATH": path, "MONGODB_URI": uri}
    guide, page = Guide("docs/migration.md", tmp_path, environment), page_for(portable)
    guide.follow("Export")
    create, load = guide.commands("Load")
    create = edited(create, "CREATE EXTENSION objectid;", "")

    # Some of the shop's references are strings in upper case.
    guide.run(create)
    with pytest.raises(StepFailed, match="objectid_is_24_lower_case_hex_digits"):
        guide.run(load)
    portable.psql("DROP TABLE orders, orders_json")
    create = edited(create, "customer   objectid", "customer text")
    guide.run(edited(create, "products   objectid[]", "products text[]"))
    guide.run(load)

    source.orders.insert_one({"points": 1})
    assert [rows(guide.follow(step)) for step in ["Check", "Catch up", "Verify"]] == [[], [], []]
    with portable.connect() as connection:
        connection.execute("CREATE TABLE customers (_id objectid PRIMARY KEY)")
        customers = [str(id) for id in source.customers.distinct("_id")]
        connection.execute("INSERT INTO customers SELECT unnest(%s::text[])", [customers])
        connection.execute("INSERT INTO orders (store) VALUES ('7')")
        with pytest.raises(StepFailed, match="objectid_is_24_lower_case_hex_digits"):
            page.follow("Migrating from MongoDB")
        connection.execute("DELETE FROM orders WHERE store = '7'")
        page.follow("Migrating from MongoDB")
        assert rows(guide.follow("Add foreign keys")) == []
        assert connection.execute(mongo_shop.ORDERS).fetchall() == mongo_shop.order_rows(
            source.orders
        )

    guide.follow("The way back")
    returned = mongo_shop.select(source.returned_orders, "$_id", "$customer", "$placedAt")
    assert returned == mongo_shop.select(
        source.orders, "$_id", mongo_shop.as_id("$customer"), "$placedAt"
    )
