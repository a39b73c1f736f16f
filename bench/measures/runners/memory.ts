import { watchHeap } from "../../../rig/heap.ts";
import { insertJobs, sleeping } from "../../../rig/jobs.ts";
import { RunnersRig } from "../../d1/runners-rig.ts";
import { figure, type Row } from "../../figures.ts";

const MOST_RUNS_AT_ONCE = `SELECT max((
  SELECT count(*) FROM d1q_runs WHERE started_at <= run.started_at AND ended_at > run.started_at)) FROM d1q_runs AS run`;

/** Small slow jobs call in all the runners, which then all reach for the large ones. */
export function memory(): Promise<Row[]> {
  return RunnersRig.use({ vars: { D1Q_MAX_RUNS: "100" }, measuresMemory: true }, async (rig) => {
    await rig.write(insertJobs(500, sleeping(6000)));
    for (let slice = 0; slice < 20; slice++) await rig.write(insertJobs(10, sleeping(500, 999_980)));
    const heap = await watchHeap(rig);
    await rig.timedTick();
    await rig.finish();
    const jsMb = (await heap.stop()) / 1e6;
    const wasmMb = (await rig.send("wasmBytes")) / 1e6;
    const runners = await rig.db.value(MOST_RUNS_AT_ONCE);
    return [[`${runners} runners at once in one isolate, 1 MB payloads`, `${figure(wasmMb)} MB of wasm and ${figure(jsMb)} MB of JS`]];
  });
}
