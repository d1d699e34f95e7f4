// The set-up that every client on node-postgres shares. Import it before the first query.
import { createRequire } from "node:module";
import pg from "pg";

const TEXT_ARRAY = 1009;

function withHexIds(value) {
  if (Array.isArray(value)) return value.map(withHexIds);
  return ["ObjectId", "ObjectID"].includes(value?._bsontype) ? value.toHexString() : value;
}

// node-postgres would send an ObjectId as JSON, in quotes, which no text equals. A toPostgres
// method would mend one class, but there is one for each copy of bson, imported or required.
// `from` is a module that uses node-postgres, as a package may have a copy of its own.
export function sendIdsAsHex(from) {
  const utils = createRequire(from)("pg/lib/utils");
  const { prepareValue } = utils;
  utils.prepareValue = (value) => prepareValue(withHexIds(value));
}
sendIdsAsHex(import.meta.url);

// Has node-postgres read objectid[] as it reads text[]; otherwise an array arrives as one string.
export async function readIdArraysAsLists(connection = {}) {
  const db = new pg.Client(connection);
  await db.connect();
  const { rows } = await db.query("SELECT 'objectid[]'::regtype::oid");
  pg.types.setTypeParser(rows[0].oid, pg.types.getTypeParser(TEXT_ARRAY));
  await db.end();
}
