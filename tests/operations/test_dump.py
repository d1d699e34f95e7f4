import re

import pytest

from tests.extension.interface import listing
from tests.operations import shop
from tests.operations.page import examples, run_shell, run_sql, table

PLAIN, PARALLEL = examples("Dump and restore")
MOVE_TO_CATALOG, RESCUE = examples("Definitions that do not restore")
FORMS = table("Does not restore")
NO_OPERATOR = "operator does not exist: public.objectid = public.objectid"
PAIRS = f"""
    CREATE TABLE a (id objectid);
    INSERT INTO a VALUES ({shop.seeded_id(1)}), ({shop.seeded_id(2)}), (NULL);
    CREATE TABLE b AS TABLE a;
"""
TRIGGER = """
    CREATE TRIGGER changed BEFORE UPDATE ON a FOR EACH ROW WHEN (old.id IS DISTINCT FROM new.id)
    EXECUTE FUNCTION suppress_redundant_updates_trigger();
"""


@pytest.fixture
def server(server):
    server.psql("CREATE DATABASE shop; CREATE DATABASE restored")
    yield server
    server.psql("DROP DATABASE shop; DROP DATABASE restored")
    run_shell(server, "rm -rf shop.sql shop.dump")


def definitions(server, database):
    dump = server.run("pg_dump", "--schema-only", database)
    return re.sub(r"(?m)^\\(un)?restrict .*", "", dump)  # Its key is random.


def create_views(server, forms):
    server.psql(PAIRS, "shop")
    for number, form in enumerate(forms):
        query = f"a.id FROM a {form}" if form.startswith("JOIN") else f"{form} FROM a, b"
        server.psql(f"CREATE VIEW view_{number} AS SELECT {query}", "shop")


def view_rows(server, database):
    return [server.psql(f"TABLE view_{n} ORDER BY 1", database) for n in range(len(FORMS))]


@pytest.mark.parametrize("commands", [PLAIN, PARALLEL], ids=["plain", "parallel"])
def test_dump_restores_rows_and_definitions(server, commands):
    shop.create(server, "shop")
    run_shell(server, commands)
    assert shop.rows(server, "restored") == shop.rows(server, "shop")
    assert definitions(server, "restored") == definitions(server, "shop")
    assert listing.catalog(server, "restored") == listing.catalog(server, "shop")
    shop.check_usable(server, "restored")


@pytest.mark.parametrize("form", [failing for failing, _ in FORMS])
def test_view_with_an_unnamed_operator_does_not_restore(server, form):
    server.psql("CREATE EXTENSION objectid", "shop")
    create_views(server, [form])
    with pytest.raises(RuntimeError, match=NO_OPERATOR):
        run_shell(server, PLAIN)


def test_trigger_with_an_unnamed_operator_does_not_restore(server):
    server.psql(f"CREATE EXTENSION objectid; {PAIRS} {TRIGGER}", "shop")
    with pytest.raises(RuntimeError, match=NO_OPERATOR):
        run_shell(server, PLAIN)


def test_rewritten_views_restore_and_mean_the_same(server):
    failing, rewritten = zip(*FORMS, strict=True)
    server.psql("CREATE EXTENSION objectid", "shop")
    create_views(server, failing)
    expected = view_rows(server, "shop")
    server.psql("DROP TABLE a, b CASCADE", "shop")
    create_views(server, rewritten)
    run_shell(server, PLAIN)
    assert view_rows(server, "restored") == expected


@pytest.mark.parametrize(
    ("schema", "remedy", "commands"),
    [
        pytest.param("pg_catalog", "", PLAIN, id="created in pg_catalog"),
        pytest.param("public", MOVE_TO_CATALOG, PARALLEL, id="moved to pg_catalog"),
        pytest.param("public", "", f"pg_dump --file=shop.sql shop\n{RESCUE}", id="rescued"),
    ],
)
def test_unnamed_operators_restore_with_a_remedy(server, schema, remedy, commands):
    server.psql(f"CREATE EXTENSION objectid SCHEMA {schema}", "shop")
    create_views(server, [failing for failing, _ in FORMS])
    run_sql(server, TRIGGER + remedy, "shop")
    run_shell(server, commands)
    assert view_rows(server, "restored") == view_rows(server, "shop")
    assert definitions(server, "restored") == definitions(server, "shop")
