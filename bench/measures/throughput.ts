import { announce, ScriptError } from "../../scripts/bootstrap/shell.js";
import { checkOnceEach } from "../checks.ts";
import { figure, median, printTable } from "../figures.ts";
import { dollarsAMillion } from "../prices.ts";
import { startReceiver } from "../receiver.ts";
import type { Drained, Subject } from "../subject.ts";
import { WEBHOOKS_AT_ONCE, type Workload, WORKLOADS } from "../workloads.ts";

const OVERLAPPING_RUNS = [1, 4];
const HEADER = ["Runs", "Jobs", "Jobs a second", "Range", "Calls a job", "Rows read", "Rows written", "$ a million"];

export async function reportThroughput(subjects: Subject[], workload: Workload, rounds: number): Promise<void> {
  const { title, jobs } = WORKLOADS[workload];
  const cases = OVERLAPPING_RUNS.flatMap((runs) =>
    subjects.map((subject) => ({ subject, runs, jobs: jobs(subject.name, runs), samples: [] as Drained[] })),
  );
  // The subjects take turns, so that a slow spell of the machine falls on all of them.
  for (let round = 1; round <= rounds; round++) {
    announce(`${workload}, round ${round} of ${rounds}`);
    for (const { subject, runs, jobs, samples } of cases) samples.push(await checkedDrain(subject, workload, jobs, runs));
  }
  const table = cases.map(({ subject, runs, jobs, samples }) => {
    const { ms, calls, rows } = median(samples, ({ ms }) => ms);
    const rates = samples.map(({ ms }) => (jobs * 1000) / ms);
    const each = rows && { read: rows.read / jobs, written: rows.written / jobs };
    return [
      subject.name,
      ...[runs, jobs, (jobs * 1000) / ms].map(figure),
      `${figure(Math.min(...rates))} to ${figure(Math.max(...rates))}`,
      ...[calls / jobs, each?.read, each?.written].map(figure),
      each ? dollarsAMillion(each) : "",
    ];
  });
  printTable([title, ...HEADER], table);
}

async function checkedDrain(subject: Subject, workload: Workload, jobs: number, runs: number): Promise<Drained> {
  const receiver = await startReceiver();
  const drained = await subject.drain({ workload, jobs, runs, webhookUrl: receiver.url }).finally(receiver.stop);
  checkOnceEach(`${subject.name}'s jobs`, drained.ran, jobs);
  checkOnceEach(`${subject.name}'s effects`, drained.effects, workload === "effect" ? jobs : 0);
  checkOnceEach(`${subject.name}'s webhooks`, receiver.received.map(({ n }) => n), workload === "webhook" ? jobs : 0);
  if (receiver.mostOpen() > runs * WEBHOOKS_AT_ONCE) {
    throw new ScriptError(`${subject.name} sent ${receiver.mostOpen()} webhooks at once, over ${runs * WEBHOOKS_AT_ONCE}`);
  }
  return drained;
}
