import { ObjectId } from "bson";
import knex from "knex";
import { readIdArraysAsLists, speedUpNotIn, toHex } from "../objectid.js";
import config from "./knexfile.js";

// Knex does not know which values are ids, so pass each through toHex.
const post = toHex(new ObjectId("507f1f77bcf86cd799439011"));
const pair = ["650000000000000000000E12", "ffffffff0000000000000000"].map(toHex);

await readIdArraysAsLists();
const db = knex(config);
speedUpNotIn(db);

const [generated] = await db("posts").insert({ title: "default" }, ["id"]);
console.log("generated:", generated.id);
await db("posts").insert({ id: post, title: "value", readers: pair });
await db("posts").insert(pair.map((id) => ({ id, title: "bulk" })));
await db("comments").insert({ post_id: post });

const found = await db("posts").where({ id: post }).first();
console.log("by id:", found.id, ...found.readers);
console.log("by list:", ...(await db("posts").whereIn("id", pair).orderBy("id").pluck("id")));
console.log("by reader:", ...(await db("posts").where("readers", "@>", [pair[0]]).pluck("id")));
const joined = db("comments").join("posts", "posts.id", "post_id");
console.log("joined:", ...(await joined.pluck("posts.id")));
await db.destroy();
