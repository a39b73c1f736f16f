import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ScriptError } from "../scripts/bootstrap/shell.js";
import { SHAPES } from "./shapes.ts";
import { SUBJECTS } from "./subject.ts";

const QUICK = ["noop", "effect", "typescript", "shapes", "database", "cold", "size"] as const;
const MEASURES = [...QUICK, "webhook", "start", "cost", "runners", "steps", "step-shapes"] as const;
export type Measure = (typeof MEASURES)[number];

const RUNNER_PARTS = [
  "webhook-backlog",
  "documents",
  "lateness",
  "memory",
  "idle-wake",
  "beside-steps",
  "beside-megabytes",
  "beside-long-jobs",
  "beside-hung-jobs",
  "deploy",
  "trickle",
  "map",
] as const;
export type RunnerPart = (typeof RUNNER_PARTS)[number];

const SHAPE_NAMES = Object.keys(SHAPES);
const USAGE = `usage: npm run bench -- [--rounds N] [--against DIR] [--no-build] [NAME]...
  --against   a built checkout of an earlier release, for database, cold and size
  --no-build  measures build/ and js/dist as they are
  measures    ${MEASURES.join(" ")}
  quick       stands for the measures up to size
  subjects    ${SUBJECTS.join(" ")}
  shapes      ${SHAPE_NAMES.join(" ")}
  of runners  ${RUNNER_PARTS.join(" ")}`;

/** Naming no measure, subject, shape or part of `runners` means all of them. */
export function readOptions() {
  const { values, positionals } = parse();
  const names = positionals.flatMap(expand);
  const known: string[] = [...MEASURES, ...SUBJECTS, ...SHAPE_NAMES, ...RUNNER_PARTS];
  if (!/^[1-9]\d*$/.test(values.rounds) || names.some((name) => !known.includes(name))) throw new ScriptError(USAGE);
  const chosen = <Name extends string>(all: readonly Name[]) => {
    const named = all.filter((name) => names.includes(name));
    return named.length > 0 ? named : all;
  };
  const against = values.against === undefined ? undefined : builtCheckout(values.against);
  return {
    rounds: Number(values.rounds),
    against,
    measures: chosen(MEASURES),
    subjects: chosen(SUBJECTS),
    shapes: chosen(SHAPE_NAMES),
    runnerParts: chosen(RUNNER_PARTS),
  };
}

/** A part of a measure names that measure too. */
function expand(name: string): readonly string[] {
  if (name === "quick") return QUICK;
  if (SHAPE_NAMES.includes(name)) return ["shapes", name];
  return RUNNER_PARTS.some((part) => part === name) ? ["runners", name] : [name];
}

function parse() {
  const options = { rounds: { type: "string", default: "3" }, against: { type: "string" }, "no-build": { type: "boolean" } } as const;
  try {
    return parseArgs({ allowPositionals: true, options });
  } catch {
    throw new ScriptError(USAGE);
  }
}

function builtCheckout(path: string): string {
  // npm runs a script in the package's folder, and says where it was asked to.
  const dir = resolve(process.env.INIT_CWD ?? "", path);
  const missing = ["build/index.js", "build/index_bg.wasm", "migrations"].find((part) => !existsSync(join(dir, part)));
  if (missing) throw new ScriptError(`--against needs a checkout after \`npm run build\`, but ${dir} has no ${missing}`);
  return dir;
}
