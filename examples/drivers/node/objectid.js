// The set-up that every client on node-postgres shares. Import it before the first query.
import { createRequire } from "node:module";
import { inspect } from "node:util";
import pg from "pg";

const TEXT_ARRAY = 1009;
const HEX_ID = /^[0-9a-f]{24}$/i;

const isObjectId = (value) => ["ObjectId", "ObjectID"].includes(value?._bsontype);

// The plain SQL edition compares ids as text, so any other spelling would match the wrong rows.
export function toHex(id) {
  if (isObjectId(id)) return id.toHexString();
  if (typeof id === "string" && HEX_ID.test(id)) return id.toLowerCase();
  throw new TypeError(`${inspect(id)} is not an ObjectId of 24 hex digits`);
}

function withHexIds(value) {
  if (Array.isArray(value)) return value.map(withHexIds);
  return isObjectId(value) ? value.toHexString() : value;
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

// For NOT IN, the plain SQL edition checks every id again for each row. This has Knex write
// NOT (… IN …) for a list that needs no check, which means the same and is as fast as for text.
export function speedUpNotIn(knex) {
  const compiler = Object.getPrototypeOf(knex.client.queryCompiler(knex.queryBuilder()));
  const { whereIn } = compiler;
  const isChecked = (id) => typeof id === "string" && /^[0-9a-f]{24}$/.test(id);
  compiler.whereIn = function (condition) {
    return condition.not && Array.isArray(condition.value) && condition.value.every(isChecked)
      ? `not (${whereIn.call(this, { ...condition, not: false })})`
      : whereIn.call(this, condition);
  };
}
