"""What the page says goes wrong, and what it says to write in its place."""

import shlex

import psycopg
import pytest

from tests.drivers.clients import FIRST, GO_RUN, POST, SCHEMA

SQL_IN_AN_ID = f"{POST}'); DELETE FROM posts; --"


@pytest.fixture
def posts(db):
    db.execute(SCHEMA)
    db.execute("INSERT INTO posts VALUES (%s, 'value', %s)", [POST, [FIRST]])
    return db


def test_malformed_id_raises_unless_it_is_tried(posts):
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        posts.execute("SELECT title FROM posts WHERE id = %s", ["new"])
    tried = "SELECT title FROM posts WHERE id = objectid_try_parse(%s)"
    assert posts.execute(tried, ["new"]).fetchall() == []
    assert posts.execute(tried, [POST]).fetchall() == [("value",)]


def test_array_operators_need_a_cast_on_a_text_array(posts):
    by_reader = "SELECT title FROM posts WHERE readers @> %s::text[]"
    with pytest.raises(psycopg.errors.UndefinedFunction):
        posts.execute(by_reader, [[FIRST]])
    assert posts.execute(by_reader + "::objectid[]", [[FIRST]]).fetchall() == [("value",)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT (array_append(readers, {}))[2] FROM posts",
        "SELECT (readers || {})[2] FROM posts",
        "SELECT coalesce(id, {}) FROM posts",
        "SELECT CASE WHEN title = '' THEN id ELSE {} END FROM posts",
        "SELECT id FROM posts UNION SELECT {}",
    ],
)
def test_varchar_parameter_needs_a_cast_to_share_a_type_with_ids(posts, query):
    with pytest.raises((psycopg.errors.UndefinedFunction, psycopg.errors.DatatypeMismatch)):
        posts.execute(query.format("%s::varchar"), [POST])
    assert posts.execute(query.format("%s::varchar::objectid"), [POST]).fetchall() == [(POST,)]


def test_node_postgres_sends_hex_to_a_text_column_and_json_to_a_jsonb_one(workspace):
    example = workspace("node-postgres")
    script = f"""
        import {{ ObjectId }} from "bson";
        import pg from "pg";
        import "./objectid.js";
        const id = new ObjectId("{POST}");
        const db = new pg.Pool({{ allowExitOnIdle: true }});
        await db.query("INSERT INTO kept VALUES ($1, $2, $3)", [id, {{ id }}, JSON.stringify(id)]);
    """
    example.psql("CREATE TABLE kept (hex text, doc jsonb, alone jsonb)")
    example.run(shlex.join(["node", "--input-type=module", "-e", script]))
    assert example.psql("TABLE kept") == f'{POST}|{{"id": "{POST}"}}|"{POST}"'


def test_jdbc_gets_an_error_for_an_id_in_upper_case_that_must_differ(workspace):
    example = workspace("JDBC", "plain")
    example.create_tables()
    example.edit("Posts.java", "id = objectid_from_text(?)", "id <> ?")
    example.edit(
        "Posts.java", "select.setString(1, post)", "select.setString(1, post.toUpperCase())"
    )
    with pytest.raises(RuntimeError, match="PSQLException: ERROR: .*objectid"):
        example.run_example()


def test_prisma_without_the_array_parser_throws_after_it_has_written(workspace):
    example = workspace("Prisma")
    example.create_tables()
    example.edit("posts.ts", "await readIdArraysAsLists();", "")
    with pytest.raises(RuntimeError, match="map is not a function"):
        example.run_example()
    assert example.psql("SELECT title FROM posts") == "default"


@pytest.mark.parametrize(
    "statement",
    [
        "Post.findOne({ where: { id } })",
        "Post.findAll({ where: { readers: { [Op.contains]: [id] } } })",
        "Post.bulkCreate([{ id, title: 'new' }])",
        "Post.bulkCreate([{ title: 'new', readers: [id] }])",
    ],
)
def test_sequelize_type_refuses_sql_in_an_id(workspace, statement):
    example = workspace("Sequelize")
    example.psql(SCHEMA)
    script = f"""
        import {{ Op }} from "sequelize";
        import {{ db, Post }} from "./models.js";
        const id = process.argv[1];
        await {statement}.catch((error) => console.log(error.message));
        await db.close();
    """
    printed = example.run(shlex.join(["node", "--input-type=module", "-e", script, SQL_IN_AN_ID]))
    assert f'"{SQL_IN_AN_ID}" is not an ObjectId' in printed


def test_prisma_checks_ids_in_nested_queries_and_leaves_other_strings(workspace):
    example = workspace("Prisma", "plain")
    example.create_tables()
    statements = f"""
        const [id, shouted] = [post, post.toUpperCase()];
        await db.post.update({{ where: {{ id: shouted }}, data: {{
          title: shouted,
          comments: {{
            deleteMany: {{ NOT: {{ postId: shouted }} }},
            updateMany: {{ where: {{ postId: {{ lt: shouted }} }}, data: {{ id: pair[0] }} }},
          }},
        }} }});
        await db.comment.deleteMany({{ where: {{ post: {{ isNot: {{ id: shouted }} }} }} }});
        await db.comment.deleteMany({{ where: {{ id: pair[0] }} }});
        const mine = {{ where: {{ postId: shouted }} }};
        const kept = await db.post.findFirstOrThrow({{
          where: {{
            title: shouted,
            AND: {{ readers: {{ hasSome: ["{FIRST.upper()}"] }} }},
            id: {{ notIn: pair, gte: shouted, startsWith: id.slice(0, 4) }},
          }},
          cursor: {{ id: shouted }},
          orderBy: {{ id: "asc" }},
          select: {{ id: true, comments: mine, _count: {{ select: {{ comments: mine }} }} }},
        }});
        console.log(kept.id, kept.comments.length, kept._count.comments);
    """
    example.edit("posts.ts", "await db.$disconnect();", statements + "await db.$disconnect();")
    assert example.run_example().splitlines()[-1] == f"{POST} 1 1"


def test_sqlalchemy_takes_patterns_and_a_negated_in_with_new_ids_each_time(workspace):
    example = workspace("SQLAlchemy", "plain")
    example.psql(f"{SCHEMA}; INSERT INTO posts VALUES ('{POST}', ''), ('{FIRST}', '')")
    script = f"""if True:
        from models import Post, engine
        from sqlalchemy import select
        with engine.connect() as db:
            for condition in [~Post.id.in_(["{FIRST}"]), ~Post.id.in_(["{POST}"]),
                              Post.id.not_in([]), Post.id.like("507%")]:
                print(*db.scalars(select(Post.id).where(condition).order_by(Post.id)))
    """
    printed = example.run(shlex.join(["python", "-c", script])).splitlines()
    assert printed == [POST, FIRST, f"{POST} {FIRST}", POST]


def test_sequelize_finds_by_primary_key_only_with_a_string(workspace):
    example = workspace("Sequelize")
    example.create_tables()
    example.edit("posts.js", "findOne({ where: { id: post } })", "findByPk(post)")
    with pytest.raises(RuntimeError, match="Argument passed to findByPk is invalid"):
        example.run_example()
    example.psql("TRUNCATE posts CASCADE")
    example.edit("posts.js", "findByPk(post)", "findByPk(String(post))")
    assert f"by id: {POST}" in example.run_example()


@pytest.mark.parametrize(
    ("statement", "titles"),
    [("update({}, {{ title: 'new' }})", ["new", "other"]), ("delete({})", ["other"])],
)
def test_typeorm_takes_an_object_id_only_in_a_named_condition(workspace, statement, titles):
    example = workspace("TypeORM")
    example.psql(f"{SCHEMA}; INSERT INTO posts VALUES ('{POST}', 'old'), ('{FIRST}', 'other')")
    (example.directory / "change.ts").write_text(f"""
        import {{ ObjectId }} from "bson";
        import {{ db, Post }} from "./data-source.js";
        const id = new ObjectId("{POST}");
        const posts = (await db.initialize()).getRepository(Post);
        await posts.{statement.format("id")}.catch((error) => console.log(error.message));
        await posts.{statement.format("{ id }")};
        await posts.delete("junk").catch((error) => console.log(error.message));
        await db.destroy();
    """)
    printed = example.run("tsx change.ts")
    assert 'Property "buffer" was not found' in printed
    assert "'junk' is not an ObjectId" in printed
    assert example.psql("SELECT title FROM posts ORDER BY id").split() == titles


def test_sqlalchemy_session_knows_a_new_object_by_its_id_in_either_class(workspace):
    example = workspace("SQLAlchemy", "plain")
    example.psql(SCHEMA)
    script = f"""if True:
        from bson import ObjectId
        from models import Post, engine
        from sqlalchemy import select
        from sqlalchemy.orm import Session
        with Session(engine) as session:
            post = Post(id=ObjectId("{POST}"), title="new")
            session.add(post)
            for id in [ObjectId("{POST}"), "{POST.upper()}"]:
                print(session.scalar(select(Post).where(Post.id == id)) is post)
    """
    assert example.run(shlex.join(["python", "-c", script])).split() == ["True", "True"]


def test_pgx_with_no_set_up_copies_hex_strings_and_any_string_of_12_bytes(workspace):
    example = workspace("pgx")
    example.create_tables()
    example.add("pgx_strings.go")
    printed = example.run(f"{GO_RUN} pgx_strings.go {POST} 'not an id :('")
    assert printed.split() == [POST, b"not an id :(".hex()]


def test_rails_type_refuses_a_malformed_id_and_makes_a_blank_one_nil(workspace):
    example = workspace("Rails")
    example.psql(SCHEMA)
    script = """
        class Post < ActiveRecord::Base; end
        p Post.new(id: "").id
        begin
          Post.create!(title: "new", readers: ARGV)
        rescue ArgumentError => e
          puts e.message
        end
    """
    printed = example.run(shlex.join(["ruby", "-r./connection", "-e", script, SQL_IN_AN_ID]))
    assert printed.startswith(f'nil\n"{SQL_IN_AN_ID.lower()}" is not an ObjectId')
