import { ObjectId } from "bson";
import type { ColumnType } from "typeorm";

function to(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(to);
  return value instanceof ObjectId ? value.toHexString() : value;
}

function from(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(from);
  return typeof value === "string" ? new ObjectId(value) : value;
}

export const objectid = { type: "objectid" as ColumnType, transformer: { to, from } };
