import { announce } from "../../scripts/bootstrap/shell.js";
import { printTable, type Row } from "../figures.ts";
import type { RunnerPart } from "../options.ts";
import { cronRate, webhookBacklog } from "./runners/backlog.ts";
import { deploy } from "./runners/deploy.ts";
import { documents } from "./runners/documents.ts";
import { lateness } from "./runners/lateness.ts";
import { map } from "./runners/map.ts";
import { memory } from "./runners/memory.ts";
import { trickle } from "./runners/trickle.ts";
import { besideHungJobs, besideLongJobs, besideMegabytes, besideSteps, idleWake } from "./runners/wakes.ts";

/** These mostly wait, so they can share the machine with each other and with the rate of cron alone. */
const WAITING: RunnerPart[] = ["documents", "lateness", "trickle", "map"];

export async function reportRunners(chosen: readonly RunnerPart[]): Promise<void> {
  let cron = NaN;
  const parts: Record<RunnerPart, () => Promise<Row[]>> = {
    "webhook-backlog": () => webhookBacklog(cron),
    documents,
    lateness,
    memory,
    "idle-wake": idleWake,
    "beside-steps": besideSteps,
    "beside-megabytes": besideMegabytes,
    "beside-long-jobs": besideLongJobs,
    "beside-hung-jobs": besideHungJobs,
    deploy,
    trickle,
    map,
  };
  const rows = new Map<RunnerPart, Row[]>();
  const measure = async (part: RunnerPart) => {
    announce(`measuring runners: ${part}`);
    rows.set(part, await parts[part]());
  };

  const waiting = chosen.filter((part) => WAITING.includes(part)).map(measure);
  if (chosen.includes("webhook-backlog")) [cron] = await Promise.all([cronRate(), ...waiting]);
  else await Promise.all(waiting);
  for (const part of chosen) if (!WAITING.includes(part)) await measure(part);
  printTable(["Runners", "Measured"], chosen.flatMap((part) => rows.get(part) ?? []));
}
