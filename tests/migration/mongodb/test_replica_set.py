"""Three members: an election, a secondary that lags, and a write that is rolled back."""

import signal
import time

import pymongo
import pytest
from pymongo import WriteConcern

from tests.migration.mongodb.checks import assert_moved, writing
from tests.migration.program import wait_for
from tools.mongodb import deployment


@pytest.fixture
def members(migration):
    """The primary is the first. The migration's URI asks for the others."""
    with deployment() as nodes:
        members = nodes.replica_set("three", "--setParameter=enableTestCommands=1", members=3)
        hosts = ",".join(member.address for member in members)
        migration.source = f"mongodb://{hosts}/shop?readPreference=secondaryPreferred"
        yield members


@pytest.fixture
def shop(migration, members):
    with pymongo.MongoClient(migration.source.split("?")[0], w="majority") as client:
        client.shop.t.insert_one({"_id": 0, "v": "first"})
        migration.run("copy")
        yield client.shop


def replicate(mode, *members):
    for member in members:
        with member.connect() as client:
            client.admin.command(
                "configureFailPoint", "rsSyncApplyStop", mode="off" if mode else "alwaysOn"
            )
            client.admin.command(
                "configureFailPoint", "stopReplProducer", mode="off" if mode else "alwaysOn"
            )


def test_a_step_down_beside_a_secondary_that_lags(migration, members, shop):
    following = migration.start("follow")
    with writing(lambda number: shop.t.insert_one({"_id": number})):
        wait_for(lambda: migration.value("SELECT count(*) FROM t") > 10)
        members[0].connect().admin.command("replSetStepDown", 60)
        wait_for(lambda: following.said("election") or following.said("trying again"))
        replicate(False, members[0])
        before = migration.value("SELECT count(*) FROM t")
        wait_for(lambda: migration.value("SELECT count(*) FROM t") > before + 100)
    following.stop()
    shop.t.update_many({}, {"$set": {"v": "last"}})
    migration.run("finish")
    assert_moved(migration, shop)
    migration.source = f"mongodb://{members[0].address}/shop?directConnection=true"
    assert "not the primary" in migration.error("verify")


def test_a_write_that_is_rolled_back_never_reaches_the_table(migration, members, shop):
    following = migration.start("follow")
    wait_for(lambda: following.said("Following"))
    following.process.send_signal(signal.SIGSTOP)
    shop.t.update_one({"_id": 0}, {"$set": {"v": "kept"}})
    replicate(False, *members[1:])
    shop.t.with_options(write_concern=WriteConcern(w=1)).update_one(
        {"_id": 0}, {"$set": {"v": "lost"}}
    )
    following.process.send_signal(signal.SIGCONT)
    wait_for(lambda: migration.value("SELECT v FROM t") != "first")
    members[0].kill()
    replicate(True, *members[1:])
    shop.t.insert_one({"_id": 1})
    wait_for(lambda: migration.value("SELECT count(*) FROM t") == 2)
    assert following.said("trying again")
    following.stop()
    migration.run("finish")
    assert migration.sql("SELECT v FROM t WHERE _id = 0") == [("kept",)]
    assert_moved(migration, shop)


def test_finish_waits_for_a_write_that_only_the_primary_has(migration, members, shop):
    replicate(False, *members[1:])
    shop.t.with_options(write_concern=WriteConcern(w=1)).insert_one({"_id": 1})
    finishing = migration.start("finish")
    time.sleep(2)
    assert not finishing.said("may start")
    replicate(True, *members[1:])
    finishing.wait()
    assert migration.value("SELECT count(*) FROM t") == 2
