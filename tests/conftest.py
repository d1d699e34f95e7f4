import itertools
import os
import shutil
from pathlib import Path

import psycopg
import pytest

from tools.installation import private_installation
from tools.server import running_server

pytest.register_assert_rewrite("tests.support")

SUPPRESSIONS = Path(__file__).with_name("valgrind.supp")

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def installation():
    with private_installation() as installation:
        yield installation


@pytest.fixture(scope="session")
def server(installation):
    """Shared by the tests that need no settings of their own. It must never have crashed."""
    under = []
    if os.environ.get("OBJECTID_VALGRIND"):
        readable = shutil.copy(SUPPRESSIONS, installation.root)
        under = ["valgrind", "-q", "--error-markers=VALGRIND,END", f"--suppressions={readable}"]
    with running_server(installation, {"autovacuum": "off"}, under) as server:
        yield server
        server.stop()
        log = server.log.read_text(errors="replace")
    assert "terminated by signal" not in log
    assert "VALGRIND" not in log, log[log.index("VALGRIND") :][:5000]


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
    name = new_database()
    with psycopg.connect(server.dsn(name), autocommit=True) as connection:
        connection.execute("CREATE EXTENSION objectid")
        yield connection
    server.psql(f"DROP DATABASE {name} (FORCE)")
