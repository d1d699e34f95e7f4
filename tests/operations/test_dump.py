import re

import pytest

from tests.operations import forms, shop
from tests.operations.owner import AS_OWNER
from tests.support import listing
from tests.support.manual import examples, run_shell, run_sql

(CREATE,) = examples("Install")
PLAIN, PARALLEL = examples("Dump and restore")
(REHEARSE,) = examples("Outside pg_catalog")
(MOVE_TO_CATALOG,) = examples("Move the extension")
(RESCUE,) = examples("Rescue a dump")
CREATE_IN_PUBLIC = "CREATE EXTENSION objectid SCHEMA public;"
DUMP = "pg_dump --file=shop.sql shop\n"
RESTORE_PAST_ERRORS = DUMP + "psql --file=shop.sql restored"
CHECKED_BY_A_FUNCTION = f"""
    CREATE FUNCTION differ(a objectid, b objectid) RETURNS boolean
        LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN a <> b; END';
    CREATE TABLE links (a objectid, b objectid, CHECK (differ(a, b)));
    INSERT INTO links VALUES ({shop.seeded_id(1)}, {shop.seeded_id(2)});
"""

either_way = pytest.mark.parametrize("commands", [PLAIN, PARALLEL], ids=["plain", "parallel"])


@pytest.fixture(autouse=True)
def databases(server, owner):
    server.psql(f"CREATE DATABASE shop OWNER {owner}; CREATE DATABASE restored OWNER {owner}")
    yield
    server.psql("DROP DATABASE shop; DROP DATABASE restored")
    run_shell(server, "rm -rf shop.sql shop.dump")


def dump(server, database):
    text = server.run("pg_dump", database)
    return re.sub(r"(?m)^\\(un)?restrict .*", "", text)  # Its key is random.


def create_as_owner(server, *scripts):
    server.psql("".join([AS_OWNER, *scripts]), "shop")


def run_as_owner(server, commands):
    run_shell(server, commands, PGUSER="owner")


def check_restored(server):
    assert dump(server, "restored") == dump(server, "shop")
    assert forms.results(server, "restored") == forms.results(server, "shop")


@either_way
@pytest.mark.parametrize("create", [CREATE, CREATE_IN_PUBLIC], ids=["pg_catalog", "public"])
def test_dump_restores_rows_and_definitions(server, create, commands):
    server.psql(create, "shop")
    shop.create(server, "shop")
    run_shell(server, commands)
    assert shop.rows(server, "restored") == shop.rows(server, "shop")
    assert dump(server, "restored") == dump(server, "shop")
    assert listing.catalog(server, "restored") == listing.catalog(server, "shop")
    shop.check_usable(server, "restored")


@either_way
def test_after_the_plain_statement_the_owner_restores_every_form_everywhere(server, commands):
    create_as_owner(server, CREATE, forms.script(), CHECKED_BY_A_FUNCTION)
    run_as_owner(server, commands)
    check_restored(server)


def test_in_public_each_form_loses_each_kind_of_object(server):
    create_as_owner(server, CREATE_IN_PUBLIC, forms.script())
    run_as_owner(server, RESTORE_PAST_ERRORS)
    before, after = forms.contents(server, "shop"), forms.contents(server, "restored")
    assert [schema for schema in before if before[schema] == after[schema]] == []

    kept = server.psql("SELECT schemaname FROM pg_tables WHERE tablename = 'nodes'", "restored")
    assert set(kept.split()) == {
        schema for schema, (kind, _) in forms.PAIRS.items() if kind not in forms.IN_THE_TABLE
    }


def test_in_public_a_function_that_a_check_calls_loses_the_rows(server):
    create_as_owner(server, CREATE_IN_PUBLIC, CHECKED_BY_A_FUNCTION)
    run_as_owner(server, RESTORE_PAST_ERRORS)
    assert server.psql("SELECT count(*) FROM links", "restored") == "0"


def test_in_public_a_function_with_a_path_of_its_own_restores(server):
    with_path = "ALTER FUNCTION differ SET search_path = public"
    create_as_owner(server, CREATE_IN_PUBLIC, CHECKED_BY_A_FUNCTION, with_path)
    run_as_owner(server, PLAIN)
    assert server.psql("SELECT count(*) FROM links", "restored") == "1"


@either_way
def test_commands_shown_stop_at_a_definition_that_does_not_restore(server, commands):
    create_as_owner(server, CREATE_IN_PUBLIC, forms.script(forms.pairs_of(forms.AT_RISK[:1])))
    with pytest.raises(RuntimeError, match=forms.NO_OPERATOR):
        run_as_owner(server, commands)


def test_rehearsal_names_every_definition_at_risk(server):
    create_as_owner(server, CREATE_IN_PUBLIC, forms.script())
    printed = run_shell(server, f"{{ {REHEARSE} }} 2>&1", PGUSER="owner")
    assert printed.count(forms.NO_OPERATOR) == len(forms.PAIRS)
    assert [schema for schema in forms.PAIRS if f"{schema}." not in printed] == []


def test_rewritten_forms_restore_in_public_and_mean_the_same(server):
    create_as_owner(server, CREATE_IN_PUBLIC, forms.script())
    expected = forms.results(server, "shop")
    server.psql(f"DROP SCHEMA {', '.join(forms.PAIRS)} CASCADE", "shop")
    create_as_owner(server, forms.script(forms.pairs_of(forms.REWRITTEN)))
    run_as_owner(server, PLAIN)
    assert forms.results(server, "restored") == expected


def test_everything_restores_once_the_extension_is_moved(server):
    create_as_owner(server, CREATE_IN_PUBLIC, forms.script(), CHECKED_BY_A_FUNCTION)
    run_sql(server, MOVE_TO_CATALOG, "shop")
    run_as_owner(server, PARALLEL)
    check_restored(server)


@pytest.mark.parametrize(
    "write_sql",
    [DUMP, "pg_dump --format=custom shop | pg_restore --file=shop.sql\n"],
    ids=["plain", "archive"],
)
def test_rescue_restores_everything_and_leaves_rows_that_look_like_sql(server, write_sql):
    lookalikes = """
        CREATE TABLE notes AS VALUES
            ($$SELECT pg_catalog.set_config('search_path', '', false);$$),
            ($$\\.$$),
            ($$(ROW(id, n) OPERATOR(public.<) ROW(parent, 5))$$);
    """
    create_as_owner(server, CREATE_IN_PUBLIC, forms.script(), CHECKED_BY_A_FUNCTION, lookalikes)
    run_as_owner(server, write_sql + RESCUE)
    check_restored(server)
