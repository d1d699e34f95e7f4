import subprocess

import pytest

from tests.migration.program import Migration
from tests.portable.editions import owned_database
from tools.installation import PROJECT


@pytest.fixture(scope="session", autouse=True)
def program():
    subprocess.run(["make", "--silent", "build/debug/objectid-migrate"], cwd=PROJECT, check=True)


@pytest.fixture
def migration(server, tmp_path):
    """Its database is empty, so the program installs the extension."""
    with owned_database(server) as database:
        migration = Migration(database, tmp_path)
        yield migration
        for running in migration.started:
            running.process.kill()


@pytest.fixture(params=["extension", "portable"])
def each_edition(request, migration):
    migration.database.install(request.param)
