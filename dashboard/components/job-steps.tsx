import { useState } from "preact/hooks";
import { api } from "../api.ts";
import { duration, number, plural } from "../format.ts";
import type { List } from "../hooks/use-list.ts";
import { useTask } from "../hooks/use-task.ts";
import { retryFrom, settle } from "../job-actions.ts";
import type { Job, Step } from "../types.ts";
import { Badge, Button, Failure, Time } from "./basics.tsx";
import type { ActionButton } from "./job-actions.tsx";
import { JobLink } from "./job-relatives.tsx";

/** The step that failed the job, or that is in doubt. It may be far down the timeline. */
export function Cause({ job, step }: { job: Job; step: Step }) {
  return (
    <section class="card" aria-label="Cause">
      <h2>{job.state === "unknown" ? "The step in doubt" : "The step that failed it"}</h2>
      <Heading step={step} />
      <Summary job={job} step={step} />
      {step.key && <p class="muted small">Its work was given the key <code>{step.key}</code></p>}
      {step.error && <pre class="bad" tabIndex={0}>{step.error}</pre>}
    </section>
  );
}

export function Timeline({ job, list, button }: { job: Job; list: List<Step>; button: ActionButton }) {
  // A step that changes gets a new seq, so a later page may have it again.
  const steps = [...new Map(list.page?.items.map((step) => [`${step.is_current} ${step.branch} ${step.nth} ${step.name}`, step])).values()];
  if (steps.length === 0) return <Failure error={list.error} />;
  steps.sort((one, other) => one.started_at - other.started_at);
  const endOf = (step: Step) => step.finished_at ?? (isOpen(job, step) ? Math.max(Date.now(), step.started_at) : step.started_at);
  const from = Math.min(...steps.map((step) => step.started_at));
  const span = Math.max(1, ...steps.map((step) => endOf(step) - from));
  // A retry goes back to the first step of a name, or to the start of a race or a map.
  const starts = new Map(steps.filter((step) => step.is_current).toReversed().map((step) => [outermostName(step), step]));
  const mayGoBack = job.state !== "succeeded" && job.waiting_reason !== "running";
  return (
    <section class="card" aria-label="Steps">
      <h2>Steps</h2>
      <ol class="history timeline">
        {steps.map((step) => {
          const [width, name] = [Math.max(0.5, (100 * (endOf(step) - step.started_at)) / span), outermostName(step)];
          return (
            <li key={step.seq} class={step.branch ? "branch" : undefined}>
              <Heading step={step} />
              <svg class={step.status} aria-hidden="true">
                <rect x={`${Math.min(100 - width, (100 * (step.started_at - from)) / span)}%`} width={`${width}%`} height="100%" />
              </svg>
              <Summary job={job} step={step} />
              {step.error && <pre class="bad" tabIndex={0}>{step.error}</pre>}
              <Value jobId={job.id} step={step} />
              <div class="actions">
                {step.status === "unknown" && step.seq !== job.cause_seq && button(settle(step.seq, step.name), job)}
                {mayGoBack && starts.get(name) === step && button(retryFrom(name, job), job)}
              </div>
            </li>
          );
        })}
      </ol>
      <Failure error={list.error} />
      {list.page?.next && <Button busy={list.busy} onClick={list.more}>More steps</Button>}
    </section>
  );
}

const isOpen = (job: Job, step: Step) => job.state === "pending" && step.is_current && ["waiting", "started"].includes(step.status);

/** The names of the races and maps that a step is in, each followed by the key of its branch. */
export function branchOf(step: Step): string[] {
  const parts = step.branch?.match(/"[^"\\]*(?:\\.[^"\\]*)*"/g) ?? [];
  return parts.map((part) => JSON.parse(part));
}

const outermostName = (step: Step) => branchOf(step)[0] ?? step.name;

function Heading({ step }: { step: Step }) {
  return (
    <div class="header">
      <b>
        {branchOf(step).map((part, place) => <span key={place} class="muted">{part} › </span>)}
        {step.name}
        {step.nth > 0 && <span class="muted"> ({step.nth + 1})</span>}
      </b>
      <Badge status={step.status === "reopened" ? "to run again" : step.status} />
    </div>
  );
}

const WAKES = { do: "next attempt due", sleep: "due to wake", event: "timeout", call: "timeout" };
const UNDOS = { stored: "runs if the job ends badly", due: "is about to be enqueued", enqueued: "is no longer kept", lost: "is no longer kept" };

function Summary({ job, step }: { job: Job; step: Step }) {
  const child = step.child_id !== null && <JobLink id={step.child_id} state={step.child_state} />;
  const what = {
    // A race has no attempts, and work that may start again counts its own only as they end.
    do: step.attempts > 0 ? plural(step.attempts, "attempt") : step.value === null ? "Work" : "Race, won by the branch below",
    sleep: "Sleep",
    event: <>Event <code>{step.event_type}</code></>,
    call: child ? <>Child {child}</> : "Child, not in the database",
  };
  return (
    <p class="muted small">
      {what[step.sort]} · began <Time at={step.started_at} />
      {step.finished_at !== null && ` · took ${duration(Math.max(0, step.finished_at - step.started_at))}`}
      {step.wakes_at !== null && isOpen(job, step) && <> · {WAKES[step.sort]} <Time at={step.wakes_at} /></>}
      {step.undo_state === "lost" && " · its branch lost"}
      {step.undo_state && (step.is_current || child) && <> · its undo {step.child_kind && <code>{step.child_kind}</code>} {child || UNDOS[step.undo_state]}</>}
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
