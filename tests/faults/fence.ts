import { type Fault, inStorms } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "A fence with neither token nor claimed_by",
    edits: [
      {
        file: "src/store/fragments/tickets_claims.sql",
        find: "AND d1q_claims.claim_token = tickets.claim_token AND d1q_claims.claimed_by = tickets.claimed_by",
        replace: "",
      },
    ],
    caughtBy: [inStorms("claims_are_exclusive")],
  },
  {
    name: "A fence with only the token, and a ledger that misses restores",
    edits: [
      { file: "src/store/fragments/tickets_claims.sql", find: "AND d1q_claims.claimed_by = tickets.claimed_by", replace: "" },
      {
        file: "src/store/ledger/advance.sql",
        find: "seq = :seq - 1 AND voided = :voided",
        replace: "seq < :seq AND voided <= :voided",
      },
    ],
    caughtBy: [inStorms("writes_land_in_order")],
  },
  {
    name: "No guard before effects",
    edits: [
      {
        file: "src/engine/batch/results.rs",
        find: `settle::guard(&tickets, operation.label("lost"))`,
        replace: `settle::guard(&tickets, operation.label("lost")).filter(|_| load.effectful == 0)`,
      },
      {
        file: "src/store/fragments/guarded.sql",
        find: "timing FROM tickets",
        replace: "timing FROM tickets WHERE (job_id, claimed_by) IN (SELECT job_id, claimed_by FROM d1q_claims)",
      },
    ],
    caughtBy: [inStorms("effects_commit_with_their_result")],
  },
  {
    name: "A heartbeat does not extend the lease",
    edits: [{ file: "src/store/lease/renew.sql", find: "{now} + :lease_ms", replace: "lease_until + 0 * :lease_ms" }],
    caughtBy: [inStorms("heartbeats_keep_the_lease")],
  },
] satisfies Fault[];
