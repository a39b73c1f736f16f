import { defineQueue, done, job, sql } from "d1q";
import { defaults } from "./defaults.ts";

const queue = defineQueue<{ DB: D1Database }>()({
  jobs: {
    welcome: job({
      ...defaults.welcome,
      run({ email }: { email: string }) {
        // A real handler would send the mail here.
        return done({ effects: [sql`UPDATE users SET welcomed = 1 WHERE email = ${email}`] });
      },
    }),
  },
});

export type Queue = typeof queue;

export const D1qRunner = queue.runner();

export default { scheduled: queue.scheduled };
