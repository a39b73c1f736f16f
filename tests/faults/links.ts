import { type Fault, inStorms, queueTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "A retry loses its place in line",
    edits: [{ file: "src/store/fragments/blocker.sql", find: "id < job.id", replace: "id < job.id AND attempts = 0" }],
    caughtBy: [inStorms("lines_start_in_id_order")],
  },
  {
    name: "A claim ignores a live claim on its line",
    edits: [{ file: "src/store/fragments/line_is_free.sql", find: "job.serial_key IS NULL", replace: "true" }],
    caughtBy: [inStorms("lines_run_one_job_at_a_time")],
  },
  {
    name: "despite_failures is reversed",
    edits: [{ file: "src/store/fragments/blocker.sql", find: "NOT job.despite_failures", replace: "job.despite_failures" }],
    caughtBy: [inStorms("followers_wait_for_their_group")],
  },
  {
    name: "debounce_key is not stored",
    edits: [{ file: "src/store/enqueue/enqueue.sql", find: "value ->> 'debounce_key'", replace: "NULL" }],
    caughtBy: [inStorms("only_the_last_debounced_job_is_kept")],
  },
  {
    name: "An edit of a blocker's links wakes nobody",
    edits: [
      {
        file: "src/store/upkeep/unblock.sql",
        find: "job.blocked_by = changed.id",
        replace: "job.blocked_by = changed.id AND (SELECT state <> 'pending' FROM d1q_jobs WHERE id = changed.id)",
      },
      {
        file: "src/store/upkeep/acknowledge.sql",
        find: "NOT {blocks_others}",
        replace: "(state = 'pending' OR NOT EXISTS (SELECT 1 FROM d1q_jobs AS waiter WHERE waiter.blocked_by = d1q_jobs.id))",
      },
    ],
    caughtBy: [inStorms("a_run_with_time_to_spare_leaves_no_due_job")],
  },
  {
    name: "A repeat replaces the holder of its unique_key",
    edits: [{ file: "src/store/enqueue/enqueue.sql", find: "ON CONFLICT (unique_key) WHERE {holds_unique_key} DO NOTHING", replace: "" }],
    caughtBy: [queueTest("unique_keys::a_repeat_is_dropped_while_the_holder_waits_or_runs_and_never_replaces_it")],
  },
  {
    name: "A job that is retried by hand keeps its unique_key",
    edits: [{ file: "src/store/upkeep/acknowledge.sql", find: "state <> 'pending' OR {holds_unique_key}", replace: "1" }],
    caughtBy: [queueTest("unique_keys::a_job_that_is_retried_gives_its_key_up")],
  },
] satisfies Fault[];
