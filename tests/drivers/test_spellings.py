"""However an id is spelled, each client gives the extension's answer or an error.

A program in spellings/ joins the examples, and tries each line of cases.tsv with their set-ups.
It prints the client's name and the ids found, or "error".
"""

import itertools
from typing import NamedTuple

import pytest

from tests.drivers.clients import CLIENTS, DJANGO, EDITIONS, FIRST, GO_RUN, POST, SCHEMA, SECOND

ROWS = [POST, FIRST, SECOND]
SPELLINGS = {
    "lower case": FIRST,
    "object": FIRST,  # The program makes its language's id object of this.
    "upper case": FIRST.upper(),
    "wrapped": f'ObjectId("{FIRST}")',
    "quoted": f'"{FIRST}"',
    "junk": "undefined",
    "junk of 24": "z" * 24,
    "empty": "",
}
NO_IDS = ["junk", "junk of 24", "empty"]
# The form for a client that sends bare strings, and the right answer. A list also has SECOND.
SELECT = "SELECT id::text FROM posts WHERE "
OPERATORS = {
    "=": (SELECT + "id = objectid_from_text(?)", [FIRST]),
    "<>": (SELECT + "id <> objectid_from_text(?)", [POST, SECOND]),
    "<": (SELECT + "id < objectid_from_text(?)", [POST]),
    "IN": (SELECT + "id = ANY(?::objectid[])", [FIRST, SECOND]),
    "NOT IN": (SELECT + "NOT id = ANY(?::objectid[])", [POST]),
    "reference": (
        "SELECT post_id::text AS id FROM comments WHERE post_id = objectid_from_text(?)",
        [FIRST],
    ),
    "upsert": (
        "INSERT INTO posts VALUES (?, 'new') ON CONFLICT (id) DO UPDATE SET title = 'new' "
        "RETURNING id::text",
        [FIRST],
    ),
}
CASES = list(itertools.product(SPELLINGS, OPERATORS))
TAKE_NO_OBJECTS = ["Prisma", "psycopg 3", "asyncpg", "JDBC"]
# The guard on NOT IN checks each id again for each row. This has it log that it was called.
WATCH_GUARD = r"""
    SELECT regexp_replace(pg_get_functiondef('objectid_internal_ne(objectid, text)'::regprocedure),
                          'BEGIN', 'BEGIN RAISE LOG ''guard in %'', current_database();') \gexec
"""


class Program(NamedTuple):
    file: str
    command: str
    clients: list[str]
    """The program runs in the first one's directory."""


NODE = ["node-postgres", "Knex", "Prisma", "Drizzle", "TypeORM", "Sequelize", "MikroORM"]
PYTHON = ["psycopg 3", "psycopg 3 with bson", "psycopg2", "asyncpg", "SQLAlchemy", "Django"]
PROGRAMS = [
    Program("spellings.js", "tsx spellings.js $EDITION", NODE),
    Program("spellings.py", f"{DJANGO.split()[0]} python spellings.py", PYTHON),
    Program("spellings.rb", "ruby spellings.rb", ["Rails"]),
    Program("spellings.go", f"{GO_RUN} spellings.go objectid.go", ["pgx"]),
    Program("Spellings.java", CLIENTS["JDBC"].run.replace("Posts", "Spellings"), ["JDBC"]),
    Program(
        "spellings.rs",
        "install -D spellings.rs sqlx/src/bin/spellings.rs && cargo run -q --locked "
        "--manifest-path=sqlx/Cargo.toml --target-dir=$BUILD/sqlx --bin=spellings",
        ["sqlx"],
    ),
]


def allowed(client, spelling, operator):
    answer = " ".join(OPERATORS[operator][1])
    if spelling in NO_IDS:
        return ["error"]
    must_work = spelling == "lower case" or spelling == "object" and client not in TAKE_NO_OBJECTS
    return [answer] if must_work else [answer, "error"]


def test_every_client_is_tried():
    assert sorted(name for program in PROGRAMS for name in program.clients) == sorted(CLIENTS)


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("program", PROGRAMS, ids=[program.file for program in PROGRAMS])
def test_the_extensions_answer_or_an_error(workspace, program, edition):
    example = workspace(program.clients[0], edition)
    example.psql(f"""
        {SCHEMA};
        INSERT INTO posts SELECT unnest('{{{",".join(ROWS)}}}'::objectid[]), '';
        INSERT INTO comments (post_id) SELECT id FROM posts
    """)
    if edition == "plain":
        example.psql(WATCH_GUARD)
    example.add(f"spellings/{program.file}")
    lines = [
        "\t".join([spelling, SPELLINGS[spelling], SECOND, operator, OPERATORS[operator][0]]) + "\n"
        for spelling, operator in CASES
    ]
    (example.directory / "cases.tsv").write_text("".join(lines))
    printed = example.run(f"EDITION={edition}; {program.command}").splitlines()

    has_pglite = program.clients is NODE and edition == "plain"
    tried = list(itertools.product(program.clients + ["PGlite"] * has_pglite, CASES))
    wrong = [
        (line, *case)
        for (client, case), line in zip(tried, printed, strict=True)
        if line not in [f"{client}: {result}" for result in allowed(client, *case)]
    ]
    assert not wrong, "\n".join(map(str, wrong))
    assert example.psql("SELECT id FROM posts ORDER BY id").split() == ROWS

    if edition == "plain":
        called = f"guard in {example.database}\n"
        assert called not in example.server.log.read_text()
        example.psql(f"SELECT FROM posts WHERE id NOT IN ('{POST}', '{FIRST}')")
        assert called in example.server.log.read_text()
