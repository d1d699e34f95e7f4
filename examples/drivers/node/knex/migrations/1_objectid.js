import { readFileSync } from "node:fs";

// In your project, keep a copy of the script beside this file.
const script = new URL("../../../../../sql/portable.sql", import.meta.url);

export const up = (knex) => knex.raw(readFileSync(script, "utf8"));
export const down = () => Promise.reject(new Error("objectid stays installed"));
