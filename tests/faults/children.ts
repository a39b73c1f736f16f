import { type Fault, queueTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "Children: one starts below a cancelled job",
    edits: [{ file: "src/store/fragments/handed_out.sql", find: "{is_cancelled_above} IS 1", replace: "0" }],
    caughtBy: [queueTest("cancelled_trees::no_descendant_starts_or_resumes_once_a_cancel_has_committed")],
  },
  {
    name: "Children: a retry leaves them cancelled",
    edits: [{ file: "src/store/steps/read_steps.sql", find: "'reopened', step.state", replace: "step.state, step.state" }],
    caughtBy: [queueTest("cancelled_trees::one_retry_resumes_the_whole_tree")],
  },
  {
    name: "Children: a retry starts one again that may have taken effect",
    edits: [{ file: "src/store/steps/retry_children.sql", find: "NOT {is_in_doubt}", replace: "1" }],
    caughtBy: [queueTest("cancelled_trees::a_retry_does_not_start_a_child_again_that_was_cancelled_in_doubt")],
  },
  {
    name: "Children: a call that closes a circle is let through",
    edits: [{ file: "src/store/steps/refuse_circles.sql", find: "FROM circles", replace: "FROM circles WHERE 0" }],
    caughtBy: [queueTest("circles::a_call_that_would_wait_for_an_ancestor_fails_and_names_the_circle")],
  },
  {
    name: "Children: no tick breaks a circle",
    edits: [{ file: "src/store/steps/break_circles.sql", find: "job.stage = 'blocked'", replace: "0" }],
    caughtBy: [queueTest("circles::a_circle_that_a_later_job_closes_is_broken_by_a_tick")],
  },
  {
    name: "Children: a job that is pruned in slices can be retried",
    edits: [{ file: "src/store/edit/retry_named.sql", find: "kind <> {pruned_kind}", replace: "1" }],
    caughtBy: [queueTest("step_retention::a_cancelled_job_keeps_all_its_steps_for_as_long_as_it_can_be_retried")],
  },
  {
    name: "A job that expires leaves its children running",
    edits: [{ file: "src/store/fragments/end_needs_upkeep.sql", find: "OR {has_children}", replace: "" }],
    caughtBy: [queueTest("cancelled_trees::a_job_that_expires_after_an_edit_cancels_the_children_that_it_had_called")],
  },
  {
    name: "Events wait for midnight once half of the day's writes are spent",
    edits: [{ file: "src/engine/upkeep.rs", find: "self.has_just_polled && remaining.writes_left > 0", replace: "false" }],
    caughtBy: [queueTest("daily_writes::an_event_wakes_its_job_on_an_idle_queue_that_has_spent_half_of_the_days_writes")],
  },
] satisfies Fault[];
