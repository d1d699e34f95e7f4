import signal

import pytest

from tests.operations import shop
from tests.support.manual import examples, run_shell, run_sql
from tools.server import empty_server, running_server

BASE_BACKUP, PROMOTE = examples("Standbys and failover")
PUBLISH, SUBSCRIBE = examples("Logical replication")


def test_promoted_standby_has_every_row_and_goes_on_making_ids(own_server):
    primary = own_server
    primary.psql(shop.SCHEMA)
    with empty_server(primary.installation) as standby:
        run_shell(standby, BASE_BACKUP, primary=primary.dsn(), standby_data=standby.data)
        standby.start()
        # After the backup, so that rows and index pages all arrive as WAL.
        primary.psql(shop.ROWS + shop.CHANGES)
        written = primary.psql("SELECT pg_current_wal_lsn()")
        shop.wait_until(
            lambda: standby.psql(f"SELECT pg_last_wal_replay_lsn() >= '{written}'") == "t"
        )
        before = shop.rows(primary)
        assert shop.rows(standby) == before
        assert standby.psql("SELECT pg_is_in_recovery(), objectid_generate() IS NULL") == "t|f"

        primary.stop(signal.SIGQUIT)
        run_sql(standby, PROMOTE)
        assert shop.rows(standby) == before
        shop.check_usable(standby)


@pytest.mark.parametrize("binary", ["off", "on"])
def test_logical_replication_copies_and_follows(installation, new, binary):
    with (
        running_server(installation, {"wal_level": "logical"}) as publisher,
        running_server(new, {"wal_retrieve_retry_interval": "100ms"}) as subscriber,
    ):
        shop.create(publisher)
        subscriber.psql(shop.SCHEMA)
        run_sql(publisher, PUBLISH)
        run_sql(subscriber, SUBSCRIBE, publisher=publisher.dsn(), binary=binary)
        assert subscriber.psql("SELECT subbinary = '" + binary + "' FROM pg_subscription") == "t"
        copied = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
        shop.wait_until(lambda: subscriber.psql(copied) == "t")
        first = shop.rows(publisher)
        assert shop.rows(subscriber) == first

        publisher.psql(shop.CHANGES)
        second = shop.rows(publisher)
        assert second != first
        shop.wait_until(lambda: shop.rows(subscriber) == second)
        shop.check_usable(subscriber)


def test_row_filter_refuses_the_type(server, db):
    with pytest.raises(RuntimeError, match="User-defined (types|operators) are not allowed"):
        server.psql(
            """CREATE TABLE orders (id objectid PRIMARY KEY);
               CREATE PUBLICATION some_orders FOR TABLE orders WHERE (id IS NOT NULL)""",
            db.info.dbname,
        )
