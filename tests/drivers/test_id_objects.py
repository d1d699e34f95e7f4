"""MongoDB's id objects find the right rows in every kind of condition, on both editions."""

import json

import pytest

from tests.drivers.clients import EDITIONS, FIRST, POST, SCHEMA, SECOND

# What each condition finds, given FIRST, or the list of FIRST and SECOND.
FOUND = {
    "id = ?": [FIRST],
    "id <> ?": [POST, SECOND],
    "id > ?": [SECOND],
    "id IN (?, ?)": [FIRST, SECOND],
    "id NOT IN (?, ?)": [POST],
    "id::text = ?": [FIRST],
    "doc ->> 'owner' = ?": [FIRST],
}
ADD_DOCUMENTS = """
    ALTER TABLE posts ADD doc jsonb
    GENERATED ALWAYS AS (jsonb_object(ARRAY['owner', id::text])) STORED
"""
BUILDERS = ["Knex", "Drizzle", "TypeORM", "Sequelize", "MikroORM"]


@pytest.mark.parametrize("edition", EDITIONS)
def test_node_clients_in_sql_and_in_their_builders(workspace, edition):
    example = workspace("node-postgres", edition)
    example.psql(f"""
        {SCHEMA}; {ADD_DOCUMENTS};
        INSERT INTO posts VALUES ('{POST}', ''), ('{FIRST}', ''), ('{SECOND}', '')
    """)
    example.add("id_objects.js")
    clients = ["node-postgres", "Prisma", "MikroORM's Knex", *BUILDERS]
    if edition == "plain":
        clients.append("PGlite")
    task = {"ids": [FIRST, SECOND], "conditions": list(FOUND), "clients": clients}
    (example.directory / "task.json").write_text(json.dumps(task))
    expected = {
        "sql": dict.fromkeys(clients, FOUND),
        "built": dict.fromkeys(BUILDERS, list(FOUND.values())[:5]),
    }
    found = json.loads(example.run("tsx id_objects.js"))
    assert found == dict.fromkeys(["import", "require", "copy"], expected)


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize(
    ("client", "file", "after", "statement"),
    [
        (
            "psycopg 3 with bson",
            "with_psycopg_bson.py",
            '    print("joined:", *(id for (id,) in rows))\n',
            '    print(*(id for (id,) in db.execute("{sql}", pair[:{count}])))\n',
        ),
        (
            "psycopg2",
            "with_psycopg2.py",
            '    print("joined:", *(id for (id,) in cursor))\n',
            '    cursor.execute("{sql}", pair[:{count}]); print(*(id for (id,) in cursor))\n',
        ),
        (
            "pgx",
            "posts.go",
            'ON p.id = c.post_id"))\n',
            'report("", ids(db, "{sql}", []any{{pair[0], &pair[1]}}[:{count}]...))\n',
        ),
    ],
    ids=["psycopg", "psycopg2", "pgx"],
)
def test_other_drivers_in_sql(workspace, edition, client, file, after, statement):
    example = workspace(client, edition)
    example.psql(f"{SCHEMA}; {ADD_DOCUMENTS}")
    statements = ""
    for condition in FOUND:
        marks = ["$1", "$2"] if client == "pgx" else ["%s", "%s"]
        bound = condition.replace("?", "{}").format(*marks)
        sql = f"SELECT id FROM posts WHERE title <> 'default' AND {bound} ORDER BY id"
        statements += statement.format(sql=sql, count=condition.count("?"))
    example.edit(file, after, after + statements)
    printed = example.run_example().splitlines()[-len(FOUND) :]
    assert [line.split() for line in printed] == list(FOUND.values())


@pytest.mark.parametrize(("edition", "kind"), [("extension", "ObjectId"), ("plain", "str")])
def test_psycopg_gives_one_class_for_an_id_and_for_those_in_an_array(workspace, edition, kind):
    example = workspace("psycopg 3 with bson", edition)
    example.create_tables()
    kinds = "*(type(each).__name__ for each in [id, *readers])"
    example.edit("with_psycopg_bson.py", "id, *readers", kinds)
    assert f"by id: {kind} {kind} {kind}\n" in example.run_example()
