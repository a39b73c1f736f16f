import { type Fault, inStorms, queueTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "Waiting spends an attempt",
    edits: [{ file: "src/store/steps/park.sql", find: "watched = 0,", replace: "attempts = attempts + 1, watched = 0," }],
    caughtBy: [inStorms("verdicts_follow_from_steps")],
  },
  {
    name: "An event is not marked as taken",
    edits: [{ file: "src/store/steps/take_events.sql", find: "taken_at = {now}", replace: "taken_at = NULL" }],
    caughtBy: [inStorms("each_event_reaches_one_wait")],
  },
  {
    name: "A wait that has lost its race takes an event",
    edits: [{ file: "src/engine/replay/mod.rs", find: "self.set_interest(id, Interest::Lost)", replace: "()" }],
    caughtBy: [inStorms("taken_events_are_heard")],
  },
  {
    name: "A wait that was left open takes an event while its job has other work",
    edits: [{ file: "src/engine/replay/waits.rs", find: "step.wanted_turn < last_begun_turn", replace: "false" }],
    caughtBy: [queueTest("open_waits::a_wait_that_was_left_open_takes_no_event_while_its_job_has_other_work")],
  },
  {
    name: "A sleep ends 100 ms early",
    edits: [
      { file: "src/store/steps/read_steps.sql", find: "step.error, step.wakes_at", replace: "step.error, step.wakes_at - 100" },
    ],
    caughtBy: [inStorms("waits_end_in_their_time")],
  },
  {
    name: "A parent gets another result than its child's",
    edits: [
      {
        file: "src/store/steps/copy_outcomes.sql",
        find: "iif(problem IS NULL, result, NULL)",
        replace: "iif(problem IS NULL, '0', NULL)",
      },
    ],
    caughtBy: [inStorms("calls_end_as_their_children_did")],
  },
  {
    name: "A job sleeps until the latest of its times",
    edits: [{ file: "src/store/steps/park.sql", find: "min(step.wakes_at)", replace: "max(step.wakes_at)" }],
    caughtBy: [inStorms("jobs_sleep_on_what_they_await")],
  },
  {
    name: "An event wakes nobody",
    edits: [{ file: "src/store/steps/wake_for_events.sql", find: "unnoticed.type", replace: "unnoticed.type || ' of nobody'" }],
    caughtBy: [inStorms("no_waiting_job_is_left_asleep")],
  },
  {
    name: "A child's end wakes nobody",
    edits: [{ file: "src/store/steps/wake_parents.sql", find: "due_at > wakes_at", replace: "false" }],
    caughtBy: [inStorms("no_waiting_job_is_left_asleep")],
  },
] satisfies Fault[];
