import { ObjectId } from "bson";
import { type Column, inArray, not, sql } from "drizzle-orm";
import { customType, pgTable, text } from "drizzle-orm/pg-core";
import { toHex } from "../objectid.js";

const objectid = customType<{ data: ObjectId; driverData: string }>({
  dataType: () => "objectid",
  toDriver: toHex,
  fromDriver: (digits) => new ObjectId(digits),
});

// In place of notInArray, for which the plain SQL edition checks every id again for each row.
export const notInIds = (column: Column, ids: ObjectId[]) => not(inArray(column, ids));

export const posts = pgTable("posts", {
  id: objectid().primaryKey().default(sql`objectid_generate()`),
  title: text().notNull(),
  // Every push sets an empty array's default again, harmlessly. $default would drop it.
  readers: objectid().array().notNull().default([]),
});

export const comments = pgTable("comments", {
  id: objectid().primaryKey().default(sql`objectid_generate()`),
  postId: objectid("post_id")
    .notNull()
    .references(() => posts.id),
});
