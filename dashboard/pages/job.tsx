import { api } from "../api.ts";
import { Badge, Facts, Failure, Header, Loading, Notice, Refresh, Resting, Time } from "../components/basics.tsx";
import { useJobActions } from "../components/job-actions.tsx";
import { attempts } from "../components/job-columns.tsx";
import { JsonText } from "../components/json-text.tsx";
import { exactDuration, words } from "../format.ts";
import { usePolling } from "../hooks/use-polling.ts";
import { useResource } from "../hooks/use-resource.ts";
import { href } from "../route.ts";
import type { Job } from "../types.ts";

export function JobPage({ id }: { id: string }) {
  const resource = useResource(() => api.job(id));
  const { value: job, error, reload } = resource;
  const resting = usePolling(reload, job?.state === "pending");
  const { buttons, feedback } = useJobActions(reload);
  return (
    <>
      <Header title={`Job ${id}`}>
        {job && buttons(job)}
        <Refresh of={resource} />
      </Header>
      {resting && <Resting />}
      {feedback}
      <Failure error={error} />
      {job ? <Details job={job} /> : !error && <Loading />}
    </>
  );
}

function Details({ job }: { job: Job }) {
  return (
    <>
      {job.waiting_reason && (
        <Notice tone="info">
          <b>{words(job.waiting_reason)}.</b> {job.waiting_detail}{" "}
          {typeof job.blocked_by === "number" && <a href={href(`jobs/${job.blocked_by}`)}>Open job {job.blocked_by}</a>}
        </Notice>
      )}
      {job.state === "unknown" && (
        <Notice tone="warn"><b>It may have taken effect.</b> Check with the system that it calls, then mark what happened.</Notice>
      )}
      <div class="columns sidebar">
        <section class="card" aria-label="Details">
          <Columns job={job} />
        </section>
        <div class="stack">
          {job.error && (
            <section class="card">
              <h2>Last error</h2>
              <pre class="bad" tabIndex={0} role="region" aria-label="Last error">{job.error}</pre>
            </section>
          )}
          <JsonText title="Payload" text={job.payload} />
          <JsonText title="Result" text={job.result} />
          <JsonText title="Checkpoint" text={job.checkpoint} />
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

function Columns({ job }: { job: Job }) {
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
        ["Due", <Time at={job.due_at} full />],
        ["Finished", job.state === "pending" ? null : <Time at={job.finished_at} full />],
        ["Idempotency key", key(job.idempotency_key)],
        ["Debounce key", key(job.debounce_key)],
        ["Serial key", key(job.serial_key)],
        ["Group", key(job.group_key)],
        ["After group", key(job.after_group)],
        ["Version", job.version],
      ]}
    />
  );
}

function Attempt({ entry }: { entry: unknown }) {
  const { attempt, at, error }: Record<string, unknown> = Object(entry);
  return (
    <li>
      <b>Attempt {typeof attempt === "number" && attempt}</b> <span class="muted"><Time at={at} /></span>
      <div><code>{typeof error === "string" ? error : JSON.stringify(entry)}</code></div>
    </li>
  );
}
