import { useState } from "preact/hooks";
import { api } from "../api.ts";
import { useOnChange } from "../hooks/use-on-change.ts";
import { useResource } from "../hooks/use-resource.ts";
import type { CurrentStep, Job, JobEvent, SentEvent, Step } from "../types.ts";
import { Badge, Failure, Notice, Time } from "./basics.tsx";
import { EventForm } from "./event-form.tsx";
import { branchOf } from "./job-steps.tsx";

/** A form for each event that the job waits for. Its own `step` may be beyond the steps that have been loaded. */
export function AwaitedEvents({ job, steps, reload }: { job: Job; steps: Step[]; reload: () => unknown }) {
  // By the tag of the wait.
  const [answers, setAnswers] = useState<Record<string, { type: string; sent?: SentEvent }>>({});
  const waits = job.state !== "pending" ? [] : [job.step, ...steps.filter((step) => step.is_current)];
  const nameOf = (step: CurrentStep | Step) => [...("branch" in step ? branchOf(step) : []), step.name].join(" › ");
  const open = new Map(waits.flatMap((step) => (step?.state === "waiting" && step.event_type ? [[step.tag, { type: step.event_type, name: nameOf(step) }]] : [])));
  const onAnswer = (wait: string, type: string, sent?: SentEvent) => {
    setAnswers((answers) => ({ ...answers, [wait]: { type, sent } }));
    reload();
  };
  return (
    <>
      {Object.entries(answers).map(([wait, answer]) => <Answer key={wait} {...answer} />)}
      {[...open].map(([wait, step]) => !answers[wait] && <EventForm key={wait} jobId={job.id} wait={wait} {...step} onAnswer={(sent) => onAnswer(wait, step.type, sent)} />)}
    </>
  );
}

function Answer({ type, sent }: { type: string; sent?: SentEvent }) {
  if (!sent) return <Notice tone="bad">Nothing was changed: that wait for <code>{type}</code> ended after you loaded this job. Check how it stands now.</Notice>;
  if (!sent.standing) return <Notice tone="good">The event <code>{type}</code> was sent.</Notice>;
  return <Notice tone="warn">Yours was not sent. An earlier event <code>{type}</code> stands, with the payload <code>{sent.standing.payload}</code></Notice>;
}

/** The events that its steps do not show: those that no wait has taken, and those that one has passed over. */
export function OtherEvents({ job }: { job: Job }) {
  const { value, error, reload } = useResource(() => api.events(job.id));
  useOnChange(job, reload);
  if (!value?.events.length) return <Failure error={error} />;
  return (
    <section class="card" aria-label="Events">
      <h2>Events not taken, or passed over</h2>
      <Failure error={error} />
      <ol class="history timeline">{value.events.map((event) => <Event key={event.id} event={event} />)}</ol>
      {value.more && <p class="muted small">More may be waiting.</p>}
    </section>
  );
}

function Event({ event }: { event: JobEvent }) {
  return (
    <li>
      <div class="header">
        <b>{event.type} <span class="muted small">came <Time at={event.created_at} /></span></b>
        <Badge status={event.taken_at === null ? "not taken" : "taken"} />
      </div>
      <pre tabIndex={0}>{event.payload}</pre>
      {Object.entries(event.passed_over ?? {}).map(([wait, reason]) => (
        <p key={wait} class="muted small">Passed over by <code>{wait}</code>: {String(reason).replace("an event was passed over: ", "")}</p>
      ))}
    </li>
  );
}
