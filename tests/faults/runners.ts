import { type Fault, inLoads, inStorms, queueTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "The dispatcher calls in one runner beyond D1Q_MAX_RUNS",
    edits: [{ file: "src/driver/mod.rs", find: "self.settings.max_runs", replace: "self.settings.max_runs + 1" }],
    caughtBy: [inLoads("no_more_runners_than_max_runs")],
  },
  {
    name: "A runner says after every run that it leaves a backlog",
    edits: [{ file: "src/engine/lookout.rs", find: "(leaves_jobs && may_work)", replace: "(true)" }],
    caughtBy: [inStorms("runners_do_not_spin")],
  },
  {
    name: "The dispatcher forgets the due times that runners report",
    edits: [{ file: "src/fleet/dispatcher.rs", find: "self.poll_by(now + due_in_ms)", replace: "()" }],
    caughtBy: [inStorms("one_tick_is_enough"), inLoads("delayed_jobs_start_on_time")],
  },
  {
    name: "A closed runner keeps its place",
    edits: [{ file: "src/fleet/roster.rs", find: "self.entries.iter().filter(takes_jobs).count()", replace: "self.busy().count()" }],
    caughtBy: [inLoads("no_job_waits_while_slots_are_free")],
  },
  {
    name: "A queue takes the last slot of all the runners",
    edits: [{ file: "src/store/runners/crowd.sql", find: ">= :runners - 1 THEN", replace: ">= :runners + 99 THEN" }],
    caughtBy: [inLoads("woken_jobs_start_beside_any_others")],
  },
  {
    name: "A restart frees a place in a line at once",
    edits: [{ file: "src/store/runners/lapse_claims.sql", find: "serial_key IS NOT NULL OR", replace: "" }],
    caughtBy: [inStorms("claims_are_exclusive")],
  },
  {
    name: "A deploy lets a one-attempt job start again",
    edits: [{ file: "src/store/runners/lapse_claims.sql", find: "AND started = 1", replace: "" }],
    caughtBy: [queueTest("runners_deploys::a_one_attempt_job_that_a_deploy_cuts_off_ends_unknown_at_once")],
  },
  {
    name: "A runner on old code goes on claiming",
    edits: [{ file: "src/fleet/runner.rs", find: "order.build != own.digest()", replace: "false" }],
    caughtBy: [queueTest("runners_deploys::a_runner_on_old_code_claims_nothing_more_even_if_its_handlers_wake")],
  },
  {
    name: "A stale wake lifts a pause",
    edits: [{ file: "src/fleet/dispatcher.rs", find: "request.is_tick || *build == self.build", replace: "true" }],
    caughtBy: [queueTest("runners_deploys::a_pause_holds_from_the_first_tick_or_wake_that_has_it_until_one_lifts_it")],
  },
  {
    name: "Any other version counts as a deploy",
    edits: [{ file: "src/driver/fleet/dispatcher.rs", find: "newest == digest", replace: "true" }],
    caughtBy: [queueTest("runners_deploys::another_workers_version_is_no_deploy")],
  },
  {
    name: "Handlers hand in large values all at once",
    edits: [{ file: "src/driver/attempts.rs", find: "taken >= room", replace: "false" }],
    caughtBy: [queueTest("runners_beside::handlers_wait_their_turn_to_hand_in_large_values_and_none_times_out_for_it")],
  },
  {
    name: "A step times out while its handler is held back for memory",
    edits: [{ file: "src/engine/steps.rs", find: "jobs.are_held", replace: "false" }],
    caughtBy: [queueTest("runners_beside::handlers_wait_their_turn_to_hand_in_large_values_and_none_times_out_for_it")],
  },
  {
    name: "A runner with one slot claims before it has read the crowd",
    edits: [{ file: "src/engine/batch/plan.rs", find: "lookout.must_read_crowd(jobs)", replace: "false" }],
    caughtBy: [inStorms("runners_do_not_spin")],
  },
  {
    name: "Nobody hears of a parent that a run's last upkeep wakes",
    edits: [
      {
        file: "src/engine/batch/mod.rs",
        find: "BatchWork { load, polls: plan.polls, admits: plan.upkeep.admits, claims: claim.is_some(), uses_directory }",
        replace: "BatchWork { load, polls: plan.polls, admits: false, claims: claim.is_some(), uses_directory }",
      },
    ],
    caughtBy: [queueTest("runners_beside::a_parent_that_is_woken_for_a_little_later_needs_no_tick")],
  },
  {
    name: "A step that has timed out works on while another job has its slot",
    edits: [{ file: "src/driver/attempts.rs", find: "matches!(reply, StepReply::TimedOut { .. })", replace: "false" }],
    caughtBy: [queueTest("step_budgets::steps_that_have_timed_out_are_dropped_before_another_job_has_their_connections")],
  },
  {
    name: "A runner whose wide job has taken the spare connection stays open",
    edits: [
      {
        file: "src/engine/jobs/slots.rs",
        find: "self.kept_connections().min(CONNECTIONS)",
        replace: "self.usual(CONNECTIONS)",
      },
    ],
    caughtBy: [inLoads("woken_jobs_start_beside_any_others")],
  },
  {
    name: "A cramped runner counts as full once the others are",
    edits: [{ file: "src/engine/scheduler/room.rs", find: "slots.any_is_untaken()", replace: "slots.free() > 0" }],
    caughtBy: [inLoads("woken_jobs_start_beside_any_others")],
  },
  {
    name: "A runner that is cramped just after it has taken a poll stays open",
    edits: [{ file: "src/engine/scheduler/mod.rs", find: "owes_poll && is_cramped()", replace: "owes_poll && is_cramped() && false" }],
    caughtBy: [inLoads("woken_jobs_start_beside_any_others")],
  },
] satisfies Fault[];
