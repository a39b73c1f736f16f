import { useRef } from "preact/hooks";
import { api } from "../api.ts";
import { Badge, Empty, Facts, Failure, Header, Loading, Notice, Refresh, Resting, Time } from "../components/basics.tsx";
import { type ActionButton, type Draft, isGone, useJobActions } from "../components/job-actions.tsx";
import { attempts } from "../components/job-columns.tsx";
import { AwaitedEvents, OtherEvents } from "../components/job-events.tsx";
import { JobPayload } from "../components/job-payload.tsx";
import { JobLink, JobRelatives } from "../components/job-relatives.tsx";
import { Cause, Timeline } from "../components/job-steps.tsx";
import { JsonText } from "../components/json-text.tsx";
import { duration, exactDuration, number, words } from "../format.ts";
import { useList } from "../hooks/use-list.ts";
import { useOnChange } from "../hooks/use-on-change.ts";
import { usePolling } from "../hooks/use-polling.ts";
import { useResource } from "../hooks/use-resource.ts";
import { actionsFor } from "../job-actions.ts";
import { href } from "../route.ts";
import type { Job, Step } from "../types.ts";

/** A job with the step that has ended it, if one has. */
type Shown = Job & { cause: Step | null };

async function load(id: string): Promise<Shown> {
  const job = await api.job(id);
  if (job.cause_seq === null) return { ...job, cause: null };
  // The step is gone only if the job has changed meanwhile.
  return api.step(job.id, job.cause_seq).then((cause) => ({ ...job, cause }), (error: Error) => (isGone(error) ? load(id) : Promise.reject(error)));
}

export function JobPage({ id }: { id: string }) {
  const resource = useResource(() => load(id));
  const { error, reload } = resource;
  // It outlasts the error, which each reload clears for a moment.
  const gone = useRef<Job>(undefined);
  if (isGone(error)) gone.current = resource.value;
  const job = resource.value === gone.current ? undefined : resource.value;
  const resting = usePolling(reload, job?.state === "pending");
  const unsaved: Draft = useRef(undefined);
  // A step's button may be far below the notice of what it did.
  const { button, feedback } = useJobActions(() => reload().then(() => scrollTo(0, 0)), unsaved);
  return (
    <>
      <Header title={`Job ${id}`}>
        {job && actionsFor(job, job.cause).map((action) => button(action, job))}
        <Refresh of={resource} />
      </Header>
      {resting && <Resting />}
      {feedback}
      {isGone(error) ? <Empty>No job has this id. It may have been pruned or deleted.</Empty> : <Failure error={error} />}
      {job ? <Details job={job} reload={reload} button={button} unsaved={unsaved} /> : !error && <Loading />}
    </>
  );
}

function Details({ job, reload, button, unsaved }: { job: Shown; reload: () => Promise<unknown>; button: ActionButton; unsaved: Draft }) {
  const steps = useList((cursor) => api.steps(job.id, cursor));
  // Steps are read again only if they may have changed, which spares the reads and keeps the reader's place.
  const mayMove = job.waiting_reason === "running" || steps.page?.items.some((step) => step.child_state === "pending" || step.undo_state === "due");
  const standing = `${job.version} ${job.state} ${job.step?.tag}`;
  const lastStanding = useRef(standing);
  useOnChange(job, () => {
    if (mayMove || standing !== lastStanding.current) void steps.reload();
    lastStanding.current = standing;
  });
  return (
    <>
      {job.waiting_reason && (
        <Notice tone="info">
          <b>{words(job.waiting_reason)}.</b> {job.waiting_detail}{" "}
          {typeof job.blocked_by === "number" && <a href={href(`jobs/${job.blocked_by}`)}>Open job {job.blocked_by}</a>}
          {job.limited_by !== undefined && <a href={href("queues", { search: job.limited_by })}>Open {job.limited_by}</a>}
        </Notice>
      )}
      {job.mended_child_id !== null && (
        <Notice tone="info">
          Its child <JobLink id={job.mended_child_id} /> has succeeded since. Retry this job, and it goes on with that result.
        </Notice>
      )}
      {job.undoes?.job && <Notice tone="info">It undoes the step <code>{job.undoes.step}</code> of job <JobLink id={job.undoes.job.id} />.</Notice>}
      {job.may_have_taken_effect && (
        <Notice tone="warn">
          <b>It may have taken effect.</b> Check with the system that it calls{job.state === "unknown" ? ", then mark what happened" : " before you retry it"}.
        </Notice>
      )}
      {job.cause && <Cause job={job} step={job.cause} />}
      <div class="columns sidebar">
        <div class="stack">
          <section class="card" aria-label="Details">
            <Columns job={job} hasSteps={Boolean(steps.page?.items.length)} />
          </section>
          <JobRelatives job={job} steps={steps.page} />
        </div>
        <div class="stack">
          <AwaitedEvents job={job} steps={steps.page?.items ?? []} reload={reload} />
          {job.error && (
            <section class="card">
              <h2>Last error</h2>
              <pre class="bad" tabIndex={0} role="region" aria-label="Last error">{job.error}</pre>
            </section>
          )}
          <JobPayload job={job} reload={reload} unsaved={unsaved} />
          <JsonText title="Result" text={job.result} />
          <JsonText title="Last progress reported" text={job.progress} />
          <Timeline job={job} list={steps} button={button} />
          {Boolean(steps.page?.items.length) && <OtherEvents job={job} />}
          <JsonText title="Checkpoint" text={job.checkpoint} />
          <JsonText title="Meta" text={job.meta} />
          {job.history.length > 0 && (
            <section class="card">
              <h2>Attempts that did not succeed</h2>
              <ol class="history">{job.history.toReversed().map((entry, i) => <Attempt key={i} entry={entry} />)}</ol>
            </section>
          )}
        </div>
      </div>
    </>
  );
}

function Columns({ job, hasSteps }: { job: Job; hasSteps: boolean }) {
  const time = (at: number | null) => (at === null ? null : <Time at={at} full />);
  const isExempt = hasSteps || job.checkpoint !== null;
  // A replay that ends in a wait is not timed, so what is stored would be of an earlier one.
  const isTimed = job.took_ms !== null && !(hasSteps && ["pending", "cancelled"].includes(job.state));
  const key = (value: string | null) => value && <code>{value}</code>;
  return (
    <Facts
      facts={[
        ["State", <Badge status={job.state} />],
        ["Kind", <a href={href("jobs", { kind: job.kind })}>{job.kind}</a>],
        ["Queue", <a href={href("jobs", { queue: job.queue })}>{job.queue}</a>],
        ["Attempts", attempts(job)],
        ["Priority", job.priority],
        ["Timeout", job.timeout_ms && exactDuration(job.timeout_ms)],
        ["Created", <Time at={job.created_at} full />],
        ["Due", time(job.due_at) ?? (job.state === "pending" ? "when an event or a child wakes it" : null)],
        ["Expiry", job.expires_at === null ? null : <>{time(job.expires_at)}{isExempt && <div class="muted small">does not apply once a job has made progress</div>}</>],
        ["Claimed", job.state === "pending" ? time(job.claimed_at) : null],
        [hasSteps ? "Last replay" : "Last start", isTimed ? time(job.started_at) : null],
        ["It took", isTimed ? took(job.took_ms ?? 0) : null],
        ["Finished", job.state === "pending" ? null : <Time at={job.finished_at} full />],
        ["Idempotency key", key(job.idempotency_key)],
        ["Debounce key", key(job.debounce_key)],
        ["Unique key", key(job.unique_key)],
        ["Version", job.version],
      ]}
    />
  );
}

const took = (ms: number) => (ms < 1000 ? duration(ms) : `${number(ms / 1000)} s`);

function Attempt({ entry }: { entry: unknown }) {
  const { attempt, at, error }: Record<string, unknown> = Object(entry);
  return (
    <li>
      <b>Attempt {typeof attempt === "number" && attempt}</b> <span class="muted"><Time at={at} /></span>
      <div><code>{typeof error === "string" ? error : JSON.stringify(entry)}</code></div>
    </li>
  );
}
