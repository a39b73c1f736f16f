import { type Fault, queueTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "Undo: they are enqueued first step first",
    edits: [{ file: "src/store/undos/enqueue_undos.sql", find: "chosen.seq DESC", replace: "chosen.seq" }],
    caughtBy: [queueTest("undos::a_job_that_fails_undoes_its_steps_last_first_with_their_keys_and_values")],
  },
  {
    name: "Undo: slices of them become due first step first",
    edits: [{ file: "src/store/undos/make_undos_due.sql", find: "ORDER BY seq DESC", replace: "ORDER BY seq" }],
    caughtBy: [queueTest("undos::thousands_of_undos_run_in_order_on_free")],
  },
  {
    name: "Undo: one is enqueued while a run holds its job",
    edits: [{ file: "src/store/fragments/free_undos.sql", find: "lease_until >= {now}", replace: "0" }],
    caughtBy: [queueTest("undos::no_undo_starts_while_a_run_holds_the_job")],
  },
  {
    name: "Undo: a job that has one is not watched for edits",
    edits: [{ file: "src/store/undos/watch_job.sql", find: "seen_state IS NULL", replace: "0" }],
    caughtBy: [queueTest("undos::no_undo_starts_while_a_run_holds_the_job")],
  },
  {
    name: "Undo: those of a finished round are enqueued",
    edits: [{ file: "src/store/undos/enqueue_undos.sql", find: "step.round = {undone_round}", replace: "1" }],
    caughtBy: [queueTest("undos::a_checkpoint_drops_the_undos_of_its_round")],
  },
  {
    name: "Undo: an unknown job is undone",
    edits: [{ file: "src/store/undos/make_undos_due.sql", find: "('failed', 'cancelled')", replace: "('failed', 'cancelled', 'unknown')" }],
    caughtBy: [queueTest("undos::an_unknown_job_waits_for_a_person")],
  },
  {
    name: "Undo: a retry does not wait for one that failed",
    edits: [{ file: "src/store/fragments/unfinished_undos.sql", find: "undo.state <> 'succeeded'", replace: "undo.state = 'pending'" }],
    caughtBy: [queueTest("undos::a_retry_waits_until_every_undo_has_succeeded_and_says_why")],
  },
  {
    name: "Undo: one that was cancelled is pruned, which frees its job",
    edits: [{ file: "src/store/fragments/is_followed.sql", find: "OR job.state = 'cancelled'", replace: "OR 0" }],
    caughtBy: [queueTest("undos::a_retry_waits_until_every_undo_has_succeeded_and_says_why")],
  },
  {
    name: "Undo: pruning does not wait for it",
    edits: [{ file: "src/store/fragments/is_followed.sql", find: "undo.state <> 'cancelled'", replace: "0" }],
    caughtBy: [queueTest("undos::a_cancelled_job_is_pruned_only_after_its_undos")],
  },
  {
    name: "Undo: a step that runs again keeps its key",
    edits: [{ file: "src/store/undos/rewind_steps.sql", find: "rewinds = :rewinds", replace: "rewinds = 0 * :rewinds" }],
    caughtBy: [queueTest("undos::a_job_that_is_undone_twice_has_each_of_its_charges_refunded")],
  },
  {
    name: "Undo: a retry goes back over a step that is not undone",
    edits: [{ file: "src/engine/replay/rewind.rs", find: "matches!(row.undo, Some(UndoState::Stored | UndoState::Due))", replace: "false" }],
    caughtBy: [queueTest("rewinds::the_steps_that_a_retry_goes_back_over_are_undone_first")],
  },
  {
    name: "Undo: a job that was undone in its sleep sleeps on",
    edits: [{ file: "src/store/upkeep/acknowledge.sql", find: "('due', 'enqueued')", replace: "('')" }],
    caughtBy: [queueTest("rewinds::a_job_that_was_undone_in_its_sleep_does_not_sleep_on")],
  },
  {
    name: "Undo: a race is decided again among losers that were undone",
    edits: [{ file: "src/engine/replay/rewind.rs", find: "before_races(rows, seq)", replace: "seq" }],
    caughtBy: [queueTest("rewinds::a_race_that_is_decided_again_is_run_whole_and_one_that_stands_is_left_alone")],
  },
  {
    name: "Undo: a race's winner is undone with its losers",
    edits: [{ file: "src/engine/replay/races.rs", find: "self.has_lost(&name.branch)", replace: "true" }],
    caughtBy: [queueTest("branches::losers_are_undone_when_they_lose_and_the_winner_is_not")],
  },
  {
    name: "Undo: a retry does not wait for a child's",
    edits: [{ file: "src/store/undos/hold_rewind.sql", find: "undo.state <> 'succeeded'", replace: "0" }],
    caughtBy: [queueTest("rewinds::a_retry_waits_for_the_undos_of_a_child_that_it_goes_back_over")],
  },
  {
    name: "Undo: a retry goes back over a child that is in doubt",
    edits: [{ file: "src/store/undos/hold_rewind.sql", find: "{is_in_doubt}", replace: "0" }],
    caughtBy: [queueTest("rewinds::a_retry_does_not_go_back_over_a_child_that_may_have_taken_effect")],
  },
  {
    name: "Undo: a wait that runs again takes an old event",
    edits: [{ file: "src/store/undos/drop_old_events.sql", find: "created_at <= ended_at", replace: "0" }],
    caughtBy: [queueTest("rewinds::a_retry_from_a_step_runs_it_and_all_after_it_again_and_a_wait_needs_a_new_event")],
  },
  {
    name: "Undo: a later job under the same key shares them",
    edits: [{ file: "src/engine/replay/rules.rs", find: "self.job.ticket.job_id", replace: "0" }],
    caughtBy: [queueTest("undos::a_later_job_under_the_same_key_has_undos_of_its_own")],
  },
  {
    name: "A job that waits for its own undos is claimed in their way",
    edits: [{ file: "src/engine/batch/results.rs", find: "ended_links > 0", replace: "false" }],
    caughtBy: [queueTest("undos::a_job_that_is_retried_while_its_undos_are_due_is_undone_and_then_runs")],
  },
] satisfies Fault[];
