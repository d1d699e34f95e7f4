from contextlib import ExitStack

import pytest

from tests.portable.editions import LOCALES, owned_database
from tests.support.manual import Guide
from tools.installation import PROJECT, private_installation
from tools.locales import compiled_locales
from tools.server import running_server


@pytest.fixture(scope="session")
def bare_installation():
    with private_installation(with_extension=False) as installation:
        yield installation


@pytest.fixture(scope="session")
def bare_server(bare_installation):
    """A server that does not have the library."""
    with (
        compiled_locales("en_US", "da_DK") as under,
        running_server(bare_installation, {"autovacuum": "off"}, under) as server,
    ):
        assert server.psql("SELECT name FROM pg_available_extensions WHERE name = 'objectid'") == ""
        yield server


@pytest.fixture
def empty_database():
    """Makes databases on a given server, which are dropped after the test."""
    with ExitStack() as stack:
        yield lambda server, options="": stack.enter_context(owned_database(server, options))


@pytest.fixture
def portable(bare_server, empty_database):
    return empty_database(bare_server, LOCALES["glibc en_US"]).install("portable")


@pytest.fixture
def extension(server, empty_database):
    return empty_database(server).install("extension")


@pytest.fixture
def page_for(tmp_path):
    """Runs the commands of docs/portable.md on a database, as its owner."""
    (tmp_path / "sql").symlink_to(PROJECT / "sql")
    return lambda database: Guide("docs/portable.md", tmp_path, database.environment)
