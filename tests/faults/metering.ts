import { type Fault, inLoads } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "A handler's own calls are not paid for",
    edits: [{ file: "src/meter/counts.rs", find: "self.left = self.left.minus(one)", replace: "()" }],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "Declared calls that the meter cannot see are not paid for",
    edits: [{ file: "src/meter/counts.rs", find: "self.left.minus(unseen)", replace: "self.left" }],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "Each database of a tick has a meter of its own",
    edits: [
      {
        file: "src/driver/tick.rs",
        find: "run(site, quota, RunHost::Tick(runner_error)).await",
        replace: "run(site, Quota { meter: &quota.limits.meter(0), ..quota }, RunHost::Tick(runner_error)).await",
      },
    ],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "A run's first job gets no more than any other",
    edits: [{ file: "src/engine/scheduler/budget.rs", find: "usual.max(fits_as_first.into())", replace: "usual" }],
    caughtBy: [inLoads("jobs_finish_or_their_kind_is_refused")],
  },
  {
    name: "The same database always has the first claim on a tick's calls",
    edits: [{ file: "src/driver/tick.rs", find: "turn.rotate_left(round.checked_rem(served).unwrap_or(0))", replace: "()" }],
    caughtBy: [inLoads("jobs_finish_or_their_kind_is_refused")],
  },
  {
    name: "A job's later steps are not paid for",
    edits: [
      {
        file: "src/engine/scheduler/starts.rs",
        find: "self.has_means().then(|| self.admit(execution.kind, demand, 0)).flatten()",
        replace: "Some(Usage::NONE)",
      },
    ],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "The meter never refuses",
    edits: [
      { file: "src/meter/counts.rs", find: "is_greedy || !(is_reserved || spare.minus(margin).covers(one))", replace: "false" },
    ],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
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
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "Measured use is ignored",
    edits: [{ file: "src/engine/scheduler/budget.rs", find: "self.estimates.measure(kind, measurement.each)", replace: "()" }],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "needs is not recorded",
    edits: [{ file: "src/store/release/mod.rs", find: "cause.needs()", replace: "None" }],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "Requests are never held for a connection",
    edits: [{ file: "src/meter/connections.rs", find: "self.line_for(account, sort)", replace: "Some(Line::Shared)" }],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "Held requests are not dropped on a stop",
    edits: [{ file: "src/engine/scheduler/starts.rs", find: "self.budget.meter().drop_held(execution.account)", replace: "()" }],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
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
    caughtBy: [inLoads("steps_keep_to_the_connections")],
  },
  {
    name: "CPU time is not counted",
    edits: [{ file: "src/engine/scheduler/cpu.rs", find: "self.left_ms -= spent_ms.unwrap_or(self.untimed_ms)", replace: "()" }],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
  {
    name: "Work that only computes is not timed",
    edits: [
      { file: "src/engine/scheduler/starts.rs", find: "self.cpu.computed(execution.kind, work.pieces, now)", replace: "()" },
    ],
    caughtBy: [inLoads("invocations_keep_to_their_plan")],
  },
] satisfies Fault[];
