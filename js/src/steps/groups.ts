// `step.race` and `step.map`.
import { Outcome } from "../outcome.ts";
import { Branch, type Group } from "./branch.ts";
import { StepError } from "./error.ts";

/** Runs one branch's function. */
export type Start = (branch: Branch) => unknown;

/** What a race or a map needs from its channel. */
export interface GroupLine {
  readonly group: Group;
  readonly name: string;
  /** For a race: the winner that the engine has stored. */
  readonly winner: Promise<unknown> | undefined;
  enter(branch: Branch, start: Start): unknown;
  send(message: object): void;
}

export async function race({ group, winner: decided, enter, send }: GroupLine, starts: Map<string, Start>) {
  const runners = [...starts].map(([key, start]) => {
    const branch = new Branch(group, key);
    const value = (async () => enter(branch, start))();
    const end = () => send({ branchEnded: [group.id, key] });
    value.then(end, end);
    return { key, branch, value };
  });
  const winner = await decided;
  for (const { key, branch } of runners) if (key !== winner) branch.lose();
  return { winner, value: await runners.find(({ key }) => key === winner)?.value };
}

/** The first error ends the map, and its other branches. */
export async function map({ group, name, enter, send }: GroupLine, starts: [key: string, Start][], concurrency: number) {
  const values = Array.from<unknown>({ length: starts.length });
  const next = starts.entries();
  let hasFailed = false;
  const takeTurns = async () => {
    for (const [place, [key, start]] of next) {
      const branch = new Branch(group, key);
      values[place] = await enter(branch, start);
      if (Outcome.is(values[place])) {
        const cure = "return it from the work of a step, or throw";
        throw new StepError(`step ${JSON.stringify(name)}: its function has returned an outcome, which would be ignored: ${cure}`, { step: name });
      }
      if (branch.members.size === 0) group.branches.delete(branch);
      if (hasFailed) return;
    }
  };
  // Not `Promise.all`, whose branches `OrderCheck` would take for the handler's own.
  await new Promise<void>((resolve, reject) => {
    let left = Math.min(concurrency, starts.length);
    const fail = (error: unknown) => {
      if (hasFailed) return;
      hasFailed = true;
      for (const branch of group.branches) branch.giveUp();
      send({ mapFailed: group.id });
      reject(error);
    };
    if (left === 0) resolve();
    for (let count = left; count > 0; count--) takeTurns().then(() => --left === 0 && resolve(), fail);
  });
  return values;
}
