import itertools

import pytest

from tests.migration.drivers.clients import CLIENTS
from tests.migration.drivers.workspace import Workspace
from tools.server import running_server

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def tcp_server(installation):
    with running_server(installation, {"listen_addresses": "127.0.0.1"}) as server:
        yield server


@pytest.fixture
def workspace(tcp_server, node_example, tmp_path):
    """Makes a client's workspace. With no `edition`, its database is empty."""

    def create(client, edition="extension", options=""):
        database = f"example_{next(database_numbers)}"
        tcp_server.psql(f"CREATE DATABASE {database} TEMPLATE template0 {options}")
        example = Workspace(tmp_path / database, CLIENTS.get(client, client), tcp_server, database)
        if edition:
            example.install(edition)
        return example

    return create
