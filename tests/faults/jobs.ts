import { type Fault, inStorms } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "An enqueue drops its rows",
    edits: [{ file: "src/store/enqueue/enqueue.sql", find: "WHERE true", replace: "WHERE false" }],
    caughtBy: [inStorms("enqueues_add_their_jobs")],
  },
  {
    name: "A retry clears the checkpoint",
    edits: [{ file: "src/store/settle/retry.sql", find: "watched = 0,", replace: "watched = 0, checkpoint = NULL," }],
    caughtBy: [inStorms("pages_commit_once_and_in_order")],
  },
  {
    name: "A child's key depends on its parent's token",
    edits: [
      {
        file: "src/engine/jobs/settlement.rs",
        find: `format!("{step}:{place}:{parent}")`,
        replace: `format!("{step}:{place}:{parent}:{}", held.ticket().token)`,
      },
    ],
    caughtBy: [inStorms("children_commit_with_their_parent")],
  },
  {
    name: "A job ends unknown with no onFailure",
    edits: [{ file: "src/engine/jobs/settlement.rs", find: "state != Ending::Cancelled", replace: "state == Ending::Failed" }],
    caughtBy: [inStorms("bad_ends_commit_with_their_on_failure")],
  },
  {
    name: "The effects of onFailure are dropped",
    edits: [
      {
        file: "src/engine/jobs/settlement.rs",
        find: "(ended(ending, None), effects)",
        replace: "(ended(ending, None), Vec::new())",
      },
    ],
    caughtBy: [inStorms("bad_ends_commit_with_their_on_failure")],
  },
  {
    name: "An onFailure that killed its run starts again",
    edits: [
      {
        file: "src/engine/jobs/settlement.rs",
        find: `ended(ending, Some("its run died while it ran"))`,
        replace: "return Err(held)",
      },
    ],
    caughtBy: [inStorms("on_failure_starts_in_its_turn")],
  },
  {
    name: "Expiry is checked at the claim and not at the start",
    edits: [{ file: "src/engine/jobs/held.rs", find: "lease.from.shifted(ms)", replace: "Instant::NEVER" }],
    caughtBy: [inStorms("nothing_starts_after_its_expiry")],
  },
  {
    name: "A job expires 50 ms early",
    edits: [{ file: "src/store/fragments/handed_out.sql", find: ", 'unreadable')", replace: " - 50, 'unreadable')" }],
    caughtBy: [inStorms("only_stale_jobs_expire")],
  },
  {
    name: "An expired member of a group is cancelled",
    edits: [
      {
        file: "src/engine/jobs/settlement.rs",
        find: "end(&held, Ending::Failed, EXPIRED.into(), false)",
        replace: "end(&held, Ending::Cancelled, EXPIRED.into(), false)",
      },
    ],
    caughtBy: [inStorms("only_stale_jobs_expire")],
  },
  {
    name: "Progress has no fence",
    edits: [{ file: "src/store/lease/report_progress.sql", find: "FROM fenced", replace: "FROM tickets AS fenced" }],
    caughtBy: [inStorms("only_the_holder_reports_and_seldom")],
  },
  {
    name: "Progress goes with every batch",
    edits: [{ file: "src/engine/progress.rs", find: "now >= self.sent_at + GAP_MS", replace: "true" }],
    caughtBy: [inStorms("only_the_holder_reports_and_seldom")],
  },
  {
    name: "Progress is lost with a batch that was not applied",
    edits: [{ file: "src/engine/run.rs", find: "progress.put_back()", replace: "()" }],
    caughtBy: [inStorms("the_last_report_commits_with_the_result")],
  },
] satisfies Fault[];
