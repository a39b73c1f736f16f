import { availableParallelism, cpus } from "node:os";
import { standalone } from "../rig/program.ts";
import { runScript } from "../scripts/bootstrap/shell.js";
import { checkDelay } from "./checks.ts";
import { JOBS_APP, RECIPE, STANDALONE } from "./d1/programs.ts";
import { BenchRig, SHARES, sharesAmong } from "./d1/rig.ts";
import { d1q, d1qInBatches, recipe } from "./d1/subjects.ts";
import { reportCost } from "./measures/cost.ts";
import { reportColdTick, reportDatabaseTime, reportSize } from "./measures/releases.ts";
import { reportRunners } from "./measures/runners.ts";
import { reportShapes, reportTypeScript } from "./measures/shapes.ts";
import { reportStart } from "./measures/start.ts";
import { reportStepShapes } from "./measures/step-shapes.ts";
import { reportSteps } from "./measures/steps.ts";
import { reportThroughput } from "./measures/throughput.ts";
import { type Measure, readOptions } from "./options.ts";
import { startCluster } from "./postgres/cluster.ts";
import { graphileWorker } from "./postgres/graphile-worker.ts";
import { pgBoss } from "./postgres/pg-boss.ts";
import { DELAY_MS, PEERS } from "./subject.ts";

const BESIDE_PEERS: Measure[] = ["noop", "effect", "webhook", "start", "steps"];

// Postgres and workerd are stopped by exit handlers, which a signal would skip.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(1));

await runScript(async () => {
  const { rounds, against, measures, subjects: names, shapes, runnerParts } = readOptions();
  const builds = against ? [STANDALONE, standalone(against)] : [STANDALONE];
  const needsPostgres = measures.some((measure) => BESIDE_PEERS.includes(measure)) && PEERS.some((peer) => names.includes(peer));
  const cluster = needsPostgres ? await startCluster() : undefined;
  const rigs = { Rust: new BenchRig(STANDALONE), TypeScript: new BenchRig(JOBS_APP), recipe: new BenchRig(RECIPE) };
  await Promise.all(Object.values(rigs).map(({ miniflare }) => miniflare.ready));
  const peers = cluster ? [graphileWorker(cluster), pgBoss(cluster)] : [];
  const all = [...SHARES.map((share) => d1q(rigs.Rust, share)), recipe(rigs.recipe), ...peers];
  const subjects = all.filter(({ name }) => names.includes(name));
  const inBatches = sharesAmong(names).map((share) => d1qInBatches(rigs.TypeScript, share));
  // For the measures of d1q alone.
  const shares = sharesAmong(names).length > 0 ? sharesAmong(names) : SHARES;

  const ping = async (delayMs: number) => (await rigs.Rust.write("SELECT 1", delayMs)).ms;
  const addedMs = await checkDelay("D1", () => ping(0), () => ping(DELAY_MS));
  const postgres = cluster ? ` and ${cluster.addedMs.toFixed(1)} ms on Postgres ${cluster.version}` : "";
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}, median of ${rounds}.`);
  console.log(`The delay added ${addedMs.toFixed(1)} ms on D1${postgres}.\n`);

  const reports: Record<Measure, () => unknown> = {
    noop: () => reportThroughput(subjects, "noop", rounds),
    effect: () => reportThroughput([...inBatches, ...subjects], "effect", rounds),
    typescript: () => reportTypeScript({ rigs, shares, rounds }),
    shapes: () => reportShapes({ rigs, shares, rounds }, shapes),
    database: () => reportDatabaseTime(builds, shares, rounds),
    cold: () => reportColdTick(builds, rounds),
    size: () => reportSize(builds),
    webhook: () => reportThroughput(subjects, "webhook", rounds),
    start: () => reportStart(subjects),
    cost: reportCost,
    runners: () => reportRunners(runnerParts),
    steps: () => reportSteps(names, cluster, rounds),
    "step-shapes": reportStepShapes,
  };
  for (const measure of measures) await reports[measure]();
  await Promise.all(Object.values(rigs).map((rig) => rig.stop()));
});
process.exit();
