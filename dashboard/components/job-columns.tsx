import { number, words } from "../format.ts";
import { href } from "../route.ts";
import type { JobSummary } from "../types.ts";
import { Badge, Time } from "./basics.tsx";
import type { Column } from "./table.tsx";

/** A retry by hand gives an attempt beyond the limit. */
export const attempts = ({ attempts: made, max_attempts: limit }: JobSummary) =>
  made > limit ? `${number(made)} (limit ${number(limit)})` : `${number(made)} of ${number(limit)}`;

function when(job: JobSummary) {
  if (job.state !== "pending") return <Time at={job.finished_at} />;
  return job.due_at === null ? "when woken" : <>due <Time at={job.due_at} /></>;
}

function reason({ waiting_reason = "", limited_by }: JobSummary) {
  return limited_by === undefined ? words(waiting_reason) : <a href={href("queues", { search: limited_by })}>{words(waiting_reason)}</a>;
}

/** What tells a job from others of its kind. */
function Keys({ job }: { job: JobSummary }) {
  const { idempotency_key, debounce_key, serial_key, group_key } = job;
  const keys = [
    ["key", idempotency_key],
    ["debounce", debounce_key],
    ["line", serial_key, { serial_key }],
    ["group", group_key, { group_key }],
  ] as const;
  return (
    <div class="keys">
      {keys.map(([label, key, filter]) => key && (
        <span key={label} title={key}>
          <span class="muted">{label}</span> {filter ? <a href={href("jobs", filter)}>{key}</a> : key}
        </span>
      ))}
    </div>
  );
}

export const JOB_COLUMNS: Column<JobSummary>[] = [
  [
    "Job",
    (job) => (
      <>
        <a class="name" href={href(`jobs/${job.id}`)}><span class="muted">#{job.id}</span> {job.kind}</a>
        <Keys job={job} />
        {job.payload_start !== "{}" && <code class="excerpt payload-start" title={job.payload_start}>{job.payload_start}</code>}
        {job.error && job.state !== "succeeded" && <div class="excerpt">{job.error}</div>}
      </>
    ),
    "wide",
  ],
  [
    "State",
    (job) => (
      <>
        <Badge status={job.state} />
        {job.waiting_reason && <span class="muted small listed" title={job.waiting_detail}>{reason(job)}</span>}
      </>
    ),
  ],
  ["Queue", (job) => <span class="clipped" title={job.queue}>{job.queue}</span>],
  ["Attempts", attempts, "number"],
  ["When", when, "number"],
];
