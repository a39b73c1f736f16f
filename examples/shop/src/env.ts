export interface Env {
  DB: D1Database;
  BANK_URL: string;
  CARRIER_URL: string;
  MAIL_URL: string;
  STAFF_EMAIL: string;
  STOCK_URL: string;
  WAREHOUSE_URL: string;
  WAREHOUSE_SECRET: string;
}
