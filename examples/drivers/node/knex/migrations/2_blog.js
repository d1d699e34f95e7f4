export async function up(knex) {
  const newId = knex.raw("objectid_generate()");
  await knex.schema.createTable("posts", (table) => {
    table.specificType("id", "objectid").primary().defaultTo(newId);
    table.text("title").notNullable();
    table.specificType("readers", "objectid[]").notNullable().defaultTo("{}");
  });
  await knex.schema.createTable("comments", (table) => {
    table.specificType("id", "objectid").primary().defaultTo(newId);
    table.specificType("post_id", "objectid").notNullable().references("posts.id");
  });
}

export const down = (knex) => knex.schema.dropTable("comments").dropTable("posts");
