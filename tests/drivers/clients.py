"""How each example is run. Commands are for bash, in the example's own directory."""

from typing import NamedTuple

from tools.installation import PROJECT

EXAMPLES = PROJECT / "examples/drivers"
SCHEMA = (EXAMPLES / "schema.sql").read_text()
EDITIONS = ["extension", "plain"]
POST = "507f1f77bcf86cd799439011"
FIRST, SECOND = "650000000000000000000e12", "ffffffff0000000000000000"

DJANGO = "DJANGO_SETTINGS_MODULE=settings python -m django"
GO_RUN = "GO111MODULE=off GOPATH=/usr/share/gocode go run"
PRISMA_DB = "node --no-warnings --experimental-wasm-modules --import=tsx prisma_db.js"
TYPEORM = "tsx ../node_modules/typeorm/cli.js --dataSource=data-source.ts"
ALEMBIC_INIT = "mv migrations ours && alembic init migrations && cp ours/env.py migrations"


class Client(NamedTuple):
    directory: str
    run: str
    create_tables: str = "psql -Xq --set=ON_ERROR_STOP=1 --file=$EXAMPLES/schema.sql"
    installs_in: str = ""
    """The file whose migration installs objectid, if it has one."""
    installs_by: tuple[str, str] = ("", "")
    """What that file says for each of EDITIONS."""


CLIENTS = {
    "psycopg 3": Client(".", "python with_psycopg.py"),
    "psycopg 3 with bson": Client(".", "python with_psycopg_bson.py"),
    "psycopg2": Client(".", "python with_psycopg2.py"),
    "asyncpg": Client(".", "python with_asyncpg.py"),
    "SQLAlchemy": Client(
        "sqlalchemy_app",
        "python with_sqlalchemy.py",
        f"{ALEMBIC_INIT} && alembic revision --autogenerate && alembic upgrade head",
    ),
    "Django": Client(
        "django_site",
        f"{DJANGO} shell --no-imports --command='import with_django'",
        f"{DJANGO} makemigrations && {DJANGO} migrate",
        "blog/migrations/0001_objectid.py",
        ('CreateExtension("objectid")', 'migrations.RunSQL(open("portable.sql").read())'),
    ),
    "node-postgres": Client("node", "node posts.js"),
    "Knex": Client(
        "node/knex",
        "node posts.js",
        "knex migrate:latest",
        "migrations/1_objectid.js",
        ('knex.raw("CREATE EXTENSION objectid")', 'knex.raw(readFileSync(script, "utf8"))'),
    ),
    "Prisma": Client("node/prisma", "tsx posts.ts"),
    "Drizzle": Client("node/drizzle", "tsx posts.ts", "drizzle-kit push --force"),
    "TypeORM": Client("node/typeorm", "tsx posts.ts", f"{TYPEORM} schema:sync"),
    "Sequelize": Client("node/sequelize", "node posts.js", "node sync.js"),
    "MikroORM": Client("node/mikro-orm", "node posts.js", "node sync.js"),
    "Rails": Client(
        "rails",
        "ruby posts.rb",
        "ruby migrate.rb",
        "migrate.rb",
        (
            'enable_extension "objectid"',
            'execute File.read("portable.sql"); connection.send(:reload_type_map)',
        ),
    ),
    "pgx": Client("pgx", f"{GO_RUN} ."),
    "JDBC": Client(".", "java --class-path=/usr/share/java/postgresql.jar Posts.java"),
    # Built from the checkout, whose files cargo has seen before.
    "sqlx": Client(".", "cd $EXAMPLES/sqlx && cargo run -q --locked --target-dir=$BUILD/sqlx"),
}
# It is its own server, and has only the plain SQL edition.
PGLITE = Client("node/pglite", "node posts.js")
