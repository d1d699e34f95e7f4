import asyncio

import asyncpg  # type: ignore[import-untyped]

EXTENSION_SCHEMA = """
    SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
    WHERE extname = 'objectid'
"""

post = "507f1f77bcf86cd799439011"
pair = ["650000000000000000000e12", "ffffffff0000000000000000"]


async def register_objectid(db: asyncpg.Connection) -> None:
    # copy_records_to_table needs a binary codec. The plain SQL edition has that of text.
    if schema := await db.fetchval(EXTENSION_SCHEMA):
        await db.set_type_codec(
            "objectid", schema=schema, format="binary", encoder=bytes.fromhex, decoder=bytes.hex
        )


async def main() -> None:
    db = await asyncpg.connect()
    await register_objectid(db)

    generated = await db.fetchval("INSERT INTO posts (title) VALUES ('default') RETURNING id")
    print("generated:", generated)
    await db.execute("INSERT INTO posts VALUES ($1, 'value', $2)", post, pair)
    records = [(id, "bulk") for id in pair]
    await db.copy_records_to_table("posts", columns=["id", "title"], records=records)
    await db.execute("INSERT INTO comments (post_id) VALUES ($1)", post)

    # The plain SQL edition compares ids as text, so these forms check each id in a condition.
    by_id = "SELECT id, readers FROM posts WHERE id = objectid_from_text($1)"
    id, readers = await db.fetchrow(by_id, post)
    print("by id:", id, *readers)
    rows = await db.fetch("SELECT id FROM posts WHERE id = ANY($1::objectid[]) ORDER BY id", pair)
    print("by list:", *(row["id"] for row in rows))
    rows = await db.fetch("SELECT id FROM posts WHERE readers @> $1", pair[:1])
    print("by reader:", *(row["id"] for row in rows))
    rows = await db.fetch("SELECT p.id FROM comments c JOIN posts p ON p.id = c.post_id")
    print("joined:", *(row["id"] for row in rows))
    await db.close()


asyncio.run(main())
