import { type Fault, inLoads, inStorms, queueTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "A handler's own calls are not paid for",
    edits: [{ file: "src/meter/balances.rs", find: "self.left = self.left.minus(one)", replace: "()" }],
    caughtBy: [queueTest("metering::jobs_that_make_more_requests_between_them_than_an_invocation_has_each_start_once")],
  },
  {
    name: "Declared calls that the meter cannot see are not paid for",
    edits: [{ file: "src/meter/balances.rs", find: "self.left.minus(unseen)", replace: "self.left" }],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "Each database of a tick has a meter of its own",
    edits: [
      {
        file: "src/driver/tick.rs",
        find: "run(database, database.new_run_id(), quota, RunHost::Tick(runner_error)).await",
        replace: "run(database, database.new_run_id(), Quota { meter: &quota.limits.meter(0), ..quota }, RunHost::Tick(runner_error)).await",
      },
    ],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "A run's first job gets no more than any other",
    edits: [{ file: "src/engine/scheduler/budget.rs", find: "!self.has_reserved || !self.meter.most().map(|most| most / 2).covers(reservation)", replace: "false" }],
    caughtBy: [inLoads("jobs_finish_or_their_kind_is_refused")],
  },
  {
    name: "The same database always has the first claim on a tick's calls",
    edits: [{ file: "src/driver/tick.rs", find: "turn.rotate_left(round.checked_rem(served).unwrap_or(0))", replace: "()" }],
    caughtBy: [queueTest("database_turns::each_database_goes_first_in_its_turn_though_none_runs_out_of_jobs")],
  },
  {
    name: "A job's later steps are not paid for",
    edits: [
      {
        file: "src/engine/scheduler/starts.rs",
        find: "self.admission.is_open().then(|| self.admission.admit(execution.kind, demand, 0)).flatten()",
        replace: "Some(Usage::NONE)",
      },
    ],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "The meter never refuses",
    edits: [
      {
        file: "src/meter/balances.rs",
        find: "is_greedy || !(is_reserved || spare.minus(margin).covers(one))",
        replace: "false",
      },
    ],
    caughtBy: [queueTest("metering::a_job_that_is_alone_may_make_940_calls_and_fails_with_the_cure_if_it_needs_more"), inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "A refused handler is not stopped",
    edits: [
      {
        file: "src/engine/scheduler/starts.rs",
        find: "jobs.stop(id, if shortage.is_greedy { StopReason::Greedy(shortage) } else { short }, now)",
        replace: "()",
      },
    ],
    caughtBy: [queueTest("metering::a_greedy_handler_fails_alone_even_if_it_ignores_the_refusal"), inStorms("a_refused_attempt_commits_nothing"), inLoads("only_the_greedy_fail_for_their_requests")],
  },
  {
    name: "A step that was refused a request is stored",
    edits: [{ file: "src/driver/steps/mod.rs", find: "self.steps.0.account.was_refused()", replace: "false" }],
    caughtBy: [queueTest("refused_steps::a_step_that_ignores_a_refusal_is_not_stored_with_the_finished_ones_when_its_job_is_stopped")],
  },
  {
    name: "A job that is stopped loses the commit that it had asked for",
    edits: [{ file: "src/engine/steps.rs", find: "execution.was_cut_off()", replace: "false" }],
    caughtBy: [queueTest("refused_steps::a_finished_step_is_stored_even_if_its_job_is_stopped_before_the_run_hears_of_its_commit")],
  },
  {
    name: "Measured use is ignored",
    edits: [{ file: "src/engine/scheduler/budget.rs", find: "self.estimates.measure(kind, measurement.each)", replace: "()" }],
    caughtBy: [queueTest("metering::what_one_run_has_measured_keeps_the_next_from_starting_too_many")],
  },
  {
    name: "needs is not recorded",
    edits: [{ file: "src/store/release/mod.rs", find: "cause.needs()", replace: "None" }],
    caughtBy: [queueTest("metering::jobs_that_leave_each_other_short_reserve_more_when_they_start_again")],
  },
  {
    name: "Requests are never held for a connection",
    edits: [
      { file: "src/meter/connections.rs", find: "self.available_for(account, destination)", replace: "Some(ConnectionKind::Shared)" },
    ],
    caughtBy: [queueTest("metering::a_wide_handler_leaves_connections_for_heartbeats_and_for_another_job"), inStorms("heartbeats_have_a_connection")],
  },
  {
    name: "Held requests are not dropped on a stop",
    edits: [{ file: "src/engine/scheduler/starts.rs", find: "self.meter().drop_held(execution.account)", replace: "()" }],
    caughtBy: [queueTest("metering::a_request_that_is_held_is_dropped_when_its_job_is_stopped")],
  },
  {
    name: "Steps that run together take no connections",
    edits: [
      {
        file: "src/engine/scheduler/starts.rs",
        find: "execution.needs_connection && is_beside_others && connections == 0",
        replace: "false",
      },
    ],
    caughtBy: [inLoads("heartbeats_have_a_connection")],
  },
  {
    name: "CPU time is not counted",
    edits: [{ file: "src/engine/scheduler/cpu.rs", find: "self.left_ms -= spent_ms.max(expected_ms)", replace: "()" }],
    caughtBy: [inLoads("computing_keeps_to_the_cpu_limit")],
  },
  {
    name: "Work that only computes is not timed",
    edits: [
      {
        file: "src/engine/scheduler/starts.rs",
        find: "self.admission.cpu.computed(execution.kind, work.pieces, now)",
        replace: "()",
      },
    ],
    caughtBy: [inLoads("computing_keeps_to_the_cpu_limit")],
  },
  {
    name: "A draining run holds back results that it has calls for",
    edits: [{ file: "src/engine/scheduler/mod.rs", find: "budget.has_a_batch_for_each(jobs.unfinished().count())", replace: "budget.has_a_batch_for_each(usize::MAX)" }],
    caughtBy: [queueTest("metering::a_run_that_has_only_its_reserve_writes_a_result_at_once_while_it_has_a_call_for_each_job")],
  },
] satisfies Fault[];
