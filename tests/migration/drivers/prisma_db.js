// Usage: prisma_db.js push|pull, beside prisma.config.ts.
// `prisma db` would download its schema engine. This calls the same engine's WebAssembly build.
import { readFile, writeFile } from "node:fs/promises";
import { PrismaPg } from "@prisma/adapter-pg";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import { SchemaEngine } from "@prisma/schema-engine-wasm";
import pg from "pg";
import config from "./prisma.config.js";

// The engine reads the catalogs through the adapter, which does not know their type "char".
const { CHAR, TEXT } = pg.types.builtins;
const pool = new pg.Pool();
pool.on("connect", (client) =>
  client.connection.prependListener("rowDescription", ({ fields }) => {
    for (const field of fields) if (field.dataTypeID === CHAR) field.dataTypeID = TEXT;
  }),
);

const path = config.schema;
const content = await readFile(path, "utf8");
const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaPg(pool));
const engine = await SchemaEngine.new({ datamodels: [[path, content]] }, () => {}, adapter);
const schema = { files: [{ path, content }] };

const commands = {
  async push() {
    const filters = { externalTables: config.tables?.external ?? [], externalEnums: [] };
    const { executedSteps } = await engine.schemaPush({ schema, filters, force: true });
    console.log(`${executedSteps} steps`);
  },
  async pull() {
    const options = { baseDirectoryPath: ".", force: false, compositeTypeDepth: 0 };
    const pulled = await engine.introspect({ schema, ...options });
    await writeFile(path, pulled.schema.files[0].content);
  },
};
await commands[process.argv[2]]();
process.exit(); // The engine would keep a connection for another minute.
