import { type Fault, inStorms } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "Sagas: work starts with no undo stored",
    edits: [{ file: "src/store/undos/store_undo.sql", find: "AND seq = :seq", replace: "AND seq = :seq AND seq > 1" }],
    caughtBy: [inStorms("undos_are_stored_before_their_work")],
  },
  {
    name: "Sagas: a cancelled job is never undone",
    edits: [{ file: "src/store/undos/enqueue_undos.sql", find: "job.id = step.job_id", replace: "job.id = step.job_id AND job.state <> 'cancelled'" }],
    caughtBy: [inStorms("no_undo_is_lost")],
  },
  {
    name: "Sagas: a job that is unknown is undone",
    edits: [{ file: "src/store/undos/make_undos_due.sql", find: "('failed', 'cancelled')", replace: "('failed', 'cancelled', 'unknown')" }],
    caughtBy: [inStorms("steps_are_undone_once_and_for_a_reason")],
  },
  {
    name: "Sagas: an undo gets no value",
    edits: [{ file: "src/store/undos/enqueue_undos.sql", find: "step.state = 'succeeded'", replace: "false" }],
    caughtBy: [inStorms("undos_know_their_work")],
  },
  {
    name: "Sagas: the first step is undone first",
    edits: [{ file: "src/store/undos/enqueue_undos.sql", find: "chosen.seq DESC", replace: "chosen.seq" }],
    caughtBy: [inStorms("undos_run_in_order")],
  },
  {
    name: "Sagas: undos share no line",
    edits: [{ file: "src/store/undos/enqueue_undos.sql", find: "'d1q: the undos of job ' || job.id", replace: "NULL" }],
    caughtBy: [inStorms("undos_run_in_order")],
  },
  {
    name: "Sagas: undos do not wait for their job's claim",
    edits: [{ file: "src/store/fragments/free_undos.sql", find: "job_id = step.job_id", replace: "false" }],
    caughtBy: [inStorms("no_undo_overtakes_its_work")],
  },
  {
    name: "Sagas: a step with an undo goes on after its lease has lapsed",
    edits: [{ file: "src/engine/jobs/execution.rs", find: "self.stepping.may_be_undone()", replace: "false" }],
    caughtBy: [inStorms("no_undo_overtakes_its_work")],
  },
  {
    name: "Sagas: a child with undone steps is pruned, and called again",
    edits: [{ file: "src/store/fragments/is_followed.sql", find: "caller.state <> 'succeeded'", replace: "false" }],
    caughtBy: [inStorms("no_undo_overtakes_its_work")],
  },
  {
    name: "Sagas: a retry does not go back over undone steps",
    edits: [{ file: "src/engine/replay/rewind.rs", find: "row.undo == Some(UndoState::Enqueued)", replace: "row.seq == 0" }],
    caughtBy: [inStorms("no_success_rests_on_an_undone_step")],
  },
  {
    name: "Sagas: a retry does not wait for a failed undo",
    edits: [
      { file: "src/store/fragments/unfinished_undos.sql", find: "undo.state <> 'succeeded'", replace: "undo.state = 'pending'" },
      { file: "src/store/undos/hold_rewind.sql", find: "undo.state <> 'succeeded'", replace: "undo.state = 'pending'" },
    ],
    caughtBy: [inStorms("steps_run_again_only_after_their_undos")],
  },
  {
    name: "Sagas: a retry reopens a race without its losers",
    edits: [{ file: "src/engine/replay/rewind.rs", find: "path.starts_with(&prefix)", replace: "path.is_empty()" }],
    caughtBy: [inStorms("retries_go_back_to_the_right_step")],
  },
  {
    name: "Sagas: a loser goes on",
    edits: [{ file: "src/engine/replay/races.rs", find: "step.has_lost || self.has_lost(&step.row.name.branch)", replace: "false" }],
    caughtBy: [inStorms("losers_begin_no_step_and_take_no_event")],
  },
  {
    name: "Sagas: a loser's child is left running",
    edits: [{ file: "src/store/steps/cancel_abandoned.sql", find: "state = 'pending'", replace: "false" }],
    caughtBy: [inStorms("losers_are_undone_and_their_children_cancelled")],
  },
  {
    name: "Sagas: a claim does not look for a cancel above its job",
    edits: [{ file: "src/store/fragments/is_cancelled_above.sql", find: "min(state IS 'cancelled')", replace: "0" }],
    caughtBy: [inStorms("nothing_starts_below_a_cancelled_job")],
  },
  {
    name: "Sagas: a circle that closes after its call stays",
    edits: [{ file: "src/store/steps/break_circles.sql", find: "job.stage = 'blocked'", replace: "false" }],
    caughtBy: [inStorms("no_circle_of_waits_lasts")],
  },
  {
    name: "Sagas: any blocked child is taken to be in a circle",
    edits: [
      {
        file: "src/store/steps/break_circles.sql",
        find: "FROM circles ORDER BY",
        replace: "FROM (SELECT child, 'the call would wait for ever' AS error FROM calls) ORDER BY",
      },
    ],
    caughtBy: [inStorms("only_circles_are_broken")],
  },
] satisfies Fault[];
