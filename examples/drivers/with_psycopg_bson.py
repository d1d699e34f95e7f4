import psycopg
from bson import ObjectId
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.types import TypeInfo

post = ObjectId("507f1f77bcf86cd799439011")
pair = [ObjectId("650000000000000000000e12"), ObjectId("ffffffff0000000000000000")]


class ObjectIdDumper(Dumper):
    """Names no type, so that the server takes the digits as an id or as text, whichever fits."""

    def dump(self, id: ObjectId) -> bytes:
        return str(id).encode()


class ObjectIdLoader(Loader):
    def load(self, data: Buffer) -> ObjectId:
        return ObjectId(str(data, "ascii"))


def register_objectid(db: psycopg.Connection) -> None:
    objectid = TypeInfo.fetch(db, "objectid")
    assert objectid, "objectid is not installed in this database"
    objectid.register(db)
    db.adapters.register_dumper(ObjectId, ObjectIdDumper)
    # The plain SQL edition reports a single id as text. Its arrays must hold strings too, or
    # `id in readers` would never be true.
    [(is_domain,)] = db.execute("SELECT typtype = 'd' FROM pg_type WHERE oid = %s", [objectid.oid])
    if not is_domain:
        db.adapters.register_loader(objectid.oid, ObjectIdLoader)


with psycopg.connect() as db:
    register_objectid(db)

    [(generated,)] = db.execute("INSERT INTO posts (title) VALUES ('default') RETURNING id")
    print("generated:", generated)
    db.execute("INSERT INTO posts VALUES (%s, 'value', %s)", [post, pair])
    with db.cursor().copy("COPY posts (id, title) FROM STDIN") as copy:
        for id in pair:
            copy.write_row([id, "bulk"])
    db.execute("INSERT INTO comments (post_id) VALUES (%s)", [post])

    # The plain SQL edition compares ids as text, so these forms check each id in a condition.
    by_id = "SELECT id, readers FROM posts WHERE id = objectid_from_text(%s)"
    [(id, readers)] = db.execute(by_id, [post])
    print("by id:", id, *readers)
    rows = db.execute("SELECT id FROM posts WHERE id = ANY(%s::objectid[]) ORDER BY id", [pair])
    print("by list:", *(id for (id,) in rows))
    rows = db.execute("SELECT id FROM posts WHERE readers @> %s", [pair[:1]])
    print("by reader:", *(id for (id,) in rows))
    rows = db.execute("SELECT p.id FROM comments c JOIN posts p ON p.id = c.post_id")
    print("joined:", *(id for (id,) in rows))
