import type { Program } from "../../rig/program.ts";
import { type RigOptions, succeeded } from "../../rig/rig.ts";
import { until } from "../../rig/until.ts";
import { ScriptError } from "../../scripts/bootstrap/shell.js";
import { DELAY_MS } from "../subject.ts";
import { STANDALONE } from "./programs.ts";
import { BenchRig } from "./rig.ts";

const FINISHED = `SELECT NOT EXISTS (SELECT 1 FROM d1q_runs WHERE ended_at IS NULL)
  AND NOT EXISTS (SELECT 1 FROM d1q_jobs WHERE state = 'pending')`;
const ERRORS = `SELECT state || ': ' || history FROM d1q_jobs WHERE state <> 'succeeded' OR attempts <> 1
  UNION ALL SELECT runner_error FROM d1q_runs WHERE runner_error IS NOT NULL`;

/** A Worker and its runners, which all share one new isolate. */
export class RunnersRig extends BenchRig {
  /** On the standalone Worker. */
  static use<T>(options: RigOptions, work: (rig: RunnersRig) => Promise<T>): Promise<T> {
    return new RunnersRig(STANDALONE, options).during(work);
  }

  constructor(program: Program, options: RigOptions) {
    super(program, { runners: "MeteredRunner", ...options, vars: { LATENCY_MS: DELAY_MS, ...options.vars } });
  }

  /** Migrates, does `work` and stops. It fails if Cloudflare would have refused a runner anything. */
  async during<T>(work: (rig: this) => Promise<T>): Promise<T> {
    try {
      await this.migrate();
      const figures = await work(this);
      succeeded({ refusals: await this.refusals() });
      return figures;
    } finally {
      await this.stop();
    }
  }

  async wake(): Promise<void> {
    const token = crypto.randomUUID();
    const headers = { authorization: `Bearer ${token}` };
    await this.timedRequest("/api/wake", { method: "POST", headers, vars: { D1Q_ADMIN_TOKEN: token } });
  }

  /** Waits until every job has succeeded at its first attempt and every run has ended. Gives when the last job ended. */
  async finish(): Promise<number> {
    await until("the runners", () => this.db.value(FINISHED), { pollMs: 500, giveUpMs: 180_000 });
    const error = await this.db.value(ERRORS);
    if (error) throw new ScriptError(`a job or a runner failed: ${error}`);
    return this.db.value("SELECT max(finished_at) FROM d1q_jobs");
  }
}
