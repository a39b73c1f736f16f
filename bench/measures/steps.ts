import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { announce } from "../../scripts/bootstrap/shell.js";
import { checkOnceEach } from "../checks.ts";
import { PENDING, sharesAmong, WHOLE_DATABASE } from "../d1/rig.ts";
import { StepsRig } from "../d1/steps-rig.ts";
import { figure, median, printTable, range } from "../figures.ts";
import { absurd } from "../postgres/absurd.ts";
import type { Cluster } from "../postgres/cluster.ts";
import { dbos } from "../postgres/dbos.ts";
import { JOBS, type Stepped, type Stepper, STEPS } from "../stepping.ts";
import type { SubjectName } from "../subject.ts";

const ALL_STEPS = JOBS * STEPS;
const KEEP_MS = 1000;

/** Steps a second beside the peers, and the rows that a step writes. */
export async function reportSteps(names: readonly SubjectName[], cluster: Cluster | undefined, rounds: number): Promise<void> {
  const rig = new StepsRig();
  const steppers = sharesAmong(names).map(({ title, vars }) => rig.stepper(`d1q, ${title}`, vars));
  if (cluster && names.includes("absurd")) steppers.push(await absurd(cluster));
  if (cluster && names.includes("dbos")) steppers.push(await dbos(cluster));
  await reportRates(steppers, rounds);
  for (const stepper of steppers) await stepper.stop?.();
  if (names.includes("d1q")) await reportRows(rig);
  await rig.stop();
}

async function reportRates(steppers: Stepper[], rounds: number): Promise<void> {
  const samples = steppers.map((): Stepped[] => []);
  // Round 0 warms up. The subjects take turns, so that other load falls on them alike.
  for (let round = 0; round <= rounds; round++) {
    announce(`steps, round ${round} of ${rounds}, at a load of ${loadavg()[0].toFixed(1)}`);
    for (const [place, { name, drain }] of steppers.entries()) {
      const sample = await drain();
      checkOnceEach(`the steps that ${name} ran`, sample.ran, ALL_STEPS);
      checkOnceEach(`the steps that ${name} stored`, sample.stored, ALL_STEPS);
      if (round > 0) samples[place].push(sample);
    }
  }
  const rate = ({ ms }: Stepped) => (ALL_STEPS * 1000) / ms;
  const rows = steppers.map(({ name }, place) => {
    const [middle, rates] = [median(samples[place], rate), samples[place].map(rate)];
    const each = [middle.cpuMs * 1000, middle.calls, middle.rows?.read].map((sum) => figure(sum && sum / ALL_STEPS));
    return [name, figure(rate(middle)), range(rates), ...each];
  });
  printTable([`${figure(JOBS)} jobs of ${STEPS} steps`, "Steps a second", "Range", "CPU a step, µs", "Calls a step", "Rows read"], rows);
}

async function reportRows(rig: StepsRig): Promise<void> {
  const lifeOfJobs = async (count: number) => {
    const enqueue = await rig.enqueue("in_turn", JOBS, { count });
    const run = await rig.runAway(PENDING, WHOLE_DATABASE);
    checkOnceEach("d1q's steps", run.ran, JOBS * count);
    await sleep(KEEP_MS);
    const prune = await rig.tickAway("true", { ...WHOLE_DATABASE, D1Q_KEEP_MS: KEEP_MS });
    checkOnceEach("the steps left by pruning", await rig.db.values("SELECT seq FROM d1q_steps"), 0);
    return [enqueue.written, run.written, prune.written, enqueue.written + run.written + prune.written];
  };
  const [plain, stepped] = [await lifeOfJobs(0), await lifeOfJobs(STEPS)];
  printTable(
    ["Rows written", "Enqueue", "Run", "Prune", "In all"],
    [
      ["A job with no steps", ...plain.map((rows) => figure(rows / JOBS))],
      [`A job of ${STEPS} steps`, ...stepped.map((rows) => figure(rows / JOBS))],
      ["So each step", ...stepped.map((rows, part) => figure((rows - plain[part]) / ALL_STEPS))],
    ],
  );
}
