import { ObjectId } from "bson";
import { Op } from "sequelize";
import { readIdArraysAsLists } from "../objectid.js";
import { Comment, db, Post } from "./models.js";

const post = new ObjectId("507f1f77bcf86cd799439011");
const pair = [new ObjectId("650000000000000000000e12"), new ObjectId("ffffffff0000000000000000")];

await readIdArraysAsLists();

const generated = await Post.create({ title: "default" });
console.log("generated:", generated.id);
await Post.create({ id: post, title: "value", readers: pair });
await Post.bulkCreate(pair.map((id) => ({ id, title: "bulk" })));
await Comment.create({ postId: post });

const found = await Post.findOne({ where: { id: post } });
console.log("by id:", found.id, ...found.readers);
const byList = await Post.findAll({ where: { id: pair }, order: ["id"] });
console.log("by list:", ...byList.map((row) => row.id));
const byReader = await Post.findAll({ where: { readers: { [Op.contains]: [pair[0]] } } });
console.log("by reader:", ...byReader.map((row) => row.id));
const joined = await Comment.findAll({ include: Post });
console.log("joined:", ...joined.map((row) => row.post.id));
await db.close();
