import { readFileSync } from "node:fs";
import { PGlite, types } from "@electric-sql/pglite";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

// PGlite refuses an object where it expects text.
const toText = (value) =>
  value._bsontype === "ObjectId" ? value.toHexString() : types.serializers[types.TEXT](value);

export const db = await PGlite.create({ serializers: { [types.TEXT]: toText } });
await db.exec(read("../../../../sql/portable.sql"));
await db.refreshArrayTypes();
await db.exec(read("../../schema.sql"));
