import psycopg
import pytest

from tools.installation import PROJECT


@pytest.fixture(params=["extension", "plain"])
def edition(request):
    return request.param


@pytest.fixture
def db(server, new_database, edition):
    """A connection to a new database that has the edition."""
    script = (PROJECT / "sql/portable.sql").read_text()
    with psycopg.connect(server.dsn(new_database()), autocommit=True) as connection:
        connection.execute(script if edition == "plain" else "CREATE EXTENSION objectid")
        yield connection
