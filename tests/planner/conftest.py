import psycopg
import pytest

from tests.support.orders import create_busy_orders, create_months, create_orders


@pytest.fixture(scope="session")
def connect(server):
    def connect(database, **settings):
        settings = {"jit": "off", "max_parallel_workers_per_gather": 0} | settings
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        dsn = server.dsn(database)
        return psycopg.connect(dsn, autocommit=True, prepare_threshold=None, options=options)

    return connect


@pytest.fixture(scope="session")
def shop_database(connect, new_database):
    database = new_database()
    with connect(database) as db:
        db.execute("CREATE EXTENSION objectid; CREATE ROLE clerk")
        create_orders(db)
        create_months(db, "monthly", "orders")
    return database


@pytest.fixture
def shop(connect, shop_database):
    """A new connection to `orders` and its partitioned copy `monthly`. Nothing is committed.

    Random reads are cheap, so that an index is chosen wherever it can be.
    """
    with connect(shop_database, random_page_cost=1) as db, db.transaction(force_rollback=True):
        yield db


@pytest.fixture(scope="session")
def busy_database(connect, new_database):
    database = new_database()
    with connect(database) as db:
        db.execute("CREATE EXTENSION objectid")
        create_busy_orders(db)
    return database


@pytest.fixture
def busy(connect, busy_database):
    """As `shop`, with ten times the rows and the planner's default costs."""
    with connect(busy_database) as db, db.transaction(force_rollback=True):
        yield db
