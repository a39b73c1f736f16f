import { sleeping } from "../rig/jobs.ts";
import { numbered } from "./d1/jobs.ts";

/** A backlog of jobs that do nothing. */
export interface Shape {
  title: string;
  /** TypeScript is for what the standalone Worker's kinds cannot do. */
  language: "Rust" | "TypeScript";
  /** The SQL for each column of the job numbered `n`. */
  columns: Record<string, string>;
  /** Columns for the row of the queue. */
  limits?: Record<string, number>;
}

const rust = (title: string, columns = {}): Shape => ({ title, language: "Rust", columns: { ...sleeping(), ...columns } });
const limited = (title: string, limits: Shape["limits"]): Shape => ({ ...rust(title), limits });
const typescript = (title: string, columns = {}): Shape => ({
  title,
  language: "TypeScript",
  columns: { ...numbered("noop_0"), ...columns },
});
const ago = (ms: number) => `unixepoch() * 1000 - ${ms}`;

export const PLAIN = { Rust: rust("Plain, in Rust"), TypeScript: typescript("Plain, in TypeScript") };

export const SHAPES: Record<string, Shape> = {
  "queues-10": rust("10 queues", { queue: "'queue ' || (n % 10)" }),
  "queues-1000": rust("1,000 queues", { queue: "'queue ' || (n % 1000)" }),
  "priorities-3": rust("3 priorities", { priority: "n % 3" }),
  "priorities-1000": rust("1,000 priorities", { priority: "n % 1000" }),
  negative: rust("A priority below 0", { priority: "-1" }),
  lines: rust("Lines of four jobs", { serial_key: "'line ' || (n / 4)" }),
  group: rust("One group", { group_key: "'all'" }),
  delayed: rust("Delayed, and now due", { created_at: ago(120_000), run_at: `${ago(60_000)} + n` }),
  "rate-second": limited("A limit of 1,000,000 a second", { rate_limit: 1_000_000, rate_period_ms: 1000 }),
  "rate-hour": limited("A limit of 1,000,000 an hour", { rate_limit: 1_000_000, rate_period_ms: 3_600_000 }),
  "running-100": limited("`max_running` of 100", { max_running: 100 }),
  "running-10000": limited("`max_running` of 10,000", { max_running: 10_000 }),
  kinds: typescript("Five kinds in one queue", { kind: "'noop_' || (n % 5)" }),
  results: typescript("Results", numbered("result")),
  payloads: typescript("1 KB payloads", { payload: "json_object('n', n, 'text', hex(randomblob(490)))" }),
};
