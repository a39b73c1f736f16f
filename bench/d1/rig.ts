import type { Invocation } from "../../rig/in-worker/gateway.ts";
import type { Program } from "../../rig/program.ts";
import { Rig, type RigOptions, succeeded, type Vars } from "../../rig/rig.ts";
import { until } from "../../rig/until.ts";
import { DELAY_MS, type Rows, type SubjectName } from "../subject.ts";
import { EFFECTS_TABLE } from "../workloads.ts";

export const PENDING = "state = 'pending'";
export const WHOLE_DATABASE = { D1Q_DATABASE_SHARE: 1 };
const TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_cf_*'";
const DELAYED = { latencyMs: DELAY_MS };

export interface Share {
  name: SubjectName;
  title: string;
  vars: Vars;
}

export const SHARES: Share[] = [
  { name: "d1q", title: "share 1", vars: WHOLE_DATABASE },
  { name: "default-share", title: "default share", vars: {} },
];

export const sharesAmong = (names: readonly SubjectName[]) => SHARES.filter(({ name }) => names.includes(name));

/** `databaseMs` is the sum of D1's `meta.duration`. */
export type Usage = Rows & Record<"calls" | "ms" | "databaseMs", number>;

/** A rig on Paid, whose invocations are delayed, timed, and must succeed. */
export class BenchRig extends Rig {
  constructor(program: Program, options: RigOptions = {}) {
    super(program, { ...options, vars: { D1Q_PLAN: "paid", ...options.vars } });
  }

  /** New tables in the same isolate, which stays warm as the peers' process does. */
  async reset(): Promise<void> {
    const tables = await this.db.values<string>(`${TABLES} ORDER BY rowid DESC`);
    await this.db.apply([[...tables.map((table) => `DROP TABLE ${table}`), EFFECTS_TABLE]]);
    await this.migrate();
    succeeded(await this.tick());
  }

  write(sql: string, latencyMs = 0): Promise<Usage> {
    return timed(() => this.send("batch", { database: "DB", statements: [[sql]], plan: { latencyMs } }));
  }

  timedTick(vars: Vars = {}): Promise<Usage> {
    return timed(() => this.tick(vars, DELAYED));
  }

  timedRequest(path: string, init: Invocation & RequestInit = {}) {
    return timed(() => this.request(path, { ...init, plan: DELAYED }));
  }

  /** Ticks, `runs` at once and with no pause, until no job matches `where`. */
  async tickAway(where: string, vars: Vars, runs = 1): Promise<Usage & { ticks: number }> {
    const ticks: Usage[] = [];
    let ms = 0;
    const wave = async () => {
      const started = performance.now();
      ticks.push(...(await Promise.all(Array.from({ length: runs }, () => this.timedTick(vars)))));
      ms += performance.now() - started;
      return !(await this.db.value(`SELECT 1 FROM d1q_jobs WHERE ${where} LIMIT 1`));
    };
    await until(`no job to match ${where}`, wave, { pollMs: 0, giveUpMs: 300_000 });
    return { ...total(ticks), ms, ticks: ticks.length };
  }

  /** The number of each job that succeeded at its first attempt. A Rust no-op leaves no other trace. */
  succeededOnce(): Promise<number[]> {
    return this.db.values("SELECT id - 1 FROM d1q_jobs WHERE state = 'succeeded' AND attempts = 1");
  }

  /** The numbers that an application's handlers have noted since it was last asked. */
  async ran(): Promise<number[]> {
    return JSON.parse(succeeded(await this.request("/")).body ?? "");
  }
}

export function total(usages: Usage[]): Usage {
  const sum = (key: keyof Usage) => usages.reduce((sum, usage) => sum + usage[key], 0);
  return { calls: sum("calls"), read: sum("read"), written: sum("written"), ms: sum("ms"), databaseMs: sum("databaseMs") };
}

/** What a tick, a request and a plain batch all report. */
type Counted = Pick<Awaited<ReturnType<Rig["tick"]>>, "calls" | "rowsRead" | "rowsWritten" | "databaseMs" | "error">;

async function timed<Answer extends Counted>(invoke: () => Promise<Answer>) {
  const started = performance.now();
  const answer = succeeded(await invoke());
  return { ...answer, read: answer.rowsRead, written: answer.rowsWritten, ms: performance.now() - started };
}
