import os

import pytest

from tests.operations.owner import create_owner
from tools.installation import fetch, private_installation
from tools.server import running_server

pytest.register_assert_rewrite("tests.operations.shop")


@pytest.fixture(scope="session")
def old():
    """The PostgreSQL that PG_CONFIG names."""
    with private_installation() as installation:
        yield installation


@pytest.fixture(scope="session")
def new():
    """PostgreSQL 18, unless NEW_PG_CONFIG names another."""
    pg_config = os.environ.get("NEW_PG_CONFIG") or fetch("postgresql-18") / "pg_config"
    with private_installation(pg_config) as installation:
        yield installation


@pytest.fixture(scope="session", params=["old", "new"])
def installation(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def owner(server):
    create_owner(server)
    return "owner"


@pytest.fixture
def own_server(installation):
    """For a test that stops its server, or needs the names of databases or roles to itself."""
    with running_server(installation) as server:
        yield server
