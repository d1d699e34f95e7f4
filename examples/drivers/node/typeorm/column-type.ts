import { ObjectId } from "bson";
import type { ColumnType, DataSource, Table, TableColumn } from "typeorm";
import type { PostgresDriver } from "typeorm/driver/postgres/PostgresDriver.js";
import { PostgresQueryRunner } from "typeorm/driver/postgres/PostgresQueryRunner.js";
import { toHex } from "../objectid.js";

function to(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(to);
  // A function gives SQL, as in `{ id: () => "objectid_generate()" }`.
  return value == null || typeof value === "function" ? value : toHex(value);
}

function from(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(from);
  return typeof value === "string" ? new ObjectId(value) : value;
}

export const objectid = { type: "objectid" as ColumnType, transformer: { to, from } };

const ID_COLUMNS = `
  SELECT attname FROM pg_attribute
  WHERE attrelid = $1::regclass AND atttypid IN (to_regtype('objectid'), to_regtype('objectid[]'))`;

// To change a column's type, TypeORM drops the column with its data, and adds it again.
class IdKeepingQueryRunner extends PostgresQueryRunner {
  // TypeORM reads the plain SQL edition's domain as text, and so would see a change of type.
  protected async loadTables(names?: string[]): Promise<Table[]> {
    const tables = await super.loadTables(names);
    for (const table of tables) {
      const ids: { attname: string }[] = await this.query(ID_COLUMNS, [this.escapePath(table)]);
      for (const column of table.columns) {
        if (ids.some(({ attname }) => attname === column.name)) {
          column.type = "objectid";
          column.collation = undefined;
        }
      }
    }
    return tables;
  }

  async changeColumn(table: Table | string, old: TableColumn | string, wanted: TableColumn) {
    const { columns } = typeof table === "string" ? await this.getCachedTable(table) : table;
    const found = typeof old === "string" ? columns.find(({ name }) => name === old) : old;
    const types = [found, wanted].map((column) => `${column?.type}${column?.isArray ? "[]" : ""}`);
    if (found && types[0] !== types[1] && [found.type, wanted.type].includes("objectid")) {
      throw new Error(
        `Changing "${found.name}" from ${types.join(" to ")} would lose its ids. ` +
          "Declare the type that it has, or convert it with ALTER TABLE.",
      );
    }
    await super.changeColumn(table, old, wanted);
  }
}

export function supportObjectId(db: DataSource): void {
  const driver = db.driver as PostgresDriver;
  driver.supportedDataTypes.push(objectid.type);
  driver.createQueryRunner = (mode) => new IdKeepingQueryRunner(driver, mode);
}
