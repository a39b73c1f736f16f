import type { ComponentChildren } from "preact";
import { duration, number, plural } from "../format.ts";
import { href } from "../route.ts";
import type { Overview } from "../types.ts";
import { Notice, type Tone } from "./basics.tsx";

/** Cron fires once a minute, and can be late. `/health` is more patient, since it wakes people. */
const SILENCE_MS = 180_000;
/** One or two deaths are the platform's ordinary restarts. */
const DEATHS = 3;
const BAD_SCHEDULES_CAP = 100;

type Finding = [tone: Tone, title: string, detail: ComponentChildren];

const runs = <a href={href("runs")}>See runs</a>;
const schedules = <a href={href("schedules")}>See schedules</a>;

/** Names everything that keeps jobs from running, and says "Healthy" only if there is nothing and `overview` is current. */
export function Banner({ overview, isCurrent }: { overview: Overview; isCurrent: boolean }) {
  const found = [...aboutRuns(overview), ...aboutJobs(overview), ...aboutSchedules(overview)];
  if (found.length === 0 && isCurrent) found.push(["good", "Healthy", "Ticks are arriving, and no due job has waited too long."]);
  return <>{found.map(([tone, title, detail]) => <Notice key={title} tone={tone}><b>{title}.</b> {detail}</Notice>)}</>;
}

function* aboutRuns(overview: Overview): Generator<Finding> {
  const { now, health, paused, last_tick_at, causes } = overview;
  if (paused) {
    yield ["warn", "Paused", "D1Q_PAUSED is set, so no job starts."];
  } else if (causes.configuration) {
    yield ["bad", "No tick can start", causes.configuration];
  } else if (causes.run_error) {
    yield ["bad", health === "failing" ? "Runs keep failing" : "The last run failed", <><code>{causes.run_error}</code> {runs}</>];
  }
  if (paused || causes.configuration || health === "failing") return;
  if (last_tick_at === null) {
    yield ["warn", "No tick yet", "Check that the Worker has a cron trigger. Cron does not fire locally."];
  } else if (now - last_tick_at > SILENCE_MS) {
    yield ["bad", `No tick for ${duration(now - last_tick_at)}`, <>Cron has stopped, or its ticks cannot write to D1. Check the cron trigger and the Worker's logs. {runs}</>];
  }
  yield* aboutDeaths(overview);
  if (causes.runner_error) yield ["bad", "Runners are failing", <><code>{causes.runner_error}</code> {runs}</>];
}

function* aboutDeaths({ health, kinds, causes: { recent_deaths } }: Overview): Generator<Finding> {
  const alone = kinds.filter((counts) => counts.lone_crashes > 0);
  if (health !== "dying" && recent_deaths < (alone.length > 0 ? 1 : DEATHS)) return;
  const named = (alone.length > 0 ? alone : kinds.filter((counts) => counts.crashes > 0)).map(({ kind, lone_crashes }) => (
    <span key={kind}>
      {lone_crashes > 0 ? `In the last hour, ${plural(lone_crashes, "run")} died with only a job of ` : "A run died during a job of "}
      <a href={href("jobs", { kind })}>{kind}</a>{lone_crashes > 0 ? " at work. " : ". "}
    </span>
  ));
  const title = health === "dying" ? "Runs keep dying" : `${plural(recent_deaths, "run")} died in the last 15 minutes`;
  yield [health === "dying" ? "bad" : "warn", title, <>{named}The Worker's logs say whether CPU, memory or D1 stopped them. {runs}</>];
}

function* aboutJobs({ writes, counts, oldest_due_ms, unhandled_kinds, causes }: Overview): Generator<Finding> {
  const { paused_queues, lagging_job } = causes;
  if (writes.allowance !== null && writes.today >= writes.allowance) {
    const ready = <a href={href("jobs", { state: "ready" })}>See the jobs that wait</a>;
    yield ["bad", "The day's writes are spent", <>No job starts until midnight UTC, unless you raise D1Q_DAILY_WRITES from {number(writes.allowance)}. {ready}</>];
  }
  if (lagging_job !== null) {
    yield ["bad", "Falling behind", <>At the last tick, <a href={href(`jobs/${lagging_job}`)}>job {lagging_job}</a> had waited too long. Its page says why.</>];
  }
  if (paused_queues.length > 0) {
    const isStill = counts.ready.count > 0 && counts.running.count === 0 && oldest_due_ms === null;
    const names = paused_queues.slice(0, 5).join(", ") + (paused_queues.length > 5 ? " and others" : "");
    const title = isStill ? "Jobs are held by a pause" : paused_queues.length > 1 ? "Queues are paused" : "A queue is paused";
    yield [isStill ? "bad" : "warn", title, <>No job starts in {names}. <a href={href("queues")}>See queues</a></>];
  }
  if (unhandled_kinds.length > 0) {
    const links = unhandled_kinds.map((kind) => <a key={kind} class="listed" href={href("jobs", { state: "pending", kind })}>{kind}</a>);
    yield ["warn", "Jobs are waiting for a handler", links];
  }
}

function* aboutSchedules({ causes: { bad_schedules, overdue_schedule } }: Overview): Generator<Finding> {
  if (bad_schedules > 0) {
    const bound = bad_schedules >= BAD_SCHEDULES_CAP ? "At least " : "";
    yield ["warn", `${bound}${plural(bad_schedules, "schedule")} cannot fire`, <>The list says what is wrong. {schedules}</>];
  }
  if (overdue_schedule !== null) yield ["bad", "A schedule is overdue", <>{overdue_schedule} has waited too long for a tick to reach it. {schedules}</>];
}
