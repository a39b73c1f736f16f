import { type Fault, inStorms } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "A claim ignores a pause",
    edits: [{ file: "src/store/fragments/room.sql", find: "iif({paused}, 0,", replace: "iif(false, 0," }],
    caughtBy: [inStorms("paused_queues_start_nothing")],
  },
  {
    name: "max_running ignores earlier claims",
    edits: [{ file: "src/store/fragments/room.sql", find: "claims_by_run.queue = job.queue", replace: "false" }],
    caughtBy: [inStorms("no_more_run_than_max_running")],
  },
  {
    name: "A period forgets what it has spent",
    edits: [
      {
        file: "src/store/fragments/spending.sql",
        find: "jobs + iif({period_ends_at} > claimed_at, {period_used}, 0)",
        replace: "jobs",
      },
    ],
    caughtBy: [inStorms("no_period_starts_more_than_its_rate")],
  },
] satisfies Fault[];
