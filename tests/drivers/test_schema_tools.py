"""Set up as in the examples, schema tools leave ids alone. Otherwise they do what the page says."""

import re

import pytest

from tests.drivers.clients import (
    EDITIONS,
    FIRST,
    POST,
    PRISMA_DB,
    SCHEMA,
    SECOND,
)

ID_TYPES = ["objectid", "objectid[]", "objectid"]
MIGRATED = f"""
    {SCHEMA}
    INSERT INTO posts VALUES ('{POST}', 'value', '{{{FIRST},{SECOND}}}');
    INSERT INTO comments (post_id) VALUES ('{POST}');
"""
COLUMNS = """
    SELECT table_name, column_name, udt_name, domain_name, collation_name, column_default IS NULL
    FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, 2
"""
DUMP_SCHEMA_RB = "ruby -r./connection -e 'ActiveRecord::SchemaDumper.dump'"
EXTENSION_SCHEMA = "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'objectid'"


@pytest.fixture
def migrated(workspace):
    """Makes a workspace whose tables were created and loaded before the client met them."""

    def create(client, edition="extension", options=""):
        example = workspace(client, edition, options)
        example.psql(MIGRATED)
        return example

    return create


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("client", ["Drizzle", "TypeORM", "Sequelize", "MikroORM"])
def test_first_run_keeps_the_ids_and_defaults_of_migrated_tables(migrated, client, edition):
    # In Danish, the plain edition's ids have a collation of their own, which is more to misread.
    example = migrated(client, edition, "LOCALE_PROVIDER icu ICU_LOCALE 'da'")
    before = example.ids(), example.psql(COLUMNS)
    example.create_tables()
    assert (example.ids(), example.psql(COLUMNS)) == before


def test_drizzle_generates_one_migration_and_no_second(workspace):
    printed = workspace("Drizzle").run("drizzle-kit generate && drizzle-kit generate")
    assert "No schema changes" in printed


def test_rails_loads_its_schema_rb_with_the_extension_in_pg_catalog(workspace):
    first, second = workspace("Rails", edition=None), workspace("Rails", edition=None)
    first.create_tables()
    schema_rb = first.run(DUMP_SCHEMA_RB)
    (second.directory / "schema.rb").write_text(schema_rb)
    second.run("ruby -r./connection schema.rb")
    assert second.run(DUMP_SCHEMA_RB) == schema_rb
    assert second.id_types() == ID_TYPES
    assert first.psql(EXTENSION_SCHEMA) == second.psql(EXTENSION_SCHEMA) == "pg_catalog"
    assert f"joined: {POST}" in second.run_example()


def test_rails_without_the_initializer_leaves_the_tables_out(migrated):
    example = migrated("Rails")
    example.edit("connection.rb", 'require_relative "objectid"', "")
    schema_rb = example.run(DUMP_SCHEMA_RB)
    assert 'Could not dump table "posts"' in schema_rb
    assert "create_table" not in schema_rb


def test_alembic_reflects_the_type_and_arrays_of_it(migrated):
    reflect = """if True:
        from sqlalchemy import MetaData, Table
        from models import engine
        posts = Table("posts", MetaData(), autoload_with=engine)
        with engine.connect() as db:
            print(repr(posts.c.readers.type), *db.execute(posts.select()).one().readers)
    """
    printed = migrated("SQLAlchemy").run(f"python -W error -c '{reflect}'")
    assert printed.split() == ["ARRAY(ObjectIdType())", FIRST, SECOND]


def test_typeorm_without_the_set_up_replaces_every_key_declared_as_varchar(migrated):
    example = migrated("TypeORM")
    example.psql("DELETE FROM comments")  # Their NOT NULL reference would stop it.
    example.edit("column-type.ts", 'type: "objectid"', 'type: "varchar"')
    example.edit("data-source.ts", "supportObjectId(db);", "")
    example.create_tables()
    title, id, readers = example.psql("SELECT title, id, readers FROM posts").split("|")
    assert (title, readers) == ("value", "{}")
    assert id != POST


@pytest.mark.parametrize(
    ("edition", "stored", "declared"),
    [("plain", "objectid", "text"), ("extension", "text", "objectid")],
)
def test_typeorm_with_the_set_up_refuses_to_change_the_type_of_ids(
    workspace, edition, stored, declared
):
    example = workspace("TypeORM", edition)
    example.psql(re.sub(r"\bobjectid\b", stored, MIGRATED))
    example.edit("column-type.ts", 'type: "objectid"', f'type: "{declared}"')
    before = example.dump()
    with pytest.raises(RuntimeError, match=f"from {stored} to {declared} would lose its ids"):
        example.create_tables()
    assert example.dump() == before


def test_mikro_orm_converts_columns_declared_as_strings(migrated):
    example = migrated("MikroORM")
    example.edit("entities.js", ', ignoreSchemaChanges: ["type"]', "")
    example.edit("entities.js", 'type: ObjectIdType, columnType: "objectid"', 'type: "string"')
    example.create_tables()
    assert example.id_types() == ["character varying", "objectid[]", "character varying"]


def test_prisma_converts_a_table_that_is_not_external(migrated):
    example = migrated("Prisma")
    example.add("prisma_db.js")
    example.edit("prisma.config.ts", '"public.posts", "public.comments"', "")
    example.run(f"{PRISMA_DB} push")
    assert example.id_types() == ["text", "text[]", "text"]


def test_prisma_pulls_models_that_its_client_ignores(migrated):
    example = migrated("Prisma")
    example.add("prisma_db.js")
    example.run(f"{PRISMA_DB} pull")
    pulled = (example.directory / "schema.prisma").read_text()
    assert 'Unsupported("objectid")' in pulled
    assert pulled.count("@@ignore") == 2


def test_drizzle_converts_a_column_declared_as_text(migrated):
    example = migrated("Drizzle")
    example.edit("schema.ts", 'dataType: () => "objectid"', 'dataType: () => "text"')
    example.create_tables()
    assert example.id_types() == ["text", "text[]", "text"]


def test_drizzle_pulls_an_unknown_type(migrated):
    example = migrated("Drizzle")
    example.run("drizzle-kit pull")
    assert 'id: unknown("id")' in (example.directory / "drizzle/schema.ts").read_text()


def test_sequelize_converts_a_column_declared_as_text_unless_it_is_a_key(migrated):
    example = migrated("Sequelize")
    example.edit("models.js", "= new ObjectIdType()", "= DataTypes.TEXT")
    example.create_tables()
    assert example.id_types() == ["objectid", "text[]", "objectid"]
