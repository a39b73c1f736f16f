// Adding a job at once.
import type { Added } from "../generated/model.ts";
import { findAdded, MIGRATION_NAMES, PAYLOAD_BYTES, requireVersion } from "../generated/store.ts";
import { bytesOf } from "../input/encode.ts";
import type { CheckedJob } from "../new-job.ts";
import { sendUntilAnswered } from "./calls.ts";
import { database } from "./databases.ts";
import { enqueueOne } from "./enqueue.ts";
import type { Producer } from "./producer.ts";

interface Holder {
  id: number;
  key: string;
  age_ms: number;
}

/** The job's key makes its INSERT safe to send again. */
export async function add(producer: Producer, env: unknown, job: CheckedJob): Promise<Added> {
  if (job.debounceKey !== undefined) {
    throw new TypeError("d1q: a client cannot add a job with a debounceKey, since a repeat would replace a newer job: run enqueue");
  }
  if (bytesOf(job.payload) > PAYLOAD_BYTES) throw new TypeError(`d1q: add.payload is over ${PAYLOAD_BYTES} bytes`);
  const key = job.idempotencyKey?.toWellFormed() ?? crypto.randomUUID().replaceAll("-", "");
  const find = findAdded({ key, unique_key: job.uniqueKey ?? null });
  const queries = [requireVersion({ version: MIGRATION_NAMES.length }), find, enqueueOne(producer, { ...job, idempotencyKey: key }), find];
  const beganAt = Date.now();
  const { rows, wasResent } = await sendUntilAnswered<[[], Holder[], [], [Holder]]>(database(producer, env).db, queries, key);
  const [, [before], , [after]] = rows;
  // A job that is no older than this call was made by a copy whose reply was lost.
  const isOwn = (found: Holder) => found.key === key && (job.idempotencyKey === undefined || (wasResent && found.age_ms <= Date.now() - beganAt));
  return { id: after.id, key: after.key, isNew: !before || isOwn(before) };
}
