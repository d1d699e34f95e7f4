import { defineConfig } from "drizzle-kit";

export default defineConfig({
  dialect: "postgresql",
  schema: "schema.ts",
  // node-postgres takes what the URL leaves out from PGHOST and the like.
  dbCredentials: { url: "postgresql://" },
});
