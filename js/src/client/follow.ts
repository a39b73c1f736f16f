// Reading a job, and waiting for its end.
import { findJob, readJob } from "../generated/store.ts";
import { duration, fields } from "../input/rules.ts";
import { type JobRecord, namedJob } from "../job-record.ts";
import { sendUntilAnswered, sleep } from "./calls.ts";

/** A request on the Free plan may make 50 calls in all. */
const LOOKS = 20;
const SHORTEST_PAUSE_MS = 25;

const resultOptions = fields({ timeout: (value = "30s", name) => duration(value, name) });

type Row = Record<string, unknown> & Record<"payload", string> & Record<"result" | "progress" | "meta", string | null>;

export async function result<Result, Progress>(
  db: D1Database,
  job: unknown,
  options: unknown = {},
): Promise<JobRecord<Result, Progress> | undefined> {
  const [named, { timeout }, beganAt] = [namedJob(job, "job"), resultOptions(options, "result"), Date.now()];
  const waited = () => Date.now() - beganAt;
  for (let look = 1; ; look++) {
    const isLast = look === LOOKS || waited() >= timeout;
    const queries = [findJob(named), readJob({ ...named, even_if_pending: Number(isLast) })];
    const [[found], [row]] = (await sendUntilAnswered<[{ is_pending: number }[], Row[]]>(db, queries)).rows;
    if (isLast || !found?.is_pending) return row && (recordOf(row) as JobRecord<Result, Progress>);
    // The times of the looks grow with their squares, and the last is at the timeout.
    const nextAt = (timeout * look ** 2) / (LOOKS - 1) ** 2;
    await sleep(Math.min(Math.max(nextAt - waited(), SHORTEST_PAUSE_MS), timeout - waited(), 2 ** 31 - 1));
  }
}

function recordOf({ is_running, payload, result, progress, meta, ...columns }: Row): object {
  const camelCase = (name: string) => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  const values = Object.entries({ payload: mended(payload), result, progress, meta });
  return Object.fromEntries([
    ...Object.entries(columns).map(([name, value]) => [camelCase(name), value]),
    ["isRunning", Boolean(is_running)],
    ...values.map(([name, json]) => [name, JSON.parse(json ?? "null")]),
  ]);
}

/** Undoes `wrangler d1 export`, which turns `\n` and `\r` inside the strings of pretty-printed JSON into raw line breaks. */
function mended(json: string): string {
  if (!/[\n\r]/.test(json)) return json;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/gs, (text) => text.replaceAll("\n", "\\n").replaceAll("\r", "\\r"));
}
