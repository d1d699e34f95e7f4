import { ObjectId } from "bson";
import { arrayContains, eq, inArray } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { comments, posts } from "./schema.js";

const post = new ObjectId("507f1f77bcf86cd799439011");
const pair = [new ObjectId("650000000000000000000e12"), new ObjectId("ffffffff0000000000000000")];
const hex = (id: ObjectId): string => id.toHexString();

const db = drizzle({ connection: {} });

const [generated] = await db.insert(posts).values({ title: "default" }).returning();
console.log("generated:", hex(generated.id));
await db.insert(posts).values({ id: post, title: "value", readers: pair });
await db.insert(posts).values(pair.map((id) => ({ id, title: "bulk" })));
await db.insert(comments).values({ postId: post });

const [found] = await db.select().from(posts).where(eq(posts.id, post));
console.log("by id:", hex(found.id), ...found.readers.map(hex));
const byList = await db.select().from(posts).where(inArray(posts.id, pair)).orderBy(posts.id);
console.log("by list:", ...byList.map((row) => hex(row.id)));
const byReader = await db
  .select()
  .from(posts)
  .where(arrayContains(posts.readers, [pair[0]]));
console.log("by reader:", ...byReader.map((row) => hex(row.id)));
const joined = await db.select().from(comments).innerJoin(posts, eq(posts.id, comments.postId));
console.log("joined:", ...joined.map((row) => hex(row.posts.id)));
await db.$client.end();
