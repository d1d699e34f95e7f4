"""Runs each example on each edition, and checks what it printed and what it stored."""

import time

import psycopg
import pytest
from bson import ObjectId

from tests.drivers.clients import (
    CLIENTS,
    DJANGO,
    EDITIONS,
    FIRST,
    PGLITE,
    POST,
    PRISMA_DB,
    SECOND,
    TYPEORM,
)

FILES = "SELECT relname, relfilenode FROM pg_class WHERE relnamespace = 'public'::regnamespace"
# A second run of each schema tool, and what it then says.
SECOND_RUNS = {
    "SQLAlchemy": ("alembic check", "No new upgrade operations"),
    "Django": (f"{DJANGO} makemigrations --check", "No changes detected"),
    "Prisma": (f"{PRISMA_DB} push", "0 steps"),
    "Drizzle": ("drizzle-kit push --force", "Changes applied"),  # It sets one default again.
    "TypeORM": (f"{TYPEORM} schema:log", "Your schema is up to date"),
    "Sequelize": ("node sync.js", ""),  # It compares nothing, and sets every column again.
    "MikroORM": ("node sync.js", "No changes"),
}


def run_and_check_output(example):
    """The id that the example had the server make."""
    started = int(time.time())
    printed = example.run_example().splitlines()
    generated = printed[0].removeprefix("generated: ")
    assert started <= ObjectId(generated).generation_time.timestamp() <= time.time()
    assert printed[1:] == [
        f"by id: {POST} {FIRST} {SECOND}",
        f"by list: {FIRST} {SECOND}",
        f"by reader: {POST}",
        f"joined: {POST}",
    ]
    return generated


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("client", CLIENTS)
def test_example_writes_reads_and_joins_ids_and_its_schema_tool_keeps_them(
    workspace, client, edition
):
    example = workspace(client, edition=None)
    if example.client.installs_in:
        example.have_migration_install(edition)
    else:
        example.install(edition)
    example.create_tables()
    generated = run_and_check_output(example)

    with psycopg.connect(example.server.dsn(example.database)) as db:
        stored = "SELECT title, id::text, readers::text[] FROM posts ORDER BY title, id"
        assert db.execute(stored).fetchall() == [
            ("bulk", FIRST, []),
            ("bulk", SECOND, []),
            ("default", generated, []),
            ("value", POST, [FIRST, SECOND]),
        ]
    assert example.psql("SELECT post_id FROM comments") == POST
    assert example.id_types() == ["objectid", "objectid[]", "objectid"]
    kind = example.psql("SELECT typtype FROM pg_type WHERE typname = 'objectid'")
    assert kind == {"extension": "b", "plain": "d"}[edition]

    example.add("prisma_db.js")
    if client in SECOND_RUNS:
        command, says = SECOND_RUNS[client]
        before = example.dump(), set(example.psql(FILES).split())
        assert says in example.run(command)
        assert (example.dump(), set(example.psql(FILES).split())) == before


def test_asyncpg_finds_the_extension_in_any_schema(workspace):
    example = workspace("asyncpg", edition=None)
    example.psql("CREATE EXTENSION objectid SCHEMA public")
    example.create_tables()
    run_and_check_output(example)


def test_knex_installs_the_script_as_psql_does(workspace):
    by_knex, by_psql = workspace("Knex", edition=None), workspace("Knex", "plain")
    by_knex.run("knex migrate:up")
    by_knex.psql("DROP TABLE knex_migrations, knex_migrations_lock")
    assert "CREATE DOMAIN public.objectid" in by_psql.dump()
    assert by_knex.dump() == by_psql.dump()


def test_pglite_runs_the_script_and_the_example(workspace):
    run_and_check_output(workspace(PGLITE, edition=None))
