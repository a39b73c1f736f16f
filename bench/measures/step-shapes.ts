import { announce } from "../../scripts/bootstrap/shell.js";
import { checkOnceEach } from "../checks.ts";
import { PENDING } from "../d1/rig.ts";
import { StepsRig } from "../d1/steps-rig.ts";
import { figure, printTable } from "../figures.ts";

const NOT_WAITING = `${PENDING} AND run_at <= unixepoch('subsec') * 1000`;

interface Shape {
  name: string;
  kind: string;
  jobs?: number;
  payload: { count: number; bytes?: number };
  /** With these, only what follows their sending is timed. The jobs are waiting by then. */
  events?: number;
}

const SHAPES: Shape[] = [
  { name: "200 jobs of ten steps", kind: "in_turn", jobs: 200, payload: { count: 10 } },
  { name: "1,000 steps in turn", kind: "in_turn", payload: { count: 1000 } },
  { name: "1,000 steps at once", kind: "together", payload: { count: 1000 } },
  { name: "A resume after 5,000 steps", kind: "resume", payload: { count: 5000 }, events: 1 },
  { name: "1,000 calls of children at once", kind: "calls", payload: { count: 1000 } },
  { name: "200 jobs of ten steps, each with an undo", kind: "undoable", jobs: 200, payload: { count: 10 } },
  { name: "200 races in turn, each of a step and a wait", kind: "races", payload: { count: 200 } },
  { name: "A map of 5,000 steps, 100 at once", kind: "mapped_steps", payload: { count: 5000 } },
  { name: "A map of 5,000 children, 100 at once", kind: "mapped_calls", payload: { count: 5000 } },
  { name: "10 jobs of five 1 MB values", kind: "large", jobs: 10, payload: { count: 5, bytes: 999_998 } },
  { name: "2,000 events, one for each waiting job", kind: "events", jobs: 2000, payload: { count: 1 }, events: 1 },
  { name: "2,000 events for one job", kind: "events", payload: { count: 2000 }, events: 2000 },
];

/** Jobs with steps that are unlike the many short ones of `steps`, under default settings. */
export async function reportStepShapes(): Promise<void> {
  const rig = new StepsRig();
  const table: string[][] = [];
  for (const shape of SHAPES) {
    announce(`timing ${shape.name}`);
    const { ms, cpuMs, ticks, calls, read, written } = await time(rig, shape);
    table.push([shape.name, figure(ms / 1000), figure(cpuMs / 1000), ...[ticks, calls, read, written].map((n) => n.toLocaleString("en"))]);
  }
  await rig.stop();
  printTable(["Shape", "Seconds", "CPU, s", "Ticks", "Round trips", "Rows read", "Rows written"], table);
}

async function time(rig: StepsRig, { name, kind, jobs = 1, payload, events }: Shape) {
  await rig.enqueue(kind, jobs, payload);
  const before = events ? await rig.runAway(NOT_WAITING, {}) : undefined;
  if (events) await rig.sendEvents(events);
  const usage = await rig.runAway(PENDING, {});
  checkOnceEach(name, [...(before?.ran ?? []), ...usage.ran], jobs * payload.count);
  return usage;
}
