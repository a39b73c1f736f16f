import { type Fault, inBacklogs, inLoads, inStorms, queueTest, unitTest } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "The day's writes are not added up",
    edits: [
      {
        file: "src/store/ledger/add_totals.sql",
        find: "excluded.rows_written + iif(day = excluded.day, rows_written, 0)",
        replace: "excluded.rows_written",
      },
    ],
    caughtBy: [inStorms("claiming_stops_at_the_daily_allowance")],
  },
  {
    name: "A wake writes once the day is spent",
    edits: [{ file: "src/engine/ledger.rs", find: "only_polls && self.position.seq == 0", replace: "false" }],
    caughtBy: [queueTest("daily_writes::a_wake_writes_nothing_once_the_days_writes_are_spent")],
  },
  {
    name: "A tick's first claim overlooks what its first batch wrote",
    edits: [{ file: "src/engine/batch/mod.rs", find: "setup.settings.daily_writes().saturating_sub(unreported)", replace: "setup.settings.daily_writes()" }],
    caughtBy: [queueTest("daily_writes::a_tick_claims_nothing_if_its_first_batch_has_spent_the_last_of_the_days_writes")],
  },
  {
    name: "A flood is admitted whole under an allowance",
    edits: [{ file: "src/store/fragments/due.sql", find: "max(:fewest,", replace: "max(:fewest, 1000000000," }],
    caughtBy: [inBacklogs("cost_follows_the_jobs_that_run")],
  },
  {
    name: "Children are called all at once under an allowance",
    edits: [{ file: "src/engine/replay/commits.rs", find: "self.most_work.min(self.most_children)", replace: "self.most_work" }],
    caughtBy: [queueTest("daily_writes::a_parent_calls_its_children_as_the_days_allowance_permits")],
  },
  {
    name: "D1Q_POLL_MS is ignored",
    edits: [{ file: "src/engine/scheduler/mod.rs", find: "Some(self.poll_ms)", replace: "Some(0)" }],
    caughtBy: [inStorms("an_idle_run_keeps_looking")],
  },
  {
    name: "D1Q_DATABASE_SHARE is ignored",
    edits: [{ file: "src/engine/scheduler/mod.rs", find: "setup.settings.database_share", replace: "1000" }],
    caughtBy: [inLoads("runs_keep_to_their_share")],
  },
  {
    name: "A refused claim is charged to the share",
    edits: [{ file: "src/engine/scheduler/share.rs", find: "weight > 0 || bill.did_upkeep", replace: "true" }],
    caughtBy: [unitTest("engine::scheduler::share::tests::a_refused_claim_pays_nothing_and_its_run_waits_longer_each_time")],
  },
] satisfies Fault[];
