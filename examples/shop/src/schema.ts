import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const orders = sqliteTable("orders", {
  id: text().primaryKey(),
  email: text().notNull(),
  item: text().notNull(),
  quantity: integer().notNull(),
  /** `stuck` means that the warehouse may not have heard of it. */
  status: text({ enum: ["placed", "stuck", "returned"] }).notNull().default("placed"),
  /** What its checkout last did, if it has one. */
  stage: text({ enum: ["reserved", "paid", "shipped", "refunded", "released"] }),
});
