import { readFileSync } from "node:fs";
import { PrismaPg } from "@prisma/adapter-pg";
import { ObjectId } from "bson";
import * as orm from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import knex from "knex";
import pg from "pg";
import { Op } from "sequelize";
import { In, LessThan, Not } from "typeorm";
import { comments, notInIds, posts } from "./drizzle/schema.js";
import knexfile from "./knex/knexfile.js";
import { orm as mikro } from "./mikro-orm/orm.js";
import { readIdArraysAsLists, speedUpNotIn, toHex } from "./objectid.js";
import { PrismaClient } from "./prisma/generated/client.js";
import { checkIds } from "./prisma/ids.js";
import * as sequelize from "./sequelize/models.js";
import * as typeorm from "./typeorm/data-source.js";

await readIdArraysAsLists();
const pool = new pg.Pool();
const knexDb = knex(knexfile);
speedUpNotIn(knexDb);
const drizzleDb = drizzle(pool);
const prismaClient = new PrismaClient({ adapter: new PrismaPg({}) });
const prisma = prismaClient.$extends(await checkIds(prismaClient));
const { manager } = await typeorm.db.initialize();
const title = "new";

const inSql = (db) => async (operator, id, ids, sql) =>
  (await db.query(sql.replace("?", "$1"), [operator.endsWith("IN") ? ids : id])).rows;

// Each gives rows that have an id.
const clients = {
  "node-postgres": inSql(pool),
  Knex(operator, given, list) {
    const [id, ids] = [toHex(given), list.map(toHex)];
    if (operator === "reference")
      return knexDb("comments").select({ id: "post_id" }).where({ post_id: id });
    if (operator === "upsert")
      return knexDb("posts").insert({ id, title }, ["id"]).onConflict("id").merge();
    return knexDb("posts").where("id", operator.toLowerCase(), operator.endsWith("IN") ? ids : id);
  },
  async Prisma(operator, id, ids) {
    if (operator === "reference") {
      return prisma.post.findMany({ where: { comments: { some: { postId: id } } } });
    }
    if (operator === "upsert") {
      return [
        await prisma.post.upsert({ where: { id }, create: { id, title }, update: { title } }),
      ];
    }
    const wheres = {
      "=": { id },
      "<>": { NOT: { id } },
      "<": { id: { lt: id } },
      IN: { id: { in: ids } },
      "NOT IN": { id: { notIn: ids } },
    };
    return prisma.post.findMany({ where: wheres[operator] });
  },
  Drizzle(operator, id, ids) {
    if (operator === "reference") {
      return drizzleDb
        .select({ id: comments.postId })
        .from(comments)
        .where(orm.eq(comments.postId, id));
    }
    if (operator === "upsert") {
      const insert = drizzleDb.insert(posts).values({ id, title });
      return insert.onConflictDoUpdate({ target: posts.id, set: { title } }).returning();
    }
    const compare = { "=": orm.eq, "<>": orm.ne, "<": orm.lt, IN: orm.inArray, "NOT IN": notInIds };
    const condition = compare[operator](posts.id, operator.endsWith("IN") ? ids : id);
    return drizzleDb.select().from(posts).where(condition);
  },
  async TypeORM(operator, id, ids) {
    if (operator === "reference") {
      const found = await manager.find(typeorm.Comment, {
        where: { post: { id } },
        relations: { post: true },
      });
      return found.map((comment) => comment.post);
    }
    if (operator === "upsert")
      return (await manager.upsert(typeorm.Post, { id, title }, ["id"])).raw;
    const wheres = {
      "=": id,
      "<>": Not(id),
      "<": LessThan(id),
      IN: In(ids),
      "NOT IN": Not(In(ids)),
    };
    return manager.findBy(typeorm.Post, { id: wheres[operator] });
  },
  async Sequelize(operator, id, ids) {
    if (operator === "reference") {
      const found = await sequelize.Comment.findAll({ where: { postId: id } });
      return found.map((comment) => ({ id: comment.postId }));
    }
    if (operator === "upsert") return (await sequelize.Post.upsert({ id, title })).slice(0, 1);
    const wheres = {
      "=": id,
      "<>": { [Op.ne]: id },
      "<": { [Op.lt]: id },
      IN: ids,
      "NOT IN": { [Op.notIn]: ids },
    };
    return sequelize.Post.findAll({ where: { id: wheres[operator] } });
  },
  async MikroORM(operator, id, ids) {
    const em = mikro.em.fork();
    if (operator === "reference")
      return (await em.find("Comment", { post: id })).map(({ post }) => post);
    if (operator === "upsert") {
      await em.upsert("Post", { id, title });
      return em.fork().find("Post", { id, title });
    }
    const wheres = {
      "=": id,
      "<>": { $ne: id },
      "<": { $lt: id },
      IN: { $in: ids },
      "NOT IN": { $nin: ids },
    };
    return em.find("Post", { id: wheres[operator] });
  },
};
if (process.argv[2] === "plain") {
  const { db } = await import("./pglite/database.js");
  for (const { id } of (await pool.query("TABLE posts")).rows) {
    await db.query("INSERT INTO posts VALUES ($1, '')", [id]);
    await db.query("INSERT INTO comments (post_id) VALUES ($1)", [id]);
  }
  clients.PGlite = inSql(db);
}

let output = "";
for (const [client, query] of Object.entries(clients)) {
  for (const line of readFileSync("cases.tsv", "utf8").trim().split("\n")) {
    const [spelling, text, other, operator, sql] = line.split("\t");
    const [id, second] = [text, other].map((id) => (spelling === "object" ? new ObjectId(id) : id));
    let result;
    try {
      const rows = await query(operator, id, [id, second], sql);
      result = rows
        .map((row) => String(row.id))
        .sort()
        .join(" ");
    } catch {
      result = "error";
    }
    output += `${client}: ${result}\n`;
  }
}
process.stdout.write(output, () => process.exit());
