import contextlib
import functools
import subprocess

import pymongo
import pytest

from tools.installation import PROJECT, fetch
from tools.mongodb import running_mongodb


@pytest.fixture(scope="session")
def replica_sets():
    """Starts one for a version when it is first asked for."""
    with contextlib.ExitStack() as stack:
        yield functools.cache(
            lambda version: stack.enter_context(running_mongodb(replica_set=True, version=version))
        )


@pytest.fixture
def version():
    return "mongodb"


@pytest.fixture
def mongodb_uri(replica_sets, version):
    return replica_sets(version)


@pytest.fixture
def mongo(mongodb_uri):
    """An empty MongoDB database."""
    options = {"tz_aware": True, "datetime_conversion": "DATETIME_AUTO"}
    with pymongo.MongoClient(mongodb_uri, **options) as client:
        yield client.shop
        client.drop_database("shop")


@pytest.fixture
def live(migration, mongodb_uri, mongo):
    """A migration whose source is `mongo`."""
    migration.source = f"{mongodb_uri}/{mongo.name}"
    return migration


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
