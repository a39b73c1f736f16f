import { defineQueue } from "d1q";
import type { Env } from "./env";
import { checkout, recall, refund, release } from "./jobs/checkout";
import { mail } from "./jobs/mail";
import { orderPlaced } from "./jobs/order-placed";
import { salesReport } from "./jobs/sales-report";

export const queue = defineQueue<Env>()({
  db: (env) => env.DB,
  jobs: { checkout, mail, orderPlaced, recall, refund, release, salesReport },
});
