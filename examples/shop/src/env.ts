export interface Env {
  DB: D1Database;
  WAREHOUSE_URL: string;
  WAREHOUSE_SECRET: string;
}
