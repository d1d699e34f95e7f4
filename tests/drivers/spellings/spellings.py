import asyncio
import runpy
import sys
from pathlib import Path

import asyncpg
import django
import psycopg
import psycopg2
from bson import ObjectId
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert


def try_cases(client, query):
    for line in Path("cases.tsv").read_text().splitlines():
        spelling, text, other, operator, sql = line.split("\t")
        ids = [ObjectId(id) if spelling == "object" else id for id in (text, other)]
        try:
            found = query(operator, ids if operator.endswith("IN") else ids[0], sql)
            print(f"{client}:", " ".join(sorted(map(str, found))))
        except Exception:
            print(f"{client}: error")


def in_sql(cursor, mark="%s"):
    def query(_operator, value, sql):
        cursor.execute(sql.replace("(?)", f"({mark})").replace("?", "%s"), [value])
        return [id for (id,) in cursor]

    return query


def set_up_of(example):
    """Runs an example up to its first INSERT."""
    text = Path(example).read_text()
    Path("set_up.py").write_text(text[: text.rindex("\n", 0, text.index("INSERT"))])
    return runpy.run_path("set_up.py")


def try_drivers():
    db = psycopg.connect(autocommit=True)
    try_cases("psycopg 3", in_sql(db.cursor()))
    set_up_of("with_psycopg_bson.py")["register_objectid"](db)
    try_cases("psycopg 3 with bson", in_sql(db.cursor()))

    set_up_of("with_psycopg2.py")  # Its adapter is global.
    db = psycopg2.connect("")
    db.autocommit = True
    try_cases("psycopg2", in_sql(db.cursor(), "%s::text"))

    run = asyncio.new_event_loop().run_until_complete
    db = run(asyncpg.connect())
    run(set_up_of("with_asyncpg.py")["register_objectid"](db))
    try_cases(
        "asyncpg",
        lambda _, value, sql: [id for (id,) in run(db.fetch(sql.replace("?", "$1"), value))],
    )


def with_sqlalchemy(operator, value, _sql):
    from models import Comment, Post, engine

    if operator == "reference":
        statement = select(Comment.post_id).where(Comment.post_id == value)
    elif operator == "upsert":
        statement = insert(Post).values(id=value, title="new").returning(Post.id)
        statement = statement.on_conflict_do_update(index_elements=["id"], set_={"title": "new"})
    else:
        method = {"=": "__eq__", "<>": "__ne__", "<": "__lt__", "IN": "in_", "NOT IN": "not_in"}
        statement = select(Post.id).where(getattr(Post.id, method[operator])(value))
    with engine.begin() as db:
        return db.scalars(statement).all()


def with_django(operator, value, _sql):
    from blog.models import Comment, Post

    if operator == "reference":
        return Comment.objects.filter(post=value).values_list("post_id", flat=True)
    if operator == "upsert":
        return [Post.objects.update_or_create(id=value, defaults={"title": "new"})[0].id]
    ids = Post.objects.values_list("id", flat=True)
    lookup = {"<": "id__lt", "IN": "id__in", "NOT IN": "id__in"}.get(operator, "id")
    return (ids.exclude if operator in ["<>", "NOT IN"] else ids.filter)(**{lookup: value})


sys.path += ["sqlalchemy_app", "django_site"]
django.setup()
try_drivers()
try_cases("SQLAlchemy", with_sqlalchemy)
try_cases("Django", with_django)
