// Usage: id_objects.js ID OTHER, in the Node.js examples.
// Prints, for each client, the ids that each condition finds when it is given ObjectId objects.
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
import { PrismaClient } from "./prisma/generated/client.js";
import * as sequelize from "./sequelize/models.js";
import * as typeorm from "./typeorm/data-source.js";

const CONDITIONS = {
  "=": "id = ?",
  "<>": "id <> ?",
  ">": "id > ?",
  list: "id IN (?, ?)",
  "not in list": "id NOT IN (?, ?)",
  text: "id::text = ?",
  jsonb: "doc ->> 'owner' = ?",
};

function numbered(sql) {
  let number = 0;
  return sql.replaceAll("?", () => `$${++number}`);
}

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
};
if (process.argv.includes("--pglite")) {
  const { db } = await import("./pglite/database.js");
  await db.exec("ALTER TABLE posts ADD doc jsonb");
  for (const { id, doc } of (await pool.query("SELECT id, doc FROM posts")).rows) {
    await db.query("INSERT INTO posts (id, title, doc) VALUES ($1, '', $2)", [id, doc]);
  }
  inSql.PGlite = async (sql, ids) => (await db.query(numbered(sql), ids)).rows;
}

// The first five of CONDITIONS, as each client's query builder writes them.
const built = (id, list) => ({
  Knex: [
    ["=", id],
    ["<>", id],
    [">", id],
    ["in", list],
    ["not in", list],
  ].map((condition) => knexDb("posts").where("id", ...condition)),
  Drizzle: [
    orm.eq(posts.id, id),
    orm.ne(posts.id, id),
    orm.gt(posts.id, id),
    orm.inArray(posts.id, list),
    orm.notInArray(posts.id, list),
  ].map((condition) => drizzleDb.select().from(posts).where(condition)),
  TypeORM: [id, Not(id), MoreThan(id), In(list), Not(In(list))].map((id) =>
    typeorm.db.manager.findBy(typeorm.Post, { id }),
  ),
  Sequelize: [id, { [Op.ne]: id }, { [Op.gt]: id }, list, { [Op.notIn]: list }].map((id) =>
    sequelize.Post.findAll({ where: { id } }),
  ),
  MikroORM: [id, { $ne: id }, { $gt: id }, { $in: list }, { $nin: list }].map((id) =>
    mikro.em.fork().find("Post", { id }),
  ),
});

const idsOf = (query) =>
  query.then(
    (rows) => rows.map((row) => String(row.id)).sort(),
    (error) => error.message,
  );

const found = {};
// MongoDB's driver and Mongoose get the class by `require`.
const classes = { import: bson, require: createRequire(import.meta.url)("bson") };
for (const [how, { ObjectId }] of Object.entries(classes)) {
  const list = process.argv.slice(2, 4).map((digits) => new ObjectId(digits));
  found[how] = { sql: {}, built: {} };
  for (const [client, query] of Object.entries(inSql)) {
    found[how].sql[client] = {};
    for (const [name, condition] of Object.entries(CONDITIONS)) {
      const ids = list.slice(0, condition.split("?").length - 1);
      const sql = `SELECT id::text FROM posts WHERE ${condition}`;
      found[how].sql[client][name] = await idsOf(query(sql, ids));
    }
  }
  for (const [client, queries] of Object.entries(built(list[0], list))) {
    found[how].built[client] = await Promise.all(queries.map(idsOf));
  }
}
process.stdout.write(JSON.stringify(found), () => process.exit());
