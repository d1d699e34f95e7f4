"""Runs each example, and checks what it printed and what it stored."""

import time

import psycopg
import pytest
from bson import ObjectId

from tests.migration.drivers.clients import CLIENTS, FIRST, POST, SECOND


@pytest.mark.parametrize("schema", ["pg_catalog", "public"])
@pytest.mark.parametrize("client", CLIENTS)
def test_example_writes_reads_and_joins_ids(workspace, client, schema):
    example = workspace(client, schema)
    if client == "asyncpg":  # The one client that is told the schema.
        example.edit("with_asyncpg.py", "pg_catalog", schema)
    example.create_tables()
    started = int(time.time())
    printed = example.run_example()

    with psycopg.connect(example.server.dsn(example.database)) as db:
        stored = "SELECT title, objectid_send(id), readers::text[] FROM posts ORDER BY title, id"
        rows = [(title, id.hex(), readers) for title, id, readers in db.execute(stored)]
    generated = rows[2][1]
    assert rows == [
        ("bulk", FIRST, []),
        ("bulk", SECOND, []),
        ("default", generated, []),
        ("value", POST, [FIRST, SECOND]),
    ]
    assert example.psql("SELECT post_id FROM comments") == POST
    assert example.id_types() == ["objectid", "objectid[]", "objectid"]
    assert started <= ObjectId(generated).generation_time.timestamp() <= time.time()
    assert printed.splitlines() == [
        f"generated: {generated}",
        f"by id: {POST} {FIRST} {SECOND}",
        f"by list: {FIRST} {SECOND}",
        f"by reader: {POST}",
        f"joined: {POST}",
    ]
