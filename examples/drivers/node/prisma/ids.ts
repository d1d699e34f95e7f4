// A client extension that turns each id in a query into lower-case hex, or throws.
import { toHex } from "../objectid.js";
import { Prisma, type PrismaClient } from "./generated/client.js";

type Field = { name: string; kind: string; type: string; dbName?: string };
type DataModel = { models: Record<string, { dbName: string | null; fields: Field[] }> };
/** For each field, whether it holds ids or other values, or the model that it refers to. */
type Model = Map<string, "ids" | "other" | Model>;
type Entries = Record<string, unknown>;

const ID_COLUMNS = `
  SELECT relname || '.' || attname AS name FROM pg_attribute JOIN pg_class ON oid = attrelid
  WHERE atttypid IN ('objectid'::regtype, 'objectid[]'::regtype)`;
const PATTERNS = ["contains", "startsWith", "endsWith", "search", "mode"];
const FILTERS = [
  "where",
  "cursor",
  "having",
  "connect",
  "disconnect",
  "set",
  "delete",
  "deleteMany",
];
const RECORDS = ["data", "create", "update", "select", "include"];

const isPlain = (value: unknown): value is Entries => value?.constructor === Object;

/** Changes the entries of an object, or of each object in an array. */
function each(value: unknown, change: (key: string, value: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => each(item, change));
  if (!isPlain(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, change(key, item)]));
}

/** What stands under an id field: an id, a list, or operators such as `{ not: { in: [...] } }`. */
function ids(value: unknown): unknown {
  if (typeof value === "string") return toHex(value);
  if (Array.isArray(value)) return value.map(ids);
  return each(value, (operator, operand) => (PATTERNS.includes(operator) ? operand : ids(operand)));
}

/** Keys that are no fields, such as NOT, some and compound keys, lead to more conditions. */
function filter(value: unknown, model: Model): unknown {
  if (Array.isArray(value)) return value.map((item) => filter(item, model));
  const checked = each(value, (key, item) => {
    const field = model.get(key) ?? model;
    return field === "ids" ? ids(item) : field === "other" ? item : filter(item, field);
  });
  return isPlain(checked) ? withoutNotIn(checked, model) : checked;
}

/** For NOT IN, the plain SQL edition would check every id again for each row. */
function withoutNotIn(where: Entries, model: Model): Entries {
  for (const [key, condition] of Object.entries(where)) {
    if (model.get(key) === "ids" && isPlain(condition) && Array.isArray(condition.notIn)) {
      const { notIn, ...others } = condition;
      where[key] = others;
      where.AND = [where.AND ?? [], { NOT: { [key]: { in: notIn } } }].flat();
    }
  }
  return where;
}

/** Values to write or fields to select, among which a relation has arguments of its own. */
function record(value: unknown, model: Model): unknown {
  return each(value, (key, item) => {
    const field = model.get(key) ?? model;
    return field === "ids" ? ids(item) : field === "other" ? item : queryArguments(item, field);
  });
}

function queryArguments(value: unknown, model: Model): unknown {
  return each(value, (key, item) => {
    if (FILTERS.includes(key)) return filter(item, model);
    // A nested update is either a record or { where, data }.
    const hasArguments = (update: unknown) =>
      isPlain(update) && ["where", "data"].some((word) => word in update && !model.has(word));
    const isNested = key === "update" && [item].flat().some(hasArguments);
    return RECORDS.includes(key) && !isNested ? record(item, model) : queryArguments(item, model);
  });
}

/** Prisma knows ids only as strings, so this asks the database which columns hold them. */
export async function checkIds(client: PrismaClient) {
  const columns = await client.$queryRawUnsafe<{ name: string }[]>(ID_COLUMNS);
  const idColumns = new Set(columns.map(({ name }) => name));
  const declared = (client as unknown as { _runtimeDataModel: DataModel })._runtimeDataModel.models;
  const models: Record<string, Model> = {};
  for (const name in declared) models[name] = new Map();
  for (const [model, { dbName, fields }] of Object.entries(declared)) {
    for (const field of fields) {
      const isId = idColumns.has(`${dbName ?? model}.${field.dbName ?? field.name}`);
      const scalar = isId ? "ids" : "other";
      models[model].set(field.name, field.kind === "object" ? models[field.type] : scalar);
    }
  }
  return Prisma.defineExtension({
    query: {
      $allModels: {
        $allOperations: ({ model, args, query }) =>
          query(queryArguments(args, models[model]) as typeof args),
      },
    },
  });
}
