// Handlers that take the payloads of Rust's, so that the same tests can run on both.
import { done, fail, job, retry, type SqlValue } from "d1q";
import { z } from "zod";

const request = job({
  schema: z.object({ url: z.url() }),
  calls: 0,
  async run({ url }, { key, signal }) {
    const response = await fetch(url, { method: "POST", headers: { "idempotency-key": key }, signal });
    const result = { status: response.status, body: await response.text() };
    if (response.ok) return done({ result });
    return (response.status < 500 ? fail : retry)(`HTTP ${response.status}`);
  },
});

const statements = job({
  databaseOnly: true,
  calls: 0,
  run: (payload: { statements: { sql: string; params?: SqlValue[]; expect_changes?: number }[] }) =>
    done({
      effects: payload.statements.map(({ expect_changes, ...rest }) => ({ ...rest, expectChanges: expect_changes })),
    }),
});

export const twins = { http: request, fetch: request, sql: statements };
