// The parameters of `enqueue.sql`. Receipts of `once` hold a digest of them, so they are the crate's, byte for byte.
import { BOTH_KEYS, CHUNK_BYTES, EARLIEST_MS, enqueue, META_BYTES, UNCOMPARED_BYTES } from "../generated/store.ts";
import { bytesOf, encode } from "../input/encode.ts";
import type { CheckedJob } from "../new-job.ts";
import type { Query } from "../sql.ts";
import type { Producer } from "./producer.ts";

const UNCOMPARED_FIELD = ',"uncompared":'.length;

export function enqueueOne(producer: Producer, job: CheckedJob): Query {
  const meta = storedMeta(producer.currentMeta());
  return alone(rowOf(producer, job, meta), meta);
}

/** One statement for each megabyte, in the jobs' order. */
export function enqueueAll(producer: Producer, jobs: CheckedJob[]): Query[] {
  const meta = storedMeta(producer.currentMeta());
  const queries: Query[] = [];
  let chunk = { rows: [] as string[], compared: 0, uncompared: 0 };
  const endChunk = () => {
    if (chunk.rows.length > 0) queries.push(enqueue({ jobs: `[${chunk.rows.join()}]`, payload: null, meta }));
    chunk = { rows: [], compared: 0, uncompared: 0 };
  };
  for (const job of jobs) {
    const row = rowOf(producer, job, meta);
    const json = encode(row);
    const uncompared = row.uncompared ? bytesOf(encode(row.uncompared)) + UNCOMPARED_FIELD : 0;
    const compared = bytesOf(json) - uncompared;
    if (chunk.compared + compared > CHUNK_BYTES || chunk.uncompared + uncompared > UNCOMPARED_BYTES) endChunk();
    if (compared > CHUNK_BYTES || uncompared > UNCOMPARED_BYTES) {
      queries.push(alone(row, meta));
    } else {
      chunk.rows.push(json);
      chunk.compared += compared;
      chunk.uncompared += uncompared;
    }
  }
  endChunk();
  return queries;
}

/** Apart from the rest, a payload is not escaped a second time, so the largest one fits. */
function alone(row: ReturnType<typeof rowOf>, meta: string | null): Query {
  return enqueue({ jobs: encode([{ ...row, payload: "" }]), payload: row.payload, meta });
}

/** After the first two, its fields are in alphabetical order. */
function rowOf(producer: Producer, job: CheckedJob, inherited: string | null) {
  if (job.debounceKey !== undefined && job.idempotencyKey !== undefined) throw new TypeError(`d1q: ${BOTH_KEYS}`);
  return {
    kind: job.kind,
    payload: job.payload,
    after_group: job.afterGroup,
    debounce_key: job.debounceKey,
    delay_ms: job.delay,
    despite_failures: job.despiteFailures ? 1 : undefined,
    expires_at: storedMoment(job.expiresAt),
    expires_in_ms: job.expiresIn,
    group_key: job.groupKey,
    idempotency_key: job.idempotencyKey,
    max_attempts: job.maxAttempts,
    priority: job.priority,
    queue: job.queue,
    run_at: storedMoment(job.runAt),
    serial_key: job.serialKey,
    timeout_ms: job.timeout,
    unique_key: job.uniqueKey,
    uncompared: uncomparedOf(producer, job, inherited),
  };
}

/** What `once` does not compare: the kind's defaults and the job's own meta, if there are any. */
function uncomparedOf({ defaultsOf }: Producer, job: CheckedJob, inherited: string | null): object | undefined {
  const { expiresIn, maxAttempts, maxWait, priority, queue } = defaultsOf(job.kind) ?? {};
  const own = storedMeta(job.meta);
  const meta = own && inherited ? storedMeta(JSON.stringify({ ...JSON.parse(inherited), ...JSON.parse(own) })) : own;
  const fields = { expires_in_ms: expiresIn, max_attempts: maxAttempts, max_wait_ms: maxWait, meta: meta ?? undefined, priority, queue };
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}

function storedMeta(json = "{}"): string | null {
  if (json.startsWith("{") && bytesOf(json) <= META_BYTES) return json === "{}" ? null : json;
  throw new TypeError(`d1q: meta must be a JSON object of at most ${META_BYTES} bytes`);
}

function storedMoment(ms: number | undefined): number | undefined {
  return ms === undefined ? undefined : Math.max(ms, EARLIEST_MS);
}
