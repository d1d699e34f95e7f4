import { ArrayType, EntitySchema, Type } from "@mikro-orm/postgresql";
import { ObjectId } from "bson";
import { toHex } from "../objectid.js";

const toHexOrNull = (id) => (id == null ? id : toHex(id));
const fromHex = (digits) => digits && new ObjectId(digits);

class ObjectIdType extends Type {
  convertToDatabaseValue = toHexOrNull;
  convertToJSValue = fromHex;
}

// MikroORM misreads this type from the catalogs, and would alter the column on every run.
const objectid = { type: ObjectIdType, columnType: "objectid", ignoreSchemaChanges: ["type"] };
const key = { ...objectid, primary: true, defaultRaw: "objectid_generate()" };
const objectids = { ...objectid, type: new ArrayType(fromHex, toHex), columnType: "objectid[]" };

export const Post = new EntitySchema({
  name: "Post",
  tableName: "posts",
  properties: {
    id: { ...key },
    title: { type: "text" },
    readers: { ...objectids, defaultRaw: "'{}'" },
  },
});

export const Comment = new EntitySchema({
  name: "Comment",
  tableName: "comments",
  properties: {
    id: { ...key },
    post: { kind: "m:1", entity: "Post", ignoreSchemaChanges: ["type"] },
  },
});
