import re
import shutil
from contextlib import contextmanager

import pytest

from tests.operations import forms, shop
from tests.operations.owner import AS_OWNER, create_owner
from tests.support import listing
from tests.support.manual import examples, run_shell, run_sql
from tools.server import empty_server, running_server

PG_UPGRADE, ADD_SUPPORT_FUNCTION = examples("Upgrade PostgreSQL")
(CREATE,) = examples("Install")
ORDER_THE_UPGRADE, TIDY_UP = examples("If pg_upgrade cannot sort ids")
(MOVE_TO_CATALOG,) = examples("Move the extension")
TEMPORAL_KEY = """
    CREATE TABLE stays (room objectid, days int4range, PRIMARY KEY (room, days WITHOUT OVERLAPS))
"""
# pg_upgrade creates domains and functions before the operator class that these need.
TOO_EARLY = {
    schema
    for schema, (kind, form) in forms.PAIRS.items()
    if kind in ("domain", "function") and form.startswith("(")
}
SORTING = f"""
    {forms.NODES}; {forms.ROWS};
    CREATE FUNCTION sorted() RETURNS SETOF objectid
        BEGIN ATOMIC SELECT id FROM nodes GROUP BY id ORDER BY id; END;
    CREATE VIEW newest AS SELECT id FROM nodes ORDER BY id DESC;
    CREATE FUNCTION of_a_view() RETURNS SETOF newest LANGUAGE sql AS 'TABLE newest';
    -- A recursive UNION runs only if ids could be hashed when it was created.
    CREATE FUNCTION hashed() RETURNS bigint RETURN (
        WITH RECURSIVE up AS (
            SELECT id FROM nodes UNION SELECT parent FROM nodes JOIN up ON up.id = nodes.id
        ) SELECT count(*) FROM up
    );
"""


@contextmanager
def upgraded(source, installation):
    # 15.20 gives every column, of any type, a pg_attver option that 18.6 refuses to restore.
    clear = "UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text ~ 'pg_attver'"
    for database in source.psql("SELECT datname FROM pg_database WHERE datallowconn").split():
        source.psql(clear, database)
    source.stop()
    with empty_server(installation) as target:
        # Checksums are the default only from 18.
        target.initdb(*["--no-data-checksums"] if source.installation.major < 18 else [])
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


@pytest.mark.parametrize("schema", ["pg_catalog", "public"])
def test_upgrade_keeps_rows_and_indexes_and_needs_one_statement(old, new, schema):
    assert old.major < new.major, "set PG_CONFIG to a version that can be upgraded"
    with running_server(old) as source:
        source.psql(f"CREATE EXTENSION objectid SCHEMA {schema}")
        shop.create(source)
        shop.create_brin_on_a_domain(source)
        before = shop.rows(source)
        with upgraded(source, new) as target:
            assert shop.rows(target) == before
            shop.check_usable(target)
            shop.check_brin_on_a_domain(target)
            assert listing.catalog(target) == listing.recorded_catalog(old.major)
            if old.major < 18:
                with pytest.raises(RuntimeError, match="could not identify an equality operator"):
                    target.psql(TEMPORAL_KEY)
                run_sql(target, ADD_SUPPORT_FUNCTION)

            assert listing.catalog(target) == listing.recorded_catalog(new.major)
            stay = f"INSERT INTO stays VALUES ({shop.seeded_id(1)}, '[1,5)')"
            target.psql(f"{TEMPORAL_KEY}; {stay}")
            with pytest.raises(RuntimeError, match="violates exclusion constraint"):
                target.psql(stay)


def test_updated_database_upgrades_with_its_brin_indexes_on_a_domain(old, new):
    """The update edits the catalog rows of their operator classes."""
    released = listing.LISTINGS / "released/objectid--0.2.0.sql"
    shutil.copy(released, old.copied("--sharedir") / "extension")
    with running_server(old) as source:
        source.psql("CREATE EXTENSION objectid VERSION '0.2.0'")
        shop.create_brin_on_a_domain(source)
        source.psql("ALTER EXTENSION objectid UPDATE")
        with upgraded(source, new) as target:
            shop.check_brin_on_a_domain(target)
            assert listing.catalog(target) == listing.recorded_catalog(old.major)


def create_as_owner(server, database, script):
    server.psql(f"CREATE DATABASE {database} OWNER owner")
    server.psql(AS_OWNER + CREATE + script, database)


def check_definitions_and_rows(target, script):
    """Versions print a definition differently, so compare with a database made on the new one."""
    create_as_owner(target, "fresh", script)
    assert forms.contents(target, "shop") == forms.contents(target, "fresh")


def test_in_pg_catalog_an_owners_definitions_upgrade(old, new):
    pairs = {schema: pair for schema, pair in forms.PAIRS.items() if schema not in TOO_EARLY}
    with running_server(old) as source:
        create_owner(source)
        create_as_owner(source, "shop", forms.script(pairs))
        before = forms.results(source, "shop", pairs)
        with upgraded(source, new) as target:
            assert forms.results(target, "shop", pairs) == before
            check_definitions_and_rows(target, forms.script(pairs))


def test_functions_and_domains_that_sort_ids_upgrade_once_the_operator_classes_go_first(old, new):
    calls = "SELECT sorted(); SELECT of_a_view(); SELECT hashed()"
    with running_server(old) as source:
        create_owner(source)
        create_as_owner(source, "shop", forms.script() + SORTING)
        before = forms.results(source, "shop"), source.psql(calls, "shop")
        with pytest.raises(RuntimeError, match="could not determine inter"), upgraded(source, new):
            pass

        source.start()
        run_sql(source, AS_OWNER + ORDER_THE_UPGRADE, "shop")
        with upgraded(source, new) as target:
            run_sql(target, AS_OWNER + TIDY_UP, "shop")
            assert (forms.results(target, "shop"), target.psql(calls, "shop")) == before
            check_definitions_and_rows(target, forms.script())


def test_view_with_an_unnamed_operator_upgrades_once_the_extension_is_in_pg_catalog(old, new):
    with running_server(old) as source:
        source.psql("CREATE EXTENSION objectid SCHEMA public")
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
