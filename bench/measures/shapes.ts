import { insertJobs } from "../../rig/jobs.ts";
import type { Vars } from "../../rig/rig.ts";
import { announce } from "../../scripts/bootstrap/shell.js";
import { checkOnceEach } from "../checks.ts";
import type { BenchRig, Share, Usage } from "../d1/rig.ts";
import { figure, median, printTable, range, ratio } from "../figures.ts";
import { PLAIN, type Shape, SHAPES } from "../shapes.ts";

const JOBS = 20_000;
/** A slow shape has the same backlog as a fast one, and is timed on as much as it claims by then. */
const CLAIM_FOR_MS = 2000;
const UNTOUCHED = "SELECT id - 1 FROM d1q_jobs WHERE state = 'pending' AND attempts = 0 AND id NOT IN (SELECT job_id FROM d1q_claims)";

export interface Bench {
  rigs: Record<Shape["language"], BenchRig>;
  shares: Share[];
  rounds: number;
}

type Sample = Usage & { jobs: number };

/** TypeScript's handlers beside Rust's. */
export function reportTypeScript(bench: Bench): Promise<void> {
  return compare(bench, "TypeScript beside Rust", [PLAIN.TypeScript], () => PLAIN.Rust);
}

/** Each shape beside plain jobs in its own language. */
export function reportShapes(bench: Bench, names: readonly string[]): Promise<void> {
  const shapes = names.map((name) => ({ ...SHAPES[name], title: `${SHAPES[name].title} (${name})` }));
  return compare(bench, "Shape", shapes, ({ language }) => PLAIN[language]);
}

async function compare({ rigs, shares, rounds }: Bench, title: string, shapes: Shape[], baseOf: (shape: Shape) => Shape) {
  const all = [...new Set(shapes.flatMap((shape) => [baseOf(shape), shape]))];
  // To warm up.
  for (const language of new Set(all.map(({ language }) => language))) await sample(rigs[language], PLAIN[language], {});

  for (const [place, share] of shares.entries()) {
    const samples = new Map(all.map((shape) => [shape, [] as Sample[]]));
    // The second share is only there for comparison, so it gets one round.
    for (let round = 1; round <= (place === 0 ? rounds : 1); round++) {
      announce(`${title}, ${share.title}, round ${round}`);
      for (const [shape, taken] of samples) taken.push(await sample(rigs[shape.language], shape, share.vars));
    }
    const rate = ({ jobs, ms }: Sample) => (jobs * 1000) / ms;
    const middle = (shape: Shape) => median(samples.get(shape) ?? [], rate);
    const table = [...samples].map(([shape, taken]) => {
      const { jobs, calls, databaseMs, read, written } = middle(shape);
      const rates = [figure(rate(middle(shape))), range(taken.map(rate)), ratio(rate(middle(shape)), rate(middle(baseOf(shape))))];
      return [shape.title, jobs.toLocaleString("en"), ...rates, ...[databaseMs * 1000, calls, read, written].map((sum) => ratio(sum, jobs))];
    });
    const each = ["Database µs a job", "Calls", "Rows read", "Rows written"];
    printTable([`${title}, ${share.title}`, "Jobs in the tick", "Jobs a second", "Range", "÷ plain", ...each], table);
  }
}

/** One tick. Each job must then have succeeded once, or be as it was. */
async function sample(rig: BenchRig, { title, language, columns, limits }: Shape, vars: Vars): Promise<Sample> {
  await rig.reset();
  if (limits) await rig.write(`INSERT INTO d1q_queues (name, ${Object.keys(limits)}) VALUES ('default', ${Object.values(limits)})`);
  await rig.write(insertJobs(JOBS, columns));
  const usage = await rig.timedTick({ ...vars, D1Q_RUN_MS: CLAIM_FOR_MS });
  const [succeeded, untouched] = [await rig.succeededOnce(), await rig.db.values(UNTOUCHED)];
  checkOnceEach(title, [...succeeded, ...untouched], JOBS);
  if (language === "TypeScript") checkOnceEach(`${title}, by its handlers`, [...(await rig.ran()), ...untouched], JOBS);
  return { ...usage, jobs: succeeded.length };
}
