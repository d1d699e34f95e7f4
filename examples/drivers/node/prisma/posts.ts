import { PrismaPg } from "@prisma/adapter-pg";
import { ObjectId } from "bson";
import { readIdArraysAsLists } from "../objectid.js";
import { PrismaClient } from "./generated/client.js";
import { checkIds } from "./ids.js";

const post = new ObjectId("507f1f77bcf86cd799439011").toHexString();
const pair = ["650000000000000000000e12", "ffffffff0000000000000000"];
const ids = (rows: { id: string }[]): string[] => rows.map((row) => row.id);

await readIdArraysAsLists();
const client = new PrismaClient({ adapter: new PrismaPg({}) });
const db = client.$extends(await checkIds(client));

const generated = await db.post.create({ data: { title: "default" } });
console.log("generated:", generated.id);
await db.post.create({ data: { id: post, title: "value", readers: pair } });
await db.post.createMany({ data: pair.map((id) => ({ id, title: "bulk" })) });
await db.comment.create({ data: { post: { connect: { id: post } } } });

const found = await db.post.findUniqueOrThrow({ where: { id: post } });
console.log("by id:", found.id, ...found.readers);
const byList = await db.post.findMany({ where: { id: { in: pair } }, orderBy: { id: "asc" } });
console.log("by list:", ...ids(byList));
const byReader = await db.post.findMany({ where: { readers: { has: pair[0] } } });
console.log("by reader:", ...ids(byReader));
const comments = await db.comment.findMany({
  where: { post: { title: "value" } },
  include: { post: true },
});
console.log("joined:", ...ids(comments.map((comment) => comment.post)));
await db.$disconnect();
