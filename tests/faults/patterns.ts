import { type Fault, inLoads, inStorms, queueTest } from "../../scripts/faults/fault.ts";

const LIMITS = "src/store/fragments/limits.sql";
const NO_OWN_ROW_HIDES_IT = "(prefix.key = 0 OR NOT EXISTS (SELECT 1 FROM d1q_queues WHERE name = job.queue))";

export default [
  {
    name: "A pattern matches no queue",
    edits: [{ file: "src/store/fragments/rules.sql", find: "shorter >= 0", replace: "false" }],
    caughtBy: [inLoads("tenants_keep_to_their_limits")],
  },
  {
    name: "The least specific pattern gives max_running",
    edits: [{ file: LIMITS, find: "rule.max_running IS NOT NULL", replace: "rule.max_running IS NOT NULL ORDER BY prefix.key DESC" }],
    caughtBy: [inLoads("tenants_keep_to_their_limits")],
  },
  {
    name: "The least specific pattern gives the rate",
    edits: [
      { file: "src/store/fragments/rate.sql", find: "rule.rate_limit IS NOT NULL", replace: "rule.rate_limit IS NOT NULL ORDER BY prefix.key DESC" },
    ],
    caughtBy: [inLoads("tenants_keep_to_their_limits")],
  },
  {
    name: "A row that sets no max_running lifts a pattern's",
    edits: [{ file: LIMITS, find: "rule.max_running IS NOT NULL", replace: `rule.max_running IS NOT NULL AND ${NO_OWN_ROW_HIDES_IT}` }],
    caughtBy: [inLoads("tenants_keep_to_their_limits")],
  },
  {
    name: "A more specific row lifts a pattern's pause",
    edits: [{ file: "src/store/fragments/paused.sql", find: "rule.paused", replace: `rule.paused AND ${NO_OWN_ROW_HIDES_IT}` }],
    caughtBy: [inStorms("paused_queues_start_nothing")],
  },
  {
    name: "A pattern's rate is never spent",
    edits: [{ file: "src/store/claim/spend_pattern_rate.sql", find: "FROM spending", replace: "FROM spending WHERE false" }],
    caughtBy: [inStorms("no_period_starts_more_than_its_rate"), inLoads("tenants_keep_to_their_limits")],
  },
  {
    name: "A pattern's rate is never refunded",
    edits: [{ file: "src/store/release/refund_pattern_rate.sql", find: "used - jobs", replace: "used" }],
    caughtBy: [queueTest("patterns::a_job_that_is_handed_back_unstarted_gives_back_its_share_of_the_rate")],
  },
] satisfies Fault[];
