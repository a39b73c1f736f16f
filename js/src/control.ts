// What a queue does with jobs and schedules that a client cannot, for want of the schemas or the engine.
import { add as addByKey } from "./client/add.ts";
import { checkedJob } from "./client/producer.ts";
import type { Statements } from "./client/statements.ts";
import type { Definition, Schedule } from "./definition.ts";
import { Host } from "./engine/host.ts";
import { engine, runAsync } from "./engine/instance.ts";
import type { Added } from "./generated/model.ts";
import { encode } from "./input/encode.ts";
import { text } from "./input/rules.ts";
import { describeIssues } from "./input/schema.ts";
import type { Query } from "./sql.ts";

export interface QueueStatements<Payloads, First extends unknown[], Statement> extends Statements<Payloads, First, Statement> {
  /** A statement that adds a schedule, or changes the one with this name. A bad expression or zone throws at once. */
  setSchedule(...given: [...First, name: string, schedule: Schedule<Payloads> & { inEveryDatabase?: false }]): Statement;
}

export function setSchedule(definition: Definition, name: unknown, given: unknown): Query {
  const schedule = { name: text(name, "name"), ...definition.schedule(given, "setSchedule") };
  return JSON.parse(engine().setSchedule(encode([definition.implied([schedule]), schedule])));
}

export async function add(definition: Definition, env: unknown, given: unknown[]): Promise<Added> {
  const job = checkedJob(definition, "add", given);
  // The schema gets what the handler's would: the payload after JSON.
  const verdict = await definition.jobs[job.kind]?.schema?.["~standard"].validate(JSON.parse(job.payload));
  if (verdict?.issues) throw new TypeError(`d1q: add.payload: ${describeIssues(verdict.issues)}`);
  if (job.debounceKey === undefined) return addByKey(definition, env, job);
  const [host, whole] = [new Host(definition, env), encode([definition.implied([job]), job])];
  return JSON.parse(await runAsync((engine) => engine.add(host, whole)));
}
