import { defineQueue, webhook } from "d1q";
import { z } from "zod";
import type { Env } from "./env";

const OrderPlaced = z.object({ id: z.string(), item: z.string(), quantity: z.number() });

export const queue = defineQueue<Env>()({
  db: (env) => env.DB,
  jobs: {
    orderPlaced: webhook({
      schema: OrderPlaced,
      // Looked up for each attempt, so the secret is never stored and a new address reaches waiting jobs.
      resolve: (order, { env }) => ({
        url: env.WAREHOUSE_URL,
        secrets: env.WAREHOUSE_SECRET,
        body: { type: "order.placed", data: order },
      }),
    }),
  },
});
