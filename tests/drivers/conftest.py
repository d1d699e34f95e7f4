import itertools
import subprocess

import pytest

from tests.drivers.clients import CLIENTS
from tests.drivers.workspace import Workspace
from tools.installation import PROJECT
from tools.server import running_server

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def tcp_server(installation):
    with running_server(installation, {"listen_addresses": "127.0.0.1"}) as server:
        yield server


@pytest.fixture(scope="session")
def node_packages():
    ready = "examples/drivers/node/node_modules/ready"
    subprocess.run(["make", "--silent", ready], cwd=PROJECT, check=True)


@pytest.fixture
def workspace(tcp_server, node_packages, tmp_path):
    """Makes a client's workspace. With no `edition`, its database is empty."""

    def create(client, edition="extension", options=""):
        database = f"example_{next(database_numbers)}"
        tcp_server.psql(f"CREATE DATABASE {database} TEMPLATE template0 {options}")
        example = Workspace(tmp_path / database, CLIENTS.get(client, client), tcp_server, database)
        if edition:
            example.install(edition)
        return example

    return create
