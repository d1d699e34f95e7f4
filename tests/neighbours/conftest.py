import psycopg
import pytest

from tools.installation import PROJECT
from tools.server import running_server

pytest.register_assert_rewrite(
    "tests.neighbours.comparing", "tests.neighbours.edges", "tests.neighbours.hypertable"
)


@pytest.fixture(scope="module", params=["objectid first", "objectid last"])
def db(request, installation):
    """A connection to a server that preloads the module's `NEIGHBOUR`, in each order of hooks."""
    neighbour, is_first = request.module.NEIGHBOUR, request.param == "objectid first"
    settings = {
        # TimescaleDB sets its hooks only in a connection, so after anything that is preloaded.
        "shared_preload_libraries": f"objectid,{neighbour}" if is_first else neighbour,
        "timescaledb.telemetry_level": "off",
        "timescaledb.max_background_workers": "0",
        "autovacuum": "off",
        "jit": "off",
        "max_parallel_workers_per_gather": "0",
    }
    with running_server(installation, settings) as server:
        request.module.create(server)
        with psycopg.connect(server.dsn(), autocommit=True, prepare_threshold=None) as db:
            db.execute("SELECT 1")
            loaded = db.execute("SELECT FROM pg_settings WHERE name ~ '^objectid'").rowcount > 0
            assert loaded == is_first
            db.execute("LOAD 'objectid'")
            yield db
        assert "terminated by signal" not in server.log.read_text()


@pytest.fixture(params=["extension", "plain"])
def edition(request):
    return request.param


@pytest.fixture
def edition_db(server, new_database, edition):
    """A connection to a new database that has the edition."""
    script = (PROJECT / "sql/portable.sql").read_text()
    with psycopg.connect(server.dsn(new_database()), autocommit=True) as connection:
        connection.execute(script if edition == "plain" else "CREATE EXTENSION objectid")
        yield connection
