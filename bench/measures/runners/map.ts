import { until } from "../../../rig/until.ts";
import { FLEET_APP } from "../../d1/programs.ts";
import { RunnersRig } from "../../d1/runners-rig.ts";
import { figure, type Row } from "../../figures.ts";

const CONCURRENCY = 20;
const AT_WORK = `SELECT sum(last_attempt ->> 1) * 1.0 / (max(finished_at) - min(last_attempt ->> 0)) FROM d1q_jobs WHERE kind = 'part'`;

/** `step.map` over children that take two seconds on average: how many it keeps at work, and what each costs. */
export async function map(): Promise<Row[]> {
  return (await Promise.all([500, 5000].map(measure))).flat();
}

function measure(children: number): Promise<Row[]> {
  return new RunnersRig(FLEET_APP, {}).during(async (rig) => {
    const payload = JSON.stringify({ count: children, concurrency: CONCURRENCY, ms: 2000 });
    await rig.write(`INSERT INTO d1q_jobs (kind, payload) VALUES ('whole', '${payload}')`);
    // The cron trigger, whose reads count too.
    const hasEnded = () => rig.db.value("SELECT state <> 'pending' FROM d1q_jobs WHERE id = 1");
    let tickedAt = 0;
    await until("the map", async () => {
      if (Date.now() - tickedAt >= 60_000) [tickedAt] = [Date.now(), await rig.timedTick()];
      return hasEnded();
    }, { pollMs: 1000, giveUpMs: 1_200_000 });
    await rig.finish();
    const each = async (rows: string) => figure((await rig.db.value<number>(`SELECT sum(report ->> '${rows}') FROM d1q_runs`)) / children);
    const title = `A map over ${children.toLocaleString("en")} children, ${CONCURRENCY} at once`;
    return [
      [`${title}: at work on average`, figure(await rig.db.value(AT_WORK))],
      [`${title}: rows for each`, `${await each("rows_read")} read, ${await each("rows_written")} written`],
      [`${title}: replays`, String(await rig.db.value("SELECT claim_token FROM d1q_jobs WHERE id = 1"))],
    ];
  });
}
