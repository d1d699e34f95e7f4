"""From each edition to the other, by the commands of docs/portable.md."""

import re

import pytest

from tests.portable.editions import LOCALES
from tests.support.manual import StepFailed, edited
from tools.installation import PROJECT

SHOP = (PROJECT / "tests/portable/shop.sql").read_text()
ORDERS = '''"Odd; schema"."it's %s"'''
FILL = f"""
    INSERT INTO customers (referrer) SELECT NULL FROM generate_series(1, 200);
    INSERT INTO customers (referrer) SELECT id FROM customers;
    INSERT INTO {ORDERS} (customer, products)
    SELECT id, ARRAY[id, referrer, objectid_max('2106-01-01')] FROM customers;
    INSERT INTO {ORDERS} DEFAULT VALUES;"""
ROWS = f"SELECT *, objectid_timestamp(id) FROM customers ORDER BY id; TABLE {ORDERS} ORDER BY n;"
BY_ID = """
    CREATE TABLE hashed (id objectid PRIMARY KEY) PARTITION BY HASH (id);
    CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);"""
CIRCLE = """
    CREATE TABLE hens (id objectid PRIMARY KEY, egg objectid, touched timestamptz);
    CREATE TABLE eggs (id objectid PRIMARY KEY, hen objectid REFERENCES hens);
    INSERT INTO hens VALUES (repeat('a', 24), repeat('b', 24), '2020-01-01');
    INSERT INTO eggs VALUES (repeat('b', 24), repeat('a', 24));
    ALTER TABLE hens ADD FOREIGN KEY (egg) REFERENCES eggs;
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN NEW.touched := now(); RETURN NEW; END';
    CREATE TRIGGER touch BEFORE INSERT ON hens FOR EACH ROW EXECUTE FUNCTION touch();"""
FORCE = "FORCE ROW LEVEL SECURITY"
DIRECTIONS = [("portable", "extension"), ("extension", "portable")]


def schema(database):
    """Its statements in any order, and the same whichever type's operators they use."""
    dump = re.sub(r"\((\w+)\)::text", r"\1", database.dump("--schema-only"))
    statements = dump.replace("OPERATOR(public.<>)", "<>").split("\n\n")
    return sorted(statement.strip() for statement in statements if statement.strip())


def convert(page, to):
    [block] = page.commands("In place")
    [line] = [line for line in block.text.splitlines() if f"to={to}" in line]
    return page.run(block._replace(text=line))


@pytest.mark.parametrize(("old", "new"), DIRECTIONS)
def test_a_dump_fires_no_trigger_and_takes_circular_references(
    request, page_for, empty_database, old, new
):
    source, model = map(request.getfixturevalue, [old, new])
    other = empty_database(model.server)
    source.psql(SHOP + BY_ID + FILL + "INSERT INTO hashed SELECT id FROM customers;" + CIRCLE)
    model.psql(SHOP + BY_ID + CIRCLE + "ALTER TABLE hens ENABLE ROW LEVEL SECURITY, " + FORCE)
    page = page_for(source)
    [block] = page.commands("With a dump")
    for name, database in {"model": model, "other": other}.items():
        block = edited(block, f" {name}", f" '{database.server.dsn(database.name)} user=owner'")
    with pytest.raises(StepFailed, match="violates partition constraint"):
        page.run(edited(block, "--load-via-partition-root", ""))
    page.run(block)
    rows = ROWS + "TABLE hashed ORDER BY id; TABLE hens; TABLE eggs"
    assert other.server.psql(rows, other.name) == source.psql(rows)
    assert len(source.psql(rows).splitlines()) == 1203
    assert schema(other) == schema(model)


@pytest.mark.parametrize("locale", ["ICU en-US", "ICU Danish"])
@pytest.mark.parametrize(("old", "new"), DIRECTIONS)
def test_in_place_gives_the_database_that_a_fresh_install_has(
    server, page_for, old, new, empty_database, locale
):
    database, fresh = (empty_database(server, LOCALES[locale]).install(each) for each in (old, new))
    fresh.psql(SHOP)
    database.psql(SHOP + FILL)
    rows, before = database.psql(ROWS), schema(database)
    convert(page_for(database), new)
    assert database.psql(ROWS) == rows
    assert schema(database) == schema(fresh) != before
    convert(page_for(database), old)
    assert (database.psql(ROWS), schema(database)) == (rows, before)
    database.psql(FILL)


def test_in_place_from_the_released_version(server, page_for, empty_database, extension):
    database = empty_database(server).install("0.2.0")
    extension.psql(SHOP)
    database.psql(SHOP + FILL)
    rows = database.psql(ROWS)
    convert(page_for(database), "extension")
    assert (database.psql(ROWS), schema(database)) == (rows, schema(extension))


@pytest.mark.parametrize(("old", "new"), DIRECTIONS)
def test_what_cannot_be_converted_is_named_and_nothing_changes(
    server, page_for, old, new, empty_database
):
    database = empty_database(server).install(old)
    database.psql(SHOP + FILL)
    for create, drop, name in [
        ("CREATE VIEW seen AS TABLE customers", "DROP VIEW seen", "view seen"),
        ("CREATE FUNCTION f(objectid) RETURNS int RETURN 1", "DROP FUNCTION f", "function f"),
        ("CREATE DOMAIN ref AS objectid", "DROP DOMAIN ref", "type ref"),
        (BY_ID, "DROP TABLE hashed", 'partition key of relation "hashed"'),
    ]:
        database.psql(create)
        before = database.psql(ROWS), schema(database)
        with pytest.raises(StepFailed, match=name):
            convert(page_for(database), new)
        assert (database.psql(ROWS), schema(database)) == before
        database.psql(drop)


def test_conversion_refuses_a_wrong_start(portable, bare_server, page_for, empty_database):
    portable.psql(SHOP + FILL)
    before = portable.psql(ROWS), schema(portable)
    with pytest.raises(StepFailed, match="already has the portable edition"):
        convert(page_for(portable), "portable")
    with pytest.raises(StepFailed, match='extension "objectid" is not available'):
        convert(page_for(portable), "extension")
    for options in [[], ["--set=to=it's"]]:
        with pytest.raises(RuntimeError, match="give --set=to=extension or"):
            portable.run("psql", "-X", *options, f"--file={PROJECT}/sql/convert.sql")
    assert (portable.psql(ROWS), schema(portable)) == before
    with pytest.raises(StepFailed, match="neither edition"):
        convert(page_for(empty_database(bare_server)), "extension")
