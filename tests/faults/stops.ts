import { type Fault, inLoads, inStorms } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "A run that is short of calls stops its jobs",
    edits: [
      {
        file: "src/engine/run.rs",
        find: "jobs.to_stop.pop()",
        replace: `use crate::{engine::jobs::StopReason, model::StopCause};
          for id in Vec::from_iter(jobs.slots.iter().map(|it| it.id).filter(|_| scheduler.calls_left() <= 150)) {
              jobs.stop(id, StopReason::Interrupted(StopCause::InvocationEnded), now);
          }
          jobs.to_stop.pop()`,
      },
    ],
    caughtBy: [inStorms("only_time_edits_and_faults_stop_a_job"), inLoads("started_jobs_are_left_to_finish")],
  },
  {
    name: "A stop leaves no line in history",
    edits: [{ file: "src/store/release/mod.rs", find: "tickets::with_data(stopped)", replace: "None::<String>" }],
    caughtBy: [inStorms("no_start_goes_unrecorded")],
  },
  {
    name: "A wake claims a job that was interrupted",
    edits: [{ file: "src/store/fragments/fits_run.sql", find: ":is_wake", replace: "false AND :is_wake" }],
    caughtBy: [inLoads("wakes_start_only_what_they_may")],
  },
  {
    name: "wake: false is ignored",
    edits: [{ file: "src/engine/scheduler/admission.rs", find: "kind.wakes", replace: "true" }],
    caughtBy: [inStorms("wakes_leave_long_jobs_alone")],
  },
  {
    name: "A handler that ignores its stop loses its slot at once",
    edits: [{ file: "src/engine/jobs/execution.rs", find: "stopped_at + STOPPING_MS", replace: "stopped_at" }],
    caughtBy: [inStorms("slots_bound_work"), inLoads("slots_count_deaf_handlers")],
  },
  {
    name: "A one-attempt job that has started is given back",
    edits: [{ file: "src/engine/jobs/conclusions.rs", find: "held.is_unrepeatable", replace: "false" }],
    caughtBy: [inStorms("one_attempt_starts_once")],
  },
] satisfies Fault[];
