import psycopg
from psycopg.types import TypeInfo

post = "507f1f77bcf86cd799439011"
pair = ["650000000000000000000e12", "ffffffff0000000000000000"]

with psycopg.connect() as db:
    # Without this, objectid[] arrives as one string.
    objectid = TypeInfo.fetch(db, "objectid")
    assert objectid, "objectid is not installed in this database"
    objectid.register(db)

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
