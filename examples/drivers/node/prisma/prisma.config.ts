import { defineConfig } from "prisma/config";

export default defineConfig({
  // Prisma would convert the ids of any table that is not listed here to text.
  tables: { external: ["public.posts", "public.comments"] },
  experimental: { externalTables: true },
  schema: "schema.prisma",
  datasource: { url: process.env.DATABASE_URL },
});
