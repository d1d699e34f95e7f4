import psycopg2
from bson import ObjectId
from psycopg2.extensions import AsIs, new_array_type, register_adapter, register_type
from psycopg2.extras import execute_values

post = ObjectId("507f1f77bcf86cd799439011")
pair = [ObjectId("650000000000000000000e12"), ObjectId("ffffffff0000000000000000")]

with psycopg2.connect("") as db, db.cursor() as cursor:
    # Without this, objectid[] arrives as one string.
    cursor.execute("SELECT 'objectid[]'::regtype::oid")
    [(array_oid,)] = cursor
    register_type(new_array_type((array_oid,), "objectid[]", psycopg2.STRING), db)
    # hex() gives nothing that needs quoting. The call makes a list of ids an objectid[].
    register_adapter(ObjectId, lambda id: AsIs(f"objectid_from_text('{id.binary.hex()}')"))

    cursor.execute("INSERT INTO posts (title) VALUES ('default') RETURNING id")
    print("generated:", *(id for (id,) in cursor))
    cursor.execute("INSERT INTO posts VALUES (%s, 'value', %s)", [post, pair])
    execute_values(cursor, "INSERT INTO posts VALUES %s", [(id, "bulk") for id in pair])
    cursor.execute("INSERT INTO comments (post_id) VALUES (%s)", [post])

    # The plain SQL edition compares ids as text, so these forms check each id in a condition.
    by_id = "SELECT id, readers FROM posts WHERE id = objectid_from_text(%s::text)"
    cursor.execute(by_id, [post])
    [(id, readers)] = cursor
    print("by id:", id, *readers)
    cursor.execute("SELECT id FROM posts WHERE id = ANY(%s::objectid[]) ORDER BY id", [pair])
    print("by list:", *(id for (id,) in cursor))
    cursor.execute("SELECT id FROM posts WHERE readers @> %s", [pair[:1]])
    print("by reader:", *(id for (id,) in cursor))
    cursor.execute("SELECT p.id FROM comments c JOIN posts p ON p.id = c.post_id")
    print("joined:", *(id for (id,) in cursor))
