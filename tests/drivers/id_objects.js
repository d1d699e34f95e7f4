// Runs among the Node.js examples, on the clients, conditions and ids of task.json.
// Prints, for each client, the ids that each condition finds when it is given ObjectId objects.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { PrismaPg } from "@prisma/adapter-pg";
import * as bson from "bson";
import * as orm from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import knex from "knex";
import pg from "pg";
import { Op } from "sequelize";
import { In, MoreThan, Not } from "typeorm";
import { posts } from "./drizzle/schema.js";
import knexfile from "./knex/knexfile.js";
import { orm as mikro } from "./mikro-orm/orm.js";
import { readIdArraysAsLists } from "./objectid.js";
import { PrismaClient } from "./prisma/generated/client.js";
import * as sequelize from "./sequelize/models.js";
import * as typeorm from "./typeorm/data-source.js";

const task = JSON.parse(readFileSync("task.json", "utf8"));

function numbered(sql) {
  let number = 0;
  return sql.replaceAll("?", () => `$${++number}`);
}

await readIdArraysAsLists();
const pool = new pg.Pool();
const knexDb = knex(knexfile);
const drizzleDb = drizzle(pool);
const prisma = new PrismaClient({ adapter: new PrismaPg({}) });
await typeorm.db.initialize();

const inSql = {
  "node-postgres": async (sql, ids) => (await pool.query(numbered(sql), ids)).rows,
  Knex: async (sql, ids) => (await knexDb.raw(sql, ids)).rows,
  Prisma: (sql, ids) => prisma.$queryRawUnsafe(numbered(sql), ...ids),
  Drizzle: async (sql, ids) => (await drizzleDb.execute(orm.sql(sql.split("?"), ...ids))).rows,
  TypeORM: (sql, ids) => typeorm.db.query(numbered(sql), ids),
  Sequelize: (sql, ids) => sequelize.db.query(numbered(sql), { bind: ids, type: "SELECT" }),
  MikroORM: (sql, ids) => mikro.em.fork().execute(sql, ids),
  "MikroORM's Knex": async (sql, ids) => (await mikro.em.getKnex().raw(sql, ids)).rows,
};
if (task.clients.includes("PGlite")) {
  const { db } = await import("./pglite/database.js");
  await db.exec("ALTER TABLE posts ADD doc jsonb");
  for (const { id, doc } of (await pool.query("SELECT id, doc FROM posts")).rows) {
    await db.query("INSERT INTO posts (id, title, doc) VALUES ($1, '', $2)", [id, doc]);
  }
  inSql.PGlite = async (sql, ids) => (await db.query(numbered(sql), ids)).rows;
}

// The first five conditions, as each client's query builder writes them.
const inBuilder = {
  Knex: (id, ids) =>
    Object.entries({ "=": id, "<>": id, ">": id, in: ids, "not in": ids }).map((condition) =>
      knexDb("posts").where("id", ...condition),
    ),
  Drizzle: (id, ids) =>
    [
      ...[orm.eq, orm.ne, orm.gt].map((compare) => compare(posts.id, id)),
      ...[orm.inArray, orm.notInArray].map((compare) => compare(posts.id, ids)),
    ].map((condition) => drizzleDb.select().from(posts).where(condition)),
  TypeORM: (id, ids) =>
    [id, Not(id), MoreThan(id), In(ids), Not(In(ids))].map((id) =>
      typeorm.db.manager.findBy(typeorm.Post, { id }),
    ),
  Sequelize: (id, ids) =>
    [id, { [Op.ne]: id }, { [Op.gt]: id }, ids, { [Op.notIn]: ids }].map((id) =>
      sequelize.Post.findAll({ where: { id } }),
    ),
  MikroORM: (id, ids) =>
    [id, { $ne: id }, { $gt: id }, { $in: ids }, { $nin: ids }].map((id) =>
      mikro.em.fork().find("Post", { id }),
    ),
};

const idsOf = (query) =>
  query.then(
    (rows) => rows.map((row) => String(row.id)).sort(),
    (error) => error.message,
  );

const found = {};
// Each has a class of its own. MongoDB's driver and Mongoose use `require`, and often a copy.
const classes = {
  import: bson,
  require: createRequire(import.meta.url)("bson"),
  copy: await import(new URL("bson.mjs", import.meta.resolve("bson"))),
};
for (const [how, { ObjectId }] of Object.entries(classes)) {
  const list = task.ids.map((digits) => new ObjectId(digits));
  found[how] = { sql: {}, built: {} };
  for (const [client, query] of Object.entries(inSql)) {
    found[how].sql[client] = {};
    for (const condition of task.conditions) {
      const ids = list.slice(0, condition.split("?").length - 1);
      const sql = `SELECT id::text FROM posts WHERE ${condition}`;
      found[how].sql[client][condition] = await idsOf(query(sql, ids));
    }
  }
  for (const [client, queries] of Object.entries(inBuilder)) {
    found[how].built[client] = await Promise.all(queries(list[0], [...list]).map(idsOf));
  }
}
process.stdout.write(JSON.stringify(found), () => process.exit());
