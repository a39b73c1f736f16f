import { useState } from "preact/hooks";
import { api } from "../api.ts";
import { Badge, Button, Failure, Header, Refresh, Time } from "../components/basics.tsx";
import { type Column, Table } from "../components/table.tsx";
import { dateTime, distance, plural } from "../format.ts";
import { type List, useList } from "../hooks/use-list.ts";
import { useRowChange } from "../hooks/use-row-change.ts";
import { href } from "../route.ts";
import type { Firing, Schedule } from "../types.ts";

/** Ticks are a minute apart, so a slot is not late until more than that has passed. */
const OVERDUE_MS = 120_000;

export function SchedulesPage() {
  const list = useList(async (cursor) => {
    const { schedules, next_cursor } = await api.schedules(cursor);
    return { items: schedules, next: next_cursor };
  });
  const columns: Column<Schedule>[] = [
    ["Schedule", name, "wide"],
    ["Cron", ({ cron, timezone }) => <><code class="clipped" title={cron ?? ""}>{cron}</code><span class="clipped muted small">{timezone}</span></>],
    ["Next", next],
    ["Last job", lastJob],
    ["Actions", (schedule) => <Actions schedule={schedule} list={list} />, "buttons"],
  ];
  const empty = <>No schedules. Add a row to <code>d1q_schedules</code>, or declare one in code.</>;
  return (
    <>
      <Header title="Schedules"><Refresh of={list} /></Header>
      <Table list={list} columns={columns} keyOf={(schedule) => schedule.name} empty={empty} />
    </>
  );
}

function name({ name, kind, queue, declared, skip_if_pending, paused, error }: Schedule) {
  return (
    <>
      <span class="name">{name}</span>
      {declared && <span class="badge plain listed">in code</span>}
      {skip_if_pending && <span class="badge plain listed">skips if pending</span>}
      {kind && <div class="muted small"><a href={href("jobs", { kind, queue })}>{kind}</a> in {queue}</div>}
      {error && (paused ? <div class="muted small">To mend before it is resumed: {error}</div> : <div class="problem">{error}</div>)}
    </>
  );
}

function next({ paused, error, next_at, timezone }: Schedule) {
  if (paused) return <Badge status="paused" />;
  if (error) return <span class="muted">not until it is mended</span>;
  if (next_at === null) return <span class="muted">set by the next tick</span>;
  const isOverdue = next_at < Date.now() - OVERDUE_MS;
  return (
    <>
      <time dateTime={new Date(next_at).toISOString()} title={dateTime(next_at)}>{dateTime(next_at, timezone?.trim())}</time>
      <div class={isOverdue ? "problem" : "muted small"}>{isOverdue && "overdue: "}{distance(next_at)}</div>
    </>
  );
}

function lastJob({ last_job: job }: Schedule) {
  // Its jobs may have been pruned, so this does not say that it never ran.
  if (!job) return <span class="muted">none kept</span>;
  return (
    <>
      <a href={href(`jobs/${job.id}`)}>#{job.id}</a> <Badge status={job.state} />
      <div class="muted small">
        {job.state === "pending" && job.attempts > 0 ? `after ${plural(job.attempts, "attempt")}` : <Time at={job.finished_at ?? job.slot} />}
      </div>
      {job.error && job.state !== "succeeded" && <div class="clipped problem" title={job.error}>{job.error}</div>}
    </>
  );
}

function outcomeOf({ job_id, schedule: { last_job, skip_if_pending } }: Firing): string {
  if (job_id !== null) return `Job ${job_id} was made.`;
  if (!last_job) return "No job was made.";
  return `No job was made: job ${last_job.id} ${skip_if_pending && last_job.state === "pending" ? "was still pending" : "had just been made"}.`;
}

function Actions({ schedule, list }: { schedule: Schedule; list: List<Schedule> }) {
  const [outcome, setOutcome] = useState<string>();
  const show = (fresh: Schedule) => list.edit((items) => items.map((each) => (each.name === fresh.name ? fresh : each)));
  const { busy, error, change } = useRowChange("schedule", () => api.schedule(schedule.name).then(show), list.loads);
  const act = (send: () => Promise<Schedule>) => () => {
    setOutcome(undefined);
    return change(() => send().then(show));
  };
  const toggle = act(() => api.pauseSchedule(schedule, !schedule.paused));
  const run = act(async () => {
    const firing = await api.runSchedule(schedule);
    setOutcome(outcomeOf(firing));
    return firing.schedule;
  });
  return (
    <>
      <div class="actions">
        <Button busy={busy} onClick={run}>Run now</Button>
        <Button class="toggle" busy={busy} onClick={toggle}>{schedule.paused ? "Resume" : "Pause"}</Button>
      </div>
      <div class="outcome muted small" role="status">{outcome}</div>
      <Failure error={error} />
    </>
  );
}
