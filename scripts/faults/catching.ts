// Runs a checker or a test against one fault. It counts only if the same run passes with no fault.
import { spawnSync } from "node:child_process";
import { ScriptError } from "../bootstrap/shell.js";
import { COPY } from "./copy.ts";
import type { Sort } from "./fault.ts";

export interface Finding {
  isCaught: boolean;
  detail: string;
  seed?: number;
}

export interface Search {
  /** The seed that caught the fault before. */
  first?: number;
  /** How many to try, if not the usual number. */
  seeds?: number;
}

/** Only some seeds have a load or a backlog. */
const SEEDS: Record<Sort, number> = { storms: 5000, loads: 25_000, backlogs: 25_000 };
/** The simulator does not stop at a violation, so it is given about this much to do at a time. */
const SLICE_MS = 700;
/** A fault can make a run spin. */
const HUNG_MS = 120_000;

export function tryTest(program: string, name: string, fault: number): Finding {
  if (!runTest(program, name, {}).hasPassed) return { isCaught: false, detail: "it does not pass with no fault" };
  const { hasPassed, hasFailed } = runTest(program, name, { D1Q_FAULT: String(fault) });
  return { isCaught: hasFailed, detail: hasFailed ? "" : hasPassed ? "it passes" : "it hangs or crashes" };
}

/** A seed tells only its first violation, so this goes on past those that other checkers find. */
export function tryChecker(program: string, sort: Sort, name: string, fault: number, search: Search): Finding {
  const simulate = (from: number, count: number, more = {}) =>
    runTest(program, `every_promise_holds_in_${sort}`, { SIMULATE_FROM: String(from), SIMULATE_SEEDS: String(count), ...more });
  const { first, seeds = SEEDS[sort] } = search;
  const others = new Set<string>();
  for (const [from, count] of slices(first, seeds)) {
    const { output, hasPassed, hasFailed } = simulate(from, count, { D1Q_FAULT: String(fault) });
    if (!hasPassed && !hasFailed) return { isCaught: false, detail: `the ${sort} hang or crash, from seed ${from}` };
    for (const [, seed, checker = "a panic"] of output.matchAll(/^seed (\d+): (?:\[(\w+)\])?/gm)) {
      if (checker !== name) others.add(checker);
      else if (simulate(Number(seed), 1).hasPassed) return { isCaught: true, detail: `${sort}, seed ${seed}`, seed: Number(seed) };
      else others.add(`seed ${seed} with no fault`);
    }
  }
  return { isCaught: false, detail: `${sort}, ${seeds} seeds${others.size > 0 ? `; what failed: ${[...others].join(", ")}` : ""}` };
}

/** They grow for as long as the caller is quick with them. */
function* slices(first: number | undefined, seeds: number): Generator<[from: number, count: number]> {
  if (first !== undefined) yield [first, 1];
  for (let from = 0, count = 8; from < seeds; ) {
    const began = performance.now();
    yield [from, Math.min(count, seeds - from)];
    from += count;
    if (performance.now() - began < SLICE_MS) count *= 2;
  }
}

function runTest(program: string, name: string, variables: Record<string, string>) {
  const env = { ...process.env, D1Q_FAULT: "", UPDATE_EXPECT: undefined, RUST_BACKTRACE: "0", ...variables };
  const { error, signal, stdout } = spawnSync(program, ["--exact", name], { cwd: COPY, env, timeout: HUNG_MS, maxBuffer: Infinity });
  if (error && !signal) throw new ScriptError(`could not run ${program}: ${error.message}`);
  const output = String(stdout);
  return { output, hasPassed: output.includes("test result: ok. 1 passed"), hasFailed: output.includes("test result: FAILED") };
}
