import itertools

import psycopg
import pytest

from tools.installation import private_installation
from tools.server import running_server

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def installation():
    with private_installation() as installation:
        yield installation


@pytest.fixture(scope="session")
def server(installation):
    """Shared by the tests that need no settings of their own. It must never have crashed."""
    with running_server(installation, {"autovacuum": "off"}) as server:
        yield server
        assert b"terminated by signal" not in server.log.read_bytes()


@pytest.fixture(scope="session")
def new_database(server):
    def create(options=""):
        name = f"test_{next(database_numbers)}"
        server.psql(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return name

    return create


@pytest.fixture
def db(server, new_database):
    """A connection to a new database that has the extension."""
    with psycopg.connect(server.dsn(new_database()), autocommit=True) as connection:
        connection.execute("CREATE EXTENSION objectid")
        yield connection
