"""Two shards behind two routers."""

import pytest

from tests.migration.mongodb.checks import documents, tool
from tests.migration.program import oid
from tools.mongodb import deployment


@pytest.fixture(scope="module", params=["mongodb-5", "mongodb"])
def routers(request):
    with deployment(request.param) as nodes:
        # A stream moves on at each no-op of the slowest shard, by default every ten seconds.
        yield nodes.sharded("--setParameter=periodicNoopIntervalSecs=2", shards=2, routers=2)


def test_one_id_on_two_shards_and_a_last_write_through_another_router(migration, routers):
    first, second = (router.connect() for router in routers)
    first.admin.command("enableSharding", "shop", primaryShard="shard0")
    first.admin.command("shardCollection", "shop.t", key={"region": 1})
    first.admin.command("split", "shop.t", middle={"region": "m"})
    first.admin.command("moveChunk", "shop.t", find={"region": "west"}, to="shard1")
    # Enough of them that a batch would end between two with the same _id.
    pairs = [
        {"_id": oid(n), "region": region, "lines": [{"n": n}]}
        for n in range(2500)
        for region in ["east", "west"]
    ]
    first.shop.t.insert_many(pairs[1:])
    migration.source = f"mongodb://{routers[0].address}/shop"
    migration.run("copy")
    assert migration.run("verify")["collections"]["t"]["rows"] == 2 * len(pairs[1:])

    for region in ["east", "west"]:
        second.shop.t.update_one(
            {"_id": oid(1), "region": region}, {"$push": {"lines": {"to": region}}}
        )
    second.shop.t.delete_one({"_id": oid(2), "region": "east"})
    second.shop.t.update_one({"_id": oid(0), "region": "west"}, {"$set": {"region": "down"}})
    second.shop.t.insert_one({"_id": oid(9999), "region": "west", "lines": [{"n": 0}]})
    migration.run("finish")

    expected = [
        (str(each["_id"]), each["region"], position, line.get("n"), line.get("to"))
        for each in documents(second.shop.t)
        for position, line in enumerate(each["lines"], 1)
    ]
    rows = """SELECT _id::text, region, position, n, "to" FROM t
              FULL JOIN t__lines ON (root_id, root_region) = (_id, region)"""
    assert sorted(migration.sql(rows)) == sorted(expected)

    tool("mongodump", f"--uri=mongodb://{routers[1].address}/shop", cwd=migration.folder)
    migration.source = "dump"
    migration.run("run", "--schema=dumped")
    assert migration.value("SELECT count(*) FROM dumped.t__lines") == len(expected)
