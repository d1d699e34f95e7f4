import subprocess

import psycopg
import pymongo
import pytest

from tests.support import mongo_shop
from tests.support.guide import Guide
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
def environment(server, target, mongodb_uri, mongo):
    """For the guides' commands, with `mongo` as their source and `target` as their target."""
    environment = server.environment(target.info.dbname)
    environment["PATH"] = f"{fetch('mongodb')}:{environment['PATH']}"
    return environment | {"MONGODB_URI": f"{mongodb_uri}/{mongo.name}"}


@pytest.fixture
def guide(tmp_path, environment):
    return Guide("docs/migration.md", tmp_path, environment)


@pytest.fixture
def csv_guide(tmp_path, environment):
    return Guide("docs/csv.md", tmp_path, environment)


@pytest.fixture
def loaded(guide, csv_guide, mongo):
    """The guide, once the shop's orders and customers are loaded."""
    mongo_shop.fill(mongo)
    guide.follow("Export", "Load")
    csv_guide.follow("Export", "Load")
    return guide
