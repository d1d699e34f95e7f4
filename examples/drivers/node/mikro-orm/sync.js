import { orm } from "./orm.js";

console.log((await orm.schema.getUpdateSchemaSQL({ wrap: false })) || "No changes");
await orm.schema.updateSchema();
await orm.close();
