import { announce, ScriptError } from "../../scripts/bootstrap/shell.js";
import { checkOnceEach } from "../checks.ts";
import { figure, median, printTable, range, ratio } from "../figures.ts";
import { dollarsAMillion } from "../prices.ts";
import { type Drained, PEERS, type Subject } from "../subject.ts";
import { checkWebhooks, startReceiver } from "../webhooks.ts";
import { WEBHOOKS_AT_ONCE, type Workload, WORKLOADS } from "../workloads.ts";

const OVERLAPPING_RUNS = [1, 4];
const HEADER = ["Runs", "Jobs", "Jobs a second", "Range", "÷ faster peer", "Calls a job", "Rows read", "Rows written", "$ a million"];

const rate = (jobs: number, ms: number) => (jobs * 1000) / ms;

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
  const fasterPeer = (runs: number) => {
    const peers = cases.filter((other) => other.runs === runs && PEERS.some((name) => name === other.subject.name));
    return Math.max(0, ...peers.map(({ jobs, samples }) => rate(jobs, median(samples, ({ ms }) => ms).ms)));
  };
  const table = cases.map(({ subject, runs, jobs, samples }) => {
    const { ms, calls, rows } = median(samples, ({ ms }) => ms);
    const rates = samples.map(({ ms }) => rate(jobs, ms));
    const each = rows && { read: rows.read / jobs, written: rows.written / jobs };
    return [
      subject.title ?? subject.name,
      ...[runs, jobs, rate(jobs, ms)].map(figure),
      range(rates),
      ratio(rate(jobs, ms), fasterPeer(runs)),
      ...[calls / jobs, each?.read, each?.written].map(figure),
      each ? dollarsAMillion(each) : "",
    ];
  });
  printTable([title, ...HEADER], table);
}

async function checkedDrain(subject: Subject, workload: Workload, jobs: number, runs: number): Promise<Drained> {
  const receiver = await startReceiver();
  const drained = await subject.drain({ workload, jobs, runs, webhookUrl: receiver.url() }).finally(() => receiver.stop());
  checkOnceEach(`${subject.name}'s jobs`, drained.ran, jobs);
  checkOnceEach(`${subject.name}'s effects`, drained.effects, workload === "effect" ? jobs : 0);
  checkWebhooks(`${subject.name}'s webhooks`, receiver, workload === "webhook" ? jobs : 0);
  if (receiver.mostOpen > runs * WEBHOOKS_AT_ONCE) {
    throw new ScriptError(`${subject.name} sent ${receiver.mostOpen} webhooks at once, over ${runs * WEBHOOKS_AT_ONCE}`);
  }
  return drained;
}
