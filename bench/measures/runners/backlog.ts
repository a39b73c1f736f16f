import { insertJobs } from "../../../rig/jobs.ts";
import type { RigOptions } from "../../../rig/rig.ts";
import { columnsOf } from "../../d1/jobs.ts";
import { RunnersRig } from "../../d1/runners-rig.ts";
import { figure, type Row } from "../../figures.ts";
import { receiving } from "../../webhooks.ts";

/** Webhooks a second, with no runners. */
export async function cronRate(): Promise<number> {
  return (await webhooks(50, { runners: undefined })).rate;
}

export async function webhookBacklog(cron: number): Promise<Row[]> {
  const { rate, rows, mostOpen } = await webhooks(5000, { vars: { D1Q_MAX_RUNS: "100" } });
  const rates = `${figure(rate)} a second with ${mostOpen} at once, against ${figure(cron)}`;
  return [
    ["5,000 webhooks of 2 s, against cron alone", `${figure(rate / cron)} times: ${rates}`],
    ["Rows written for each of those webhooks, enqueue included", figure(rows)],
  ];
}

/** One tick, timed until the last result is written. */
function webhooks(jobs: number, options: RigOptions) {
  return receiving(jobs, () => 2000, (receiver) =>
    RunnersRig.use(options, async (rig) => {
      const enqueue = await rig.write(insertJobs(jobs, columnsOf("webhook", receiver.url())));
      const started = Date.now();
      const tick = await rig.timedTick();
      const seconds = ((await rig.finish()) - started) / 1000;
      const rows = enqueue.written + tick.written + (await rig.send("rowsOfRunners")).written;
      return { rate: jobs / seconds, rows: rows / jobs, mostOpen: receiver.mostOpen };
    }),
  );
}
