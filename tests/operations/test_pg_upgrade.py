import re
from contextlib import contextmanager

import pytest

from tests.extension.interface import listing
from tests.operations import shop
from tests.operations.page import examples, run_shell, run_sql
from tools.server import empty_server, running_server

PG_UPGRADE, ADD_SUPPORT_FUNCTION = examples("Upgrade PostgreSQL")
MOVE_TO_CATALOG, _ = examples("Definitions that do not restore")
TEMPORAL_KEY = """
    CREATE TABLE stays (room objectid, days int4range, PRIMARY KEY (room, days WITHOUT OVERLAPS))
"""


@contextmanager
def upgraded(source, installation):
    # 15.20 gives every column, of any type, a pg_attver option that 18.6 refuses to restore.
    source.psql("UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text ~ 'pg_attver'")
    source.stop()
    with empty_server(installation) as target:
        target.initdb("--no-data-checksums")  # They are the default only from 18.
        try:
            run_shell(
                target,
                PG_UPGRADE,
                old_bin=source.installation.copied("--bindir"),
                old_data=source.data,
                new_bin=installation.copied("--bindir"),
                new_data=target.data,
            )
        except RuntimeError as error:
            logs = target.data.glob("pg_upgrade_output.d/*/log/pg_upgrade_dump_*.log")
            causes = [line for log in logs for line in re.findall("ERROR.*", log.read_text())]
            raise RuntimeError("\n".join([str(error), *causes])) from None
        target.start()
        yield target


def test_upgrade_keeps_rows_and_indexes_and_needs_one_statement(old, new):
    assert old.major < new.major, "set PG_CONFIG to a version that can be upgraded to 18"
    with running_server(old) as source:
        shop.create(source)
        before = shop.rows(source)
        with upgraded(source, new) as target:
            assert shop.rows(target) == before
            shop.check_usable(target)
            assert listing.catalog(target) == listing.recorded_catalog(old.major)
            with pytest.raises(RuntimeError, match="could not identify an equality operator"):
                target.psql(TEMPORAL_KEY)

            run_sql(target, ADD_SUPPORT_FUNCTION)
            assert listing.catalog(target) == listing.recorded_catalog(new.major)
            stay = f"INSERT INTO stays VALUES ({shop.seeded_id(1)}, '[1,5)')"
            target.psql(f"{TEMPORAL_KEY}; {stay}")
            with pytest.raises(RuntimeError, match="violates exclusion constraint"):
                target.psql(stay)


def test_view_with_an_unnamed_operator_upgrades_once_the_extension_is_in_pg_catalog(old, new):
    with running_server(old) as source:
        shop.create(source)
        source.psql("CREATE VIEW joined AS SELECT id FROM orders JOIN hashed USING (id)")
        before = shop.rows(source)
        with pytest.raises(RuntimeError, match="operator does not exist"), upgraded(source, new):
            pass

        source.start()
        run_sql(source, MOVE_TO_CATALOG)
        with upgraded(source, new) as target:
            assert shop.rows(target) == before
            assert target.psql("SELECT count(*) FROM joined") == "3000"
            shop.check_usable(target)
            assert listing.catalog(target) == listing.recorded_catalog(old.major)
