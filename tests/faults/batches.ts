import { type Fault, inStorms } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "A batch takes one job too many",
    edits: [
      {
        file: "src/engine/jobs/prefetched.rs",
        find: "first.batch_size.saturating_sub(1)",
        replace: "if first.batch_size > 1 { first.batch_size } else { 0 }",
      },
    ],
    caughtBy: [inStorms("batches_keep_to_their_size")],
  },
  {
    name: "Shared effects ignore a job that a heartbeat found to be lost",
    edits: [{ file: "src/engine/jobs/conclusions.rs", find: "sharing.iter().any(|held| held.is_lost)", replace: "false" }],
    caughtBy: [inStorms("shared_effects_commit_with_all_or_none")],
  },
  {
    name: "Shared effects ignore a job that the fence found to be lost",
    edits: [{ file: "src/engine/jobs/outbox.rs", find: "spoilt.contains(&held.id)", replace: "false" }],
    caughtBy: [inStorms("shared_effects_commit_with_all_or_none")],
  },
  {
    name: "One lost job stops its whole batch",
    edits: [
      {
        file: "src/engine/jobs/losses.rs",
        find: "execution.jobs.iter().all(|held| held.is_lost)",
        replace: "execution.jobs.iter().any(|held| held.is_lost)",
      },
    ],
    caughtBy: [inStorms("only_time_edits_and_faults_stop_a_job")],
  },
] satisfies Fault[];
