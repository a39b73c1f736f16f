import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const orders = sqliteTable("orders", {
  id: text().primaryKey(),
  item: text().notNull(),
  quantity: integer().notNull(),
});
