"""Runs each file of examples/drivers, and checks what it printed and what it stored."""

import re
import subprocess
import sys
import textwrap
import time

import psycopg
import pytest
from bson import ObjectId

from tests.manual import blocks
from tools.installation import PROJECT
from tools.server import running_server

EXAMPLES = PROJECT / "examples/drivers"
PAGE = "docs/drivers.md"
POST = "507f1f77bcf86cd799439011"
FIRST, SECOND = "650000000000000000000e12", "ffffffff0000000000000000"
CARGO_RUN = ["cargo", "run", "--quiet", "--locked", f"--target-dir={PROJECT}/build/sqlx"]
COMMANDS = {
    "with_psycopg.py": [sys.executable, "with_psycopg.py"],
    "with_psycopg_bson.py": [sys.executable, "with_psycopg_bson.py"],
    "with_asyncpg.py": [sys.executable, "with_asyncpg.py"],
    "with_sqlalchemy.py": [sys.executable, "with_sqlalchemy.py"],
    "with_django.py": [sys.executable, "with_django.py"],
    "node/posts.js": ["node", "node/posts.js"],
    "Posts.java": ["java", "--class-path=/usr/share/java/postgresql.jar", "Posts.java"],
    "sqlx/src/main.rs": [*CARGO_RUN, "--manifest-path=sqlx/Cargo.toml"],
}
CREATE_THEIR_OWN_TABLE = {"with_sqlalchemy.py", "with_django.py"}


@pytest.fixture(scope="module")
def tcp_server(installation):
    with running_server(installation, {"listen_addresses": "127.0.0.1"}) as server:
        server.psql("CREATE EXTENSION objectid")
        yield server


@pytest.mark.usefixtures("node_example")
@pytest.mark.parametrize("example", COMMANDS)
def test_example_writes_and_reads_ids(tcp_server, example):
    tcp_server.psql("DROP TABLE IF EXISTS posts")
    if example not in CREATE_THEIR_OWN_TABLE:
        tcp_server.psql((EXAMPLES / "schema.sql").read_text())

    started = int(time.time())
    environment = tcp_server.environment() | {"PGHOST": "127.0.0.1"}
    printed = subprocess.check_output(COMMANDS[example], cwd=EXAMPLES, env=environment, text=True)

    with psycopg.connect(tcp_server.dsn()) as db:
        stored = "SELECT title, objectid_send(id), readers::text[] FROM posts ORDER BY title, id"
        rows = [(title, id.hex(), readers) for title, id, readers in db.execute(stored)]
        types = db.execute("SELECT pg_typeof(id)::text, pg_typeof(readers)::text FROM posts")
        assert set(types) == {("objectid", "objectid[]")}
    generated = rows[2][1]
    assert rows == [
        ("bulk", FIRST, []),
        ("bulk", SECOND, []),
        ("default", generated, []),
        ("value", POST, [FIRST, SECOND]),
    ]
    assert started <= ObjectId(generated).generation_time.timestamp() <= time.time()
    assert printed.splitlines() == [
        f"generated: {generated}",
        f"by id: {POST} {FIRST} {SECOND}",
        f"by list: {FIRST} {SECOND}",
        f"by reader: {POST}",
    ]


def test_page_shows_an_excerpt_of_every_example():
    sections = re.split(r"^#+ (.+)$", (PROJECT / PAGE).read_text(), flags=re.MULTILINE)
    text_under = dict(zip(sections[1::2], sections[2::2], strict=True))
    shown = set()
    for block in blocks(PAGE):
        name = re.search(r"\]\(\.\./examples/drivers/(.+?)\)", text_under[block.heading])[1]
        lines, length = (EXAMPLES / name).read_text().splitlines(True), block.text.count("\n")
        excerpts = [textwrap.dedent("".join(lines[at : at + length])) for at in range(len(lines))]
        assert block.text in excerpts, name
        shown.add(name)
    assert shown == {*COMMANDS, "schema.sql"}


def test_malformed_id_raises_unless_it_is_tried(db):
    db.execute((EXAMPLES / "schema.sql").read_text())
    db.execute("INSERT INTO posts VALUES (%s, 'value')", [POST])
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        db.execute("SELECT title FROM posts WHERE id = %s", ["new"])
    tried = "SELECT title FROM posts WHERE id = objectid_try_parse(%s)"
    assert db.execute(tried, ["new"]).fetchall() == []
    assert db.execute(tried, [POST]).fetchall() == [("value",)]


def test_array_operators_need_a_cast_on_a_text_array(db):
    db.execute((EXAMPLES / "schema.sql").read_text())
    db.execute("INSERT INTO posts VALUES (%s, 'value', %s)", [POST, [FIRST]])
    by_reader = "SELECT title FROM posts WHERE readers @> %s::text[]"
    with pytest.raises(psycopg.errors.UndefinedFunction):
        db.execute(by_reader, [[FIRST]])
    assert db.execute(by_reader + "::objectid[]", [[FIRST]]).fetchall() == [("value",)]
