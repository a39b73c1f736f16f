import { type Fault, inLoads, inStorms } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "A runner passes a request to one beyond D1Q_MAX_RUNS",
    edits: [{ file: "src/engine/runner.rs", find: "next < runners", replace: "next <= runners" }],
    caughtBy: [inStorms("no_more_runners_than_max_runs")],
  },
  {
    name: "A runner calls in one beyond D1Q_MAX_RUNS",
    edits: [{ file: "src/engine/team/mod.rs", find: "0..self.seat.runners", replace: "0..self.seat.runners + 1" }],
    caughtBy: [inLoads("no_more_runners_than_max_runs")],
  },
  {
    name: "A runner goes on after every run",
    edits: [{ file: "src/engine/team/standing.rs", find: "was_cut_short && !stands_down && may_work", replace: "true" }],
    caughtBy: [inStorms("runners_do_not_spin")],
  },
] satisfies Fault[];
