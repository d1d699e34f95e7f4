import { MikroORM } from "@mikro-orm/postgresql";
import { sendIdsAsHex, speedUpNotIn } from "../objectid.js";
import { Comment, Post } from "./entities.js";

sendIdsAsHex(import.meta.resolve("@mikro-orm/postgresql"));

export const orm = await MikroORM.init({
  entities: [Post, Comment],
  host: process.env.PGHOST,
  port: Number(process.env.PGPORT),
  user: process.env.PGUSER,
  dbName: process.env.PGDATABASE,
});
speedUpNotIn(orm.em.getKnex());
