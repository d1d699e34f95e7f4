// Usage: prisma_db.js push|pull, beside prisma.config.ts.
// `prisma db` would download its schema engine. This calls the same engine's WebAssembly build.
import { readFile, writeFile } from "node:fs/promises";
import { PrismaPg } from "@prisma/adapter-pg";
import { bindMigrationAwareSqlAdapterFactory, ColumnTypeEnum } from "@prisma/driver-adapter-utils";
import { SchemaEngine } from "@prisma/schema-engine-wasm";
import pg from "pg";
import config from "./prisma.config.js";

// The engine reads the catalogs through the adapter, which refuses their type "char". So the adapter
// is told that those columns are text, and the engine that they are characters.
const { CHAR, TEXT } = pg.types.builtins;
const charColumns = new Set();
const pool = new pg.Pool();
pool.on("connect", (client) =>
  client.connection.prependListener("rowDescription", ({ fields }) => {
    for (const field of fields.filter(({ dataTypeID }) => dataTypeID === CHAR)) {
      field.dataTypeID = TEXT;
      charColumns.add(field.name);
    }
  }),
);

class CatalogReader extends PrismaPg {
  async connect() {
    const adapter = await super.connect();
    const queryRaw = adapter.queryRaw.bind(adapter);
    adapter.queryRaw = async (query) => {
      const result = await queryRaw(query);
      for (const [index, name] of result.columnNames.entries()) {
        if (charColumns.has(name)) result.columnTypes[index] = ColumnTypeEnum.Character;
      }
      return result;
    };
    return adapter;
  }
}

// Without this, a panic in the engine loses its message.
globalThis.PRISMA_WASM_PANIC_REGISTRY = { set_message: console.error };

const path = config.schema;
const content = await readFile(path, "utf8");
const adapter = bindMigrationAwareSqlAdapterFactory(new CatalogReader(pool));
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
