import { type Fault, queueTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "Branches: a loser's child is not cancelled",
    edits: [{ file: "src/store/steps/cancel_abandoned.sql", find: "WHERE state = 'pending'", replace: "WHERE 0" }],
    caughtBy: [queueTest("branches::the_losers_of_a_race_take_no_event_run_no_child_and_begin_no_step")],
  },
  {
    name: "Branches: a loser's child is cancelled though another job waits for it",
    edits: [{ file: "src/store/steps/cancel_abandoned.sql", find: "{has_no_caller}", replace: "1" }],
    caughtBy: [queueTest("branches::a_child_that_another_job_waits_for_outlives_the_race")],
  },
  {
    name: "Branches: a job never rests for its children",
    edits: [{ file: "src/engine/replay/patience.rs", find: "defaults.may_rest", replace: "false" }],
    caughtBy: [queueTest("branches::a_long_map_reads_no_more_for_each_child_than_a_short_one")],
  },
  {
    name: "Branches: two items may have one key",
    edits: [{ file: "src/engine/replay/rules.rs", find: "!seen.insert(key.as_str())", replace: "{ seen.insert(key.as_str()); false }" }],
    caughtBy: [queueTest("branches::a_map_refuses_two_items_with_one_key_before_any_of_them_runs")],
  },
  {
    name: "Branches: a retry reopens another branch's failure",
    edits: [{ file: "src/store/steps/reopen_steps.sql", find: "coalesce(' in ' || branch, '')", replace: "''" }],
    caughtBy: [queueTest("branches::the_first_error_ends_a_map_and_one_retry_goes_on_with_every_item")],
  },
  {
    name: "Branches: those that share a name may begin it in any order",
    edits: [{ file: "src/engine/replay/naming.rs", find: "!may_differ", replace: "true" }],
    caughtBy: [queueTest("slips::branches_that_share_a_name_and_await_more_than_steps_fail_the_job")],
  },
  {
    name: "Branches: a commit does not answer the other waits",
    edits: [{ file: "src/engine/replay/commits.rs", find: "unanswered.filter_map(poll).max()", replace: "None" }],
    caughtBy: [queueTest("slips::an_event_or_a_child_reaches_its_wait_between_two_steps")],
  },
  {
    name: "Branches: an event that the job went on with is passed over",
    edits: [{ file: "src/engine/replay/turns.rs", find: "step.row.seq().is_some_and(went_past)", replace: "false" }],
    caughtBy: [queueTest("slips::a_retry_passes_over_the_event_that_failed_the_job_but_not_one_that_it_went_on_with")],
  },
  {
    name: "Branches: a test does not compare its replays",
    edits: [{ file: "src/engine/replay/naming.rs", find: "nth < *count", replace: "false" }],
    caughtBy: [queueTest("replayed_tests::a_step_that_depends_on_what_work_left_in_a_variable_fails_the_test")],
  },
  {
    name: "Branches: an event that is passed over is used up",
    edits: [{ file: "src/store/steps/pass_over_events.sql", find: "10000, taken_at, NULL", replace: "10000, taken_at, taken_at" }],
    caughtBy: [queueTest("slips::an_event_that_one_wait_passes_over_goes_to_another_that_it_fits")],
  },
  {
    name: "Branches: one may use the handler's own steps",
    edits: [{ file: "src/driver/steps/mod.rs", find: "self.0.polled_branch.borrow().is_inside(branch)", replace: "false" }],
    caughtBy: [queueTest("slips::a_branch_that_uses_the_handlers_own_steps_fails_the_job")],
  },
  {
    name: "Branches: other steps keep an event from being taken",
    edits: [{ file: "src/engine/replay/waits.rs", find: "step.row.sort == Sort::Event", replace: "true" }],
    caughtBy: [queueTest("branches::an_event_stops_a_map_whose_steps_never_stop_committing")],
  },
  {
    name: "Branches: a job sleeps while a branch awaits no step",
    edits: [{ file: "src/engine/replay/leaving.rs", find: "races::has_busy_branch(&self.steps)", replace: "false" }],
    caughtBy: [queueTest("branches::a_branch_that_awaits_no_step_keeps_its_job_awake_until_its_timeout")],
  },
] satisfies Fault[];
