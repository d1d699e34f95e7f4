import { db } from "./models.js";

await db.sync({ alter: true });
await db.close();
