import { readdirSync, readFileSync } from "node:fs";

/** The kernel's clock tick, in which /proc gives times. */
const MS_A_TICK = 10;

/** The CPU time so far of this process and all below it, which are workerd and Postgres. It is NaN off Linux. */
export function cpuMs(): number {
  if (process.platform !== "linux") return NaN;
  const processes = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? readProcess(Number(name)) : []));
  const below = (root: number): number =>
    processes.reduce((sum, { id, parent, ticks }) => sum + (id === root ? ticks : parent === root ? below(id) : 0), 0);
  return below(process.pid) * MS_A_TICK;
}

function readProcess(id: number) {
  try {
    const stat = readFileSync(`/proc/${id}/stat`, "utf8");
    // These follow its name, which may hold anything. The times are its own and those of children that have ended.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ").map(Number);
    return [{ id, parent: fields[1], ticks: fields.slice(11, 15).reduce((sum, ticks) => sum + ticks) }];
  } catch {
    // It ended after it was listed.
    return [];
  }
}
