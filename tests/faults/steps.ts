import { type Fault, inLoads, inStorms, queueTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "A step that has succeeded runs again",
    edits: [
      {
        file: "src/engine/replay/step.rs",
        find: "ended(stored.state, stored.value, stored.error)",
        replace: `if stored.sort == Sort::Do && stored.state == StepState::Succeeded { StepPhase::Ready }
          else { ended(stored.state, stored.value, stored.error) }`,
      },
    ],
    caughtBy: [inStorms("finished_steps_never_run_again"), inLoads("healthy_steps_run_once")],
  },
  {
    name: "A step's commit has no fence",
    edits: [
      {
        file: "src/engine/batch/results.rs",
        find: `settle::guard(&tickets, operation.label("lost"))`,
        replace: `settle::guard(&tickets, operation.label("lost")).filter(|_| !outbox.items(load).all(|it| it.verdict.keeps_claim()))`,
      },
    ],
    caughtBy: [inStorms("only_the_holder_writes_steps")],
  },
  {
    name: "A step's effects are dropped",
    edits: [{ file: "src/engine/jobs/settlement.rs", find: "effects.extend(done.effects)", replace: "()" }],
    caughtBy: [inStorms("step_effects_commit_with_their_step")],
  },
  {
    name: "A one-attempt step that was cut off starts again",
    edits: [{ file: "src/engine/replay/step.rs", find: "StepPhase::Interrupted", replace: "StepPhase::Ready" }],
    caughtBy: [inStorms("one_attempt_steps_start_once")],
  },
  {
    name: "A replay hands results over in the order in which their steps began",
    edits: [{ file: "src/engine/replay/turns.rs", find: "step.row.seq().map(|seq| (seq, id))", replace: "step.row.seq().map(|_| (0, id))" }],
    caughtBy: [inStorms("replays_agree")],
  },
  {
    name: "A job leaves its run while a step is at work",
    edits: [
      {
        file: "src/engine/replay/mod.rs",
        find: "self.steps.values().any(Step::has_permit)",
        replace: `self.outcomes.is_none() && !self.steps.values().any(|step| matches!(step.phase, StepPhase::Waiting(_)))
          && self.steps.values().any(Step::has_permit)`,
      },
    ],
    caughtBy: [inStorms("steps_at_work_are_left_to_finish")],
  },
  {
    name: "Finished steps are dropped when a job is cut off",
    edits: [{ file: "src/engine/steps.rs", find: "jobs.outbox.push(settlement, Instant::LONG_AGO)", replace: "()" }],
    caughtBy: [queueTest("finished_steps::a_step_that_finishes_while_an_earlier_commit_is_in_flight_does_not_run_again")],
  },
  {
    name: "A suspended handler keeps its slot",
    edits: [{ file: "src/engine/steps.rs", find: "execution.can_be_suspended()", replace: "false" }],
    caughtBy: [queueTest("suspension::quick_steps_share_round_trips_with_no_option_set")],
  },
  {
    name: "A suspended job is not renewed",
    edits: [
      {
        file: "src/engine/batch/heartbeats.rs",
        find: "execution.phase() != Phase::Marking",
        replace: "execution.phase() != Phase::Marking && jobs.slots.iter().any(|seated| seated.id == execution.id)",
      },
    ],
    caughtBy: [queueTest("suspended_leases::a_job_keeps_its_lease_while_another_has_its_slot"), inStorms("heartbeats_keep_the_lease")],
  },
] satisfies Fault[];
