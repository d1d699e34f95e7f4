// The set-up that every client on node-postgres shares. Import it before the first query.
import { createRequire } from "node:module";
import * as bson from "bson";
import pg from "pg";

const TEXT_ARRAY = 1009;

// node-postgres would send an ObjectId as JSON, in quotes, which no text equals.
// `import` and `require` get different classes, and MongoDB's driver and Mongoose use the second.
for (const { ObjectId } of [bson, createRequire(import.meta.url)("bson")]) {
  ObjectId.prototype.toPostgres = ObjectId.prototype.toHexString;
}

// Has node-postgres read objectid[] as it reads text[]; otherwise an array arrives as one string.
export async function readIdArraysAsLists(connection = {}) {
  const db = new pg.Client(connection);
  await db.connect();
  const { rows } = await db.query("SELECT 'objectid[]'::regtype::oid");
  pg.types.setTypeParser(rows[0].oid, pg.types.getTypeParser(TEXT_ARRAY));
  await db.end();
}
