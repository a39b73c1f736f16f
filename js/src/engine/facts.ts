// Reads what js/engine/src/facts.rs says of an attempt.
import type { JobFacts, JobFailure } from "../context.ts";
import type { BatchFacts, Facts } from "../work.ts";

type Extras = Pick<JobFacts, "afterGroup" | "slot" | "checkpoint" | "undoes"> & Partial<Pick<JobFacts, "meta"> & JobFailure>;
type SentJob = [id: number, queue: string, key: string, token: number, attempt: number, most: number, extras: Extras];
type Sent = [kind: string, database: string, timeLeft: number, jobs: [SentJob, ...SentJob[]]];

export function readFacts(json: string): Facts {
  const [kind, database, timeLeft, [job]]: Sent = JSON.parse(json);
  const [id, queue, key, claimToken, attempt, maxAttempts, extras] = job;
  // One literal is much quicker than adding to what `readJob` gives.
  return { kind, database, timeLeft, id, queue, key, claimToken, attempt, maxAttempts, meta: {}, ...extras };
}

export function readBatchFacts(json: string): BatchFacts {
  const [kind, database, timeLeft, jobs]: Sent = JSON.parse(json);
  return { kind, database, timeLeft, jobs: jobs.map(readJob) };
}

function readJob([id, queue, key, claimToken, attempt, maxAttempts, extras]: SentJob): JobFacts {
  return { id, queue, key, claimToken, attempt, maxAttempts, meta: {}, ...extras };
}
