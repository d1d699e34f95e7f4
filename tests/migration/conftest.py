import subprocess

import psycopg
import pymongo
import pytest

from tests.migration import shop
from tests.migration.guide import Guide
from tools.installation import PROJECT, fetch
from tools.mongodb import running_mongodb


@pytest.fixture(scope="session")
def mongodb_uri():
    with running_mongodb() as uri:
        yield uri


@pytest.fixture
def mongo(mongodb_uri):
    """An empty MongoDB database."""
    with pymongo.MongoClient(mongodb_uri, tz_aware=True) as client:
        yield client.shop
        client.drop_database("shop")


@pytest.fixture(scope="session")
def node_example():
    """The directory of the Node.js examples, with their packages installed."""
    directory = "examples/drivers/node"
    subprocess.run(["make", "--silent", f"{directory}/node_modules/ready"], cwd=PROJECT, check=True)
    return PROJECT / directory


@pytest.fixture
def target(server, new_database):
    """A connection to a new database, which does not have the extension yet."""
    with psycopg.connect(server.dsn(new_database()), autocommit=True) as connection:
        yield connection


@pytest.fixture
def guide(server, target, mongodb_uri, mongo, tmp_path):
    """The migration guide, with `mongo` as its source and `target` as its target."""
    environment = server.environment(target.info.dbname)
    environment["PATH"] = f"{fetch('mongodb')}:{environment['PATH']}"
    return Guide(tmp_path, environment | {"MONGODB_URI": f"{mongodb_uri}/{mongo.name}"})


@pytest.fixture
def migrated(guide, mongo):
    """The guide, followed for the shop's collections until they have their keys."""
    shop.fill(mongo)
    guide.follow("Export", "Load", "CSV", "JSON lines", "Add keys and defaults")
    return guide
