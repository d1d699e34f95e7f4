"""The migration guide, on a server that does not have the library."""

import pymongo
import pytest

from tests.support import mongo_shop
from tests.support.guide import migration_guide, move_shop
from tools.mongodb import running_mongodb


@pytest.fixture
def mongo():
    with running_mongodb() as uri, pymongo.MongoClient(uri, tz_aware=True) as client:
        mongo_shop.fill(client.shop)
        yield client.shop, f"{uri}/shop"


def test_migration_guide(portable, mongo, tmp_path):
    source, uri = mongo
    guide = migration_guide(tmp_path, portable, uri)
    move_shop(guide)
    source.orders.delete_one({})
    source.orders.insert_one({"total": 1})
    guide.follow("Export", "From a full export", "Finish", "The way back")
    with portable.connect() as connection:
        mongo_shop.check_moved(source, connection)
    others = ["$_id", "$placedAt", "$shipping.recipient"]
    assert mongo_shop.select(source.returned_orders, "$customer", *others) == mongo_shop.select(
        source.orders, mongo_shop.as_id("$customer"), *others
    )
