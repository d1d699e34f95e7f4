import subprocess

import pymongo
import pytest

from tests.migration.guide import migration_guide
from tests.migration.moving import Mover
from tests.portable.editions import owned_database
from tools.installation import PROJECT, fetch
from tools.mongodb import running_mongodb


@pytest.fixture(scope="session")
def mongodb_uri():
    with running_mongodb(replica_set=True) as uri:
        yield uri


@pytest.fixture
def mongo(mongodb_uri):
    """An empty MongoDB database."""
    options = {"tz_aware": True, "datetime_conversion": "DATETIME_AUTO"}
    with pymongo.MongoClient(mongodb_uri, **options) as client:
        yield client.shop
        client.drop_database("shop")


@pytest.fixture(scope="session")
def node_example():
    """The directory of the Node.js examples, with their packages installed."""
    directory = "examples/drivers/node"
    subprocess.run(["make", "--silent", f"{directory}/node_modules/ready"], cwd=PROJECT, check=True)
    return PROJECT / directory


@pytest.fixture
def environment(server, mongodb_uri, mongo):
    """For MongoDB's tools, with `mongo` as their source."""
    environment = server.environment()
    environment["PATH"] = f"{fetch('mongodb')}:{environment['PATH']}"
    return environment | {"MONGODB_URI": f"{mongodb_uri}/{mongo.name}"}


@pytest.fixture(scope="session", params=["extension", "portable"])
def edition(request, server):
    """A database of each edition, in which its owner has run sql/migrate.sql."""
    with owned_database(server) as database:
        database.install(request.param).psql((PROJECT / "sql/migrate.sql").read_text())
        yield database


@pytest.fixture
def mover(edition):
    """Whatever the test does is rolled back."""
    with edition.connect() as connection, connection.transaction(force_rollback=True):
        yield Mover(connection)


@pytest.fixture
def database(server):
    with owned_database(server) as database:
        yield database.install("extension")


@pytest.fixture
def target(database):
    with database.connect() as connection:
        yield connection


@pytest.fixture
def guide(tmp_path, database, mongodb_uri, mongo):
    """With `mongo` as its source and `target` as its target."""
    return migration_guide(tmp_path, database, f"{mongodb_uri}/{mongo.name}")
