import pg from "pg";

const TEXT_ARRAY = 1009;

// Has node-postgres read objectid[] as it reads text[]; otherwise an array arrives as one string.
export async function readIdArraysAsLists() {
  const db = new pg.Client();
  await db.connect();
  const { rows } = await db.query("SELECT 'objectid[]'::regtype::oid");
  pg.types.setTypeParser(rows[0].oid, pg.types.getTypeParser(TEXT_ARRAY));
  await db.end();
}
