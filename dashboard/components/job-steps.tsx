import { useState } from "preact/hooks";
import { api } from "../api.ts";
import { duration, number, plural } from "../format.ts";
import type { List } from "../hooks/use-list.ts";
import { useTask } from "../hooks/use-task.ts";
import type { Job, Step } from "../types.ts";
import { Badge, Button, Failure, Notice, Time } from "./basics.tsx";
import { EventForm } from "./event-form.tsx";
import { JobLink } from "./job-relatives.tsx";

/** A form for each event that the job waits for. Its own `step` may be beyond the steps that have been loaded. */
export function AwaitedEvents({ job, steps, reload }: { job: Job; steps: Step[]; reload: () => unknown }) {
  // With the job's version then, since a later round can wait under the same seq and name.
  const [sent, setSent] = useState<Record<string, { type: string; version: number }>>({});
  const waits = job.state !== "pending" ? [] : [job.step, ...steps.filter((step) => step.is_current)];
  const types = new Map(waits.flatMap((step) => (step?.state === "waiting" && step.event_type ? [[`${step.seq} ${step.name}`, step.event_type]] : [])));
  const onSent = (wait: string, type: string) => {
    setSent((sent) => ({ ...sent, [wait]: { type, version: job.version } }));
    reload();
  };
  return (
    <>
      {Object.entries(sent).map(([wait, { type }]) => <Notice key={wait} tone="good">The event <code>{type}</code> was sent.</Notice>)}
      {[...types].map(([wait, type]) => sent[wait]?.version !== job.version && <EventForm key={wait} jobId={job.id} type={type} onSent={() => onSent(wait, type)} />)}
    </>
  );
}

export function Timeline({ job, list }: { job: Job; list: List<Step> }) {
  // A step that changes gets a new seq, so a later page may have it again.
  const steps = [...new Map(list.page?.items.map((step) => [`${step.is_current} ${step.branch} ${step.nth} ${step.name}`, step])).values()];
  if (steps.length === 0) return <Failure error={list.error} />;
  steps.sort((one, other) => one.started_at - other.started_at);
  const endOf = (step: Step) => step.finished_at ?? (isOpen(job, step) ? Math.max(Date.now(), step.started_at) : step.started_at);
  const from = Math.min(...steps.map((step) => step.started_at));
  const span = Math.max(1, ...steps.map((step) => endOf(step) - from));
  return (
    <section class="card" aria-label="Steps">
      <h2>Steps</h2>
      <ol class="history timeline">
        {steps.map((step) => {
          const width = Math.max(0.5, (100 * (endOf(step) - step.started_at)) / span);
          return (
            <li key={step.seq}>
              <div class="header">
                <b>{step.branch && <span class="muted">{step.branch} / </span>}{step.name}{step.nth > 0 && <span class="muted"> ({step.nth + 1})</span>}</b>
                <Badge status={step.state} />
              </div>
              <svg class={step.state} aria-hidden="true">
                <rect x={`${Math.min(100 - width, (100 * (step.started_at - from)) / span)}%`} width={`${width}%`} height="100%" />
              </svg>
              <Summary job={job} step={step} />
              {step.error && <pre class="bad" tabIndex={0}>{step.error}</pre>}
              <Value jobId={job.id} step={step} />
            </li>
          );
        })}
      </ol>
      <Failure error={list.error} />
      {list.page?.next && <Button busy={list.busy} onClick={list.more}>More steps</Button>}
    </section>
  );
}

const isOpen = (job: Job, step: Step) => job.state === "pending" && step.is_current && ["waiting", "started"].includes(step.state);

const WAKES = { do: "next attempt due", sleep: "due to wake", event: "timeout", call: "timeout" };

function Summary({ job, step }: { job: Job; step: Step }) {
  const what = {
    // A race has no attempts, and work that may start again counts its own only as they end.
    do: step.attempts > 0 ? plural(step.attempts, "attempt") : step.state === "succeeded" ? "Race" : "Work",
    sleep: "Sleep",
    event: <>Event <code>{step.event_type}</code></>,
    call: step.child_id === null ? "Child, not in the database" : <>Child <JobLink id={step.child_id} /></>,
  };
  return (
    <p class="muted small">
      {what[step.sort]} · began <Time at={step.started_at} />
      {step.finished_at !== null && ` · took ${duration(Math.max(0, step.finished_at - step.started_at))}`}
      {step.wakes_at !== null && isOpen(job, step) && <> · {WAKES[step.sort]} <Time at={step.wakes_at} /></>}
      {step.undo_state && <> · {step.child_id === null ? "has an undo" : <>undo <JobLink id={step.child_id} /></>}</>}
      {!step.is_current && job.state !== "succeeded" && " · from an earlier round, and not replayed"}
    </p>
  );
}

function Value({ jobId, step }: { jobId: number; step: Step }) {
  const [whole, setWhole] = useState<string | null>(null);
  const { busy, error, start } = useTask();
  const text = whole ?? step.value;
  if (text === null) return null;
  const bytes = step.value_bytes ?? 0;
  const showAll = () => start(async () => setWhole((await api.step(jobId, step.seq)).value));
  return (
    <>
      <pre tabIndex={0} role="region" aria-label={`Value of ${step.name}`}>{text}</pre>
      {new Blob([text]).size < bytes && <Button busy={busy} onClick={showAll}>Show all {number(bytes)} bytes</Button>}
      <Failure error={error} />
    </>
  );
}
