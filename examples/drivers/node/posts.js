import { ObjectId } from "bson";
import pg from "pg";
import { readIdArraysAsLists } from "./objectid.js";

const post = new ObjectId("507f1f77bcf86cd799439011");
const pair = [new ObjectId("650000000000000000000e12"), new ObjectId("ffffffff0000000000000000")];

await readIdArraysAsLists();
const db = new pg.Client();
await db.connect();
const rows = async (sql, ...values) => (await db.query(sql, values)).rows;

const [generated] = await rows("INSERT INTO posts (title) VALUES ('default') RETURNING id");
console.log("generated:", generated.id);
await rows("INSERT INTO posts VALUES ($1, 'value', $2)", post, pair);
await rows("INSERT INTO posts (id, title) SELECT unnest($1::objectid[]), 'bulk'", pair);
await rows("INSERT INTO comments (post_id) VALUES ($1)", post);

// The plain SQL edition compares ids as text, so these forms check each id in a condition.
const byId = "SELECT id, readers FROM posts WHERE id = objectid_from_text($1)";
const [found] = await rows(byId, post);
console.log("by id:", found.id, ...found.readers);
const byList = await rows("SELECT id FROM posts WHERE id = ANY($1::objectid[]) ORDER BY id", pair);
console.log("by list:", ...byList.map((row) => row.id));
const byReader = await rows("SELECT id FROM posts WHERE readers @> $1", [pair[0]]);
console.log("by reader:", ...byReader.map((row) => row.id));
const joined = await rows("SELECT p.id FROM comments c JOIN posts p ON p.id = c.post_id");
console.log("joined:", ...joined.map((row) => row.id));
await db.end();
