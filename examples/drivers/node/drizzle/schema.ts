import { ObjectId } from "bson";
import { sql } from "drizzle-orm";
import { customType, pgTable, text } from "drizzle-orm/pg-core";

const objectid = customType<{ data: ObjectId; driverData: string }>({
  dataType: () => "objectid",
  toDriver: (id) => id.toHexString(),
  fromDriver: (digits) => new ObjectId(digits),
});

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
