import { defineConfig } from "drizzle-kit";

export default defineConfig({
  dialect: "sqlite",
  schema: "./src/schema.ts",
  out: "./migrations",
  // Keeps `push` and `pull` away from d1q's tables, and from wrangler's and D1's own.
  tablesFilter: ["!d1q_*", "!d1_migrations", "!_cf_*"],
});
