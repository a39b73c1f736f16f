// `step.race` and `step.map`.
import { Branch, type Group } from "./branch.ts";

/** Runs one branch's function. */
export type Start = (branch: Branch) => unknown;

/** `decide` tells the engine that a branch has ended, and `decided` gives the winner that it has stored. */
export async function race(group: Group, starts: Map<string, Start>, decide: (key: string) => void, decided: Promise<unknown>) {
  const runners = [...starts].map(([key, start]) => {
    const branch = new Branch(group, key);
    const value = (async () => start(branch))();
    const end = () => decide(key);
    value.then(end, end);
    return { key, branch, value };
  });
  const winner = await decided;
  for (const { key, branch } of runners) if (key !== winner) branch.lose();
  return { winner, value: await runners.find(({ key }) => key === winner)?.value };
}

/** The first error ends the map, and its other branches. */
export async function map(group: Group, starts: [key: string, Start][], concurrency: number) {
  const values = Array.from<unknown>({ length: starts.length });
  const next = starts.entries();
  let hasFailed = false;
  const takeTurns = async () => {
    for (const [place, [key, start]] of next) {
      const branch = new Branch(group, key);
      values[place] = await start(branch);
      if (branch.members.size === 0) group.branches.delete(branch);
      if (hasFailed) return;
    }
  };
  // Not `Promise.all`, whose branches `OrderCheck` would take for the handler's own.
  await new Promise<void>((resolve, reject) => {
    let left = Math.min(concurrency, starts.length);
    const fail = (error: unknown) => {
      if (!hasFailed) for (const branch of group.branches) branch.giveUp();
      hasFailed = true;
      reject(error);
    };
    if (left === 0) resolve();
    for (let count = left; count > 0; count--) takeTurns().then(() => --left === 0 && resolve(), fail);
  });
  return values;
}
