"""Creating, moving, updating and dropping the extension, also as a user who is no superuser."""

import pytest

from tests.operations import shop
from tests.operations.owner import AS_OWNER
from tests.support import listing
from tests.support.manual import examples, move_to, run_sql
from tools.server import running_server

(CREATE,) = examples("Install")
MOVE = "CREATE SCHEMA extensions; GRANT USAGE ON SCHEMA extensions TO PUBLIC;"
MOVE += move_to("extensions")
(DROP,) = examples("Remove")
(UPDATE,) = examples("Update the extension")
CREATE_IN_PUBLIC = "CREATE EXTENSION objectid SCHEMA public;"
CATALOG_SIZES = r"""
    SELECT format('SELECT %L, count(*) FROM %I', relname, relname) FROM pg_class
    WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r' AND NOT relisshared
    ORDER BY relname \gexec
"""
# Each has the name of something that the install script uses, and raises if it is ever called.
TRAP_TYPES = ["text", "bytea", "cstring", "internal", "timestamptz", "date", "jsonb", "uuid", "oid"]
TRAP_FUNCTIONS = [
    "current_setting(text)",
    "btequalimage(oid)",
    "gist_translate_cmptype_common(integer)",
    "eqsel(text)",
    "brin_minmax_opcinfo(text)",
    "objectid_in(text)",
    "objectid_eq(anyelement, anyelement)",
    "objectid_smaller(VARIADIC anyarray)",
    "objectid_from_text(varchar)",
    "objectid_range_sel(text)",
    "objectid_timestamp_support(text)",
    "at_least(integer, integer)",
]
TRAP_BODY = "RETURNS boolean LANGUAGE plpgsql AS $$BEGIN RAISE 'trap called'; END$$"


@pytest.fixture
def database(new_database, owner):
    return new_database(f"OWNER {owner}")


@pytest.mark.parametrize("schema", ["public", "pg_catalog", '"An odd; schema"'])
def test_database_owner_creates_uses_and_drops_it_in_any_schema(server, database, schema):
    server.psql(f'{AS_OWNER} CREATE SCHEMA "An odd; schema"', database)
    before = server.psql(CATALOG_SIZES, database)
    server.psql(f"{AS_OWNER} CREATE EXTENSION objectid SCHEMA {schema}", database)
    assert listing.catalog(server, database) == listing.recorded_catalog(server.installation.major)
    use = f"""
        SET search_path = public, {schema};
        SET enable_seqscan = off;
        CREATE TABLE orders (id objectid PRIMARY KEY DEFAULT objectid_generate());
        INSERT INTO orders DEFAULT VALUES;
        EXPLAIN ANALYZE SELECT FROM orders WHERE objectid_timestamp(id) > '2020-01-01';
    """
    assert "Index Cond" in server.psql(AS_OWNER + use, database)

    with pytest.raises(RuntimeError, match="column id of table orders depends on type"):
        run_sql(server, AS_OWNER + DROP, database)
    run_sql(server, f"{AS_OWNER} {UPDATE} DROP TABLE orders; {DROP}", database)
    assert server.psql(CATALOG_SIZES, database) == before


def test_user_without_create_on_the_database_is_refused(server, new_database, owner):
    with pytest.raises(RuntimeError, match="permission denied to create extension"):
        run_sql(server, AS_OWNER + CREATE, new_database())


def test_only_a_superuser_moves_it(server, database):
    with pytest.raises(RuntimeError, match="must be owner of"):
        run_sql(server, AS_OWNER + CREATE + MOVE, database)


def test_tables_follow_it_to_another_schema(server, database):
    shop.create(server, database)
    before = shop.rows(server, database)
    run_sql(server, MOVE, database)
    assert shop.rows(server, database) == before
    with pytest.raises(RuntimeError, match="operator does not exist"):
        server.psql("SELECT FROM orders WHERE id = customer", database)
    server.psql(f"ALTER DATABASE {database} SET search_path = public, extensions")
    shop.check_usable(server, database)
    assert listing.catalog(server, database) == listing.recorded_catalog(server.installation.major)


@pytest.mark.parametrize(
    "expression",
    [
        "public.objectid_generate()",
        'NULL::"public"."objectid"',
        "PUBLIC.max(objectid_generate())",
        "(objectid_generate() OPERATOR(public.<) objectid_generate())",
    ],
)
def test_a_function_that_names_its_schema_stops_the_move(server, database, expression):
    function = "CREATE OR REPLACE FUNCTION uses() RETURNS text LANGUAGE sql AS $$SELECT {}::text$$"
    server.psql(CREATE_IN_PUBLIC + function.format(expression), database)
    with pytest.raises(RuntimeError, match=r'take "public." off the names of objectid in: uses'):
        run_sql(server, move_to("pg_catalog"), database)
    server.psql(function.format("objectid_generate()::text || 'public.orders'"), database)
    run_sql(server, move_to("pg_catalog"), database)
    assert server.psql("SELECT length(uses())", database) == "37"


def test_prepared_objects_capture_no_name(server, database):
    traps = [f"CREATE FUNCTION {function} {TRAP_BODY}" for function in TRAP_FUNCTIONS]
    traps += ["CREATE OPERATOR >= (LEFTARG = integer, RIGHTARG = integer, FUNCTION = at_least)"]
    traps += [
        f"CREATE DOMAIN {schema}.{name} AS integer"
        for name in TRAP_TYPES
        for schema in ["public", "pg_temp"]
    ]
    traps += ["CREATE DOMAIN pg_temp.objectid AS integer"]
    # Counted before the session ends, while the temporary objects exist.
    captured = """
        SELECT count(*) FROM pg_depend
        WHERE objid > (SELECT oid FROM pg_extension WHERE extname = 'objectid')
          AND refobjid BETWEEN 16384 AND 'pg_temp.objectid'::regtype
    """
    path = "SET search_path = pg_temp, public, pg_catalog"
    script = [
        *traps,
        path,
        "CREATE EXTENSION objectid SCHEMA public",
        "RESET search_path",
        captured,
    ]
    assert server.psql(AS_OWNER + ";".join(script), database) == "0"
    assert listing.catalog(server, database) == listing.recorded_catalog(server.installation.major)


@pytest.mark.parametrize(
    "trap",
    [
        "CREATE DOMAIN objectid AS text",
        f"CREATE FUNCTION objectid_generate() {TRAP_BODY}",
        f"CREATE FUNCTION objectid_is_valid(text) {TRAP_BODY}",
    ],
)
@pytest.mark.parametrize("create", [CREATE, CREATE_IN_PUBLIC], ids=["plain", "public"])
def test_object_with_the_very_same_name_stops_the_install(server, database, trap, create):
    with pytest.raises(RuntimeError, match="already exists"):
        run_sql(server, f"{AS_OWNER} {trap}; {create}", database)


def test_in_pg_catalog_it_hides_an_object_with_the_very_same_name(server, database):
    own_type = "CREATE DOMAIN objectid AS text; CREATE TABLE earlier (id objectid);"
    create = "CREATE EXTENSION objectid SCHEMA pg_catalog;"
    run_sql(server, f"{AS_OWNER} {own_type} {create} CREATE TABLE later (id objectid)", database)
    types = "SELECT pg_typeof((NULL::earlier).id), pg_typeof((NULL::later).id)"
    assert server.psql(types, database) == "public.objectid|objectid"


def test_install_needs_plpgsql(server, database):
    with pytest.raises(RuntimeError, match='language "plpgsql" does not exist'):
        run_sql(server, f"DROP EXTENSION plpgsql; {CREATE}", database)


def test_preloading_changes_no_result_or_plan(installation):
    explain = "EXPLAIN (COSTS OFF) SELECT FROM ranged WHERE objectid_timestamp(id) < '1971-01-01'"
    with running_server(installation, {"autovacuum": "off"}) as server:
        shop.create(server)
        before = shop.rows(server), server.psql(explain)
        server.stop()
        server.start({"autovacuum": "off", "shared_preload_libraries": "objectid"})
        assert server.psql("SHOW objectid.enable_time_bounds") == "on"
        assert (shop.rows(server), server.psql(explain)) == before
        shop.check_usable(server)
