import { type Fault, inStorms, queueTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "Blind replay, with no close",
    edits: [
      {
        file: "src/engine/ledger.rs",
        find: "self.close_later(0, error, retries, now)",
        replace: "Ok(Some(Fate::NotApplied { fault, error }))",
      },
    ],
    caughtBy: [inStorms("errors_have_a_cause")],
  },
  {
    name: "No ledger check",
    edits: [{ file: "src/store/ledger/mod.rs", find: "vec![advance, expect_changes(label, 1)]", replace: "vec![advance]" }],
    caughtBy: [inStorms("writes_land_in_order")],
  },
  {
    name: "A run gives up in an outage after eight tries",
    edits: [{ file: "src/engine/retries.rs", find: "self.patient_until.is_some_and(|until| now < until)", replace: "false" }],
    caughtBy: [queueTest("outages::finished_work_outlasts_an_outage_that_is_shorter_than_its_lease"), inStorms("finished_work_outlasts_an_outage")],
  },
] satisfies Fault[];
