import { ObjectId } from "bson";
import { Comment, Post } from "./entities.js";
import { orm } from "./orm.js";

const post = new ObjectId("507f1f77bcf86cd799439011");
const pair = [new ObjectId("650000000000000000000e12"), new ObjectId("ffffffff0000000000000000")];
const hex = (id) => id.toHexString();

const em = orm.em.fork();

const generated = em.create(Post, { title: "default" });
await em.flush();
console.log("generated:", hex(generated.id));
em.create(Comment, { post: em.create(Post, { id: post, title: "value", readers: pair }) });
for (const id of pair) em.create(Post, { id, title: "bulk" });
await em.flush();
em.clear();

const found = await em.findOneOrFail(Post, { id: post });
console.log("by id:", hex(found.id), ...found.readers.map(hex));
const byList = await em.find(Post, { id: { $in: pair } }, { orderBy: { id: "asc" } });
console.log("by list:", ...byList.map((row) => hex(row.id)));
const byReader = await em.find(Post, { readers: { $contains: [pair[0]] } });
console.log("by reader:", ...byReader.map((row) => hex(row.id)));
const joined = await em.find(Comment, { post: { title: "value" } }, { populate: ["post"] });
console.log("joined:", ...joined.map((row) => hex(row.post.id)));
await orm.close();
