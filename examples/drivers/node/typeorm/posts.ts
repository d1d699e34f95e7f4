import { ObjectId } from "bson";
import { ArrayContains, In } from "typeorm";
import { readIdArraysAsLists } from "../objectid.js";
import { Comment, db, Post } from "./data-source.js";

const post = new ObjectId("507f1f77bcf86cd799439011");
const pair = [new ObjectId("650000000000000000000e12"), new ObjectId("ffffffff0000000000000000")];
const hex = (id: ObjectId): string => id.toHexString();

await readIdArraysAsLists();
await db.initialize();
const posts = db.getRepository(Post);
const comments = db.getRepository(Comment);

const generated = await posts.save({ title: "default" });
console.log("generated:", hex(generated.id));
await posts.save({ id: post, title: "draft" });
await posts.save({ id: post, title: "value", readers: pair }); // Finds the row, and updates it.
await posts.insert(pair.map((id) => ({ id, title: "bulk" })));
await comments.save({ post: { id: post } });

const found = await posts.findOneByOrFail({ id: post });
console.log("by id:", hex(found.id), ...found.readers.map(hex));
const byList = await posts.find({ where: { id: In(pair) }, order: { id: "ASC" } });
console.log("by list:", ...byList.map((row) => hex(row.id)));
const byReader = await posts.findBy({ readers: ArrayContains([pair[0]]) });
console.log("by reader:", ...byReader.map((row) => hex(row.id)));
const joined = await comments.find({ relations: { post: true } });
console.log("joined:", ...joined.map((row) => hex(row.post.id)));
await db.destroy();
