// Calls to the database that are safe to repeat.
import { FAULT_TEXTS, MIGRATION_NAMES, schemaTables, schemaVersion } from "../generated/store.ts";
import { describe } from "../input/describe.ts";
import type { Query } from "../sql.ts";

const SENDS = 4;
/** After these, the call was not applied and never will be. */
const REFUSALS = ["Rejected", "Full", "Spent"];

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/**
 * The rows of each query, from the primary, and whether it took more than one copy to get them. `operation` names a
 * write, for the error that says that its outcome is unknown.
 */
export async function sendUntilAnswered<Rows extends object[][]>(
  db: D1Database,
  queries: Query[],
  operation?: string,
): Promise<{ rows: Rows; wasResent: boolean }> {
  for (let failures = 0; ; failures++) {
    try {
      return { rows: (await send(db, queries)) as Rows, wasResent: failures > 0 };
    } catch (thrown) {
      const cause = describe(thrown);
      const [fault = ""] = FAULT_TEXTS.find(([, texts]) => texts.some((text) => cause.includes(text))) ?? [];
      const isRefusal = REFUSALS.includes(fault);
      if (isRefusal || failures + 1 === SENDS) {
        const problem = (fault === "Rejected" && (await missingMigration(db))) || `a call to D1 failed: ${cause}`;
        const isInDoubt = operation !== undefined && (failures > 0 || !isRefusal);
        throw new Error(`d1q: ${isInDoubt ? `the outcome of write ${operation} is unknown: ` : ""}${problem}`, { cause: thrown });
      }
      await sleep((fault === "Overloaded" ? 250 : 25) * 2 ** failures * (1 - Math.random() / 4));
    }
  }
}

async function send(db: D1Database, queries: Query[]): Promise<object[][]> {
  const session = db.withSession("first-primary");
  const replies = await session.batch<object>(queries.map(({ sql, params }) => session.prepare(sql).bind(...params)));
  return replies.map(({ results }) => results);
}

/** What to do, if the database lacks a migration. */
async function missingMigration(db: D1Database): Promise<string | undefined> {
  const read = (query: Query) => send(db, [query]).then((rows) => (rows[0]?.[0] as { version: number }).version);
  const version = await read(schemaTables())
    .then((tables) => (tables < 2 ? tables : read(schemaVersion())))
    .catch(() => Infinity);
  const next = MIGRATION_NAMES[version];
  return next && `apply the migration ${next}, and any after it, with \`wrangler d1 migrations apply\``;
}
