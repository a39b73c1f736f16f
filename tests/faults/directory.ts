import { type Edit, type Fault, inBacklogs, inStorms, queueTest } from "../../scripts/faults/fault.ts";

const inEntering = (find: string, replace: string): Edit[] => [{ file: "src/store/directory/enter_lanes.sql", find, replace }];
const inScanning = (find: string, replace: string): Edit[] => [{ file: "src/store/directory/scan_lanes.sql", find, replace }];
const inReopening = (replace: string): Edit[] => [
  { file: "src/store/directory/reopen_lanes.sql", find: "('max_running', 'rate_limit')", replace },
];

export default [
  {
    name: "The directory misses new jobs",
    edits: inEntering("+stage = 'ready'", "false"),
    caughtBy: [
      inStorms("a_run_with_time_to_spare_leaves_no_due_job"),
      queueTest("tenants::a_new_job_in_a_free_queue_is_seen_at_the_next_look"),
    ],
  },
  {
    name: "The directory misses admitted jobs",
    edits: inEntering("(SELECT last_admitted_at FROM followed)", "(1 << 53)"),
    caughtBy: [queueTest("tenants::so_is_a_job_whose_delay_has_ended_or_that_is_retried_by_hand")],
  },
  {
    name: "The directory misses edited rows",
    edits: inEntering("FROM ({edited_queues})", "FROM (SELECT NULL AS name, :daily_writes) WHERE false"),
    caughtBy: [queueTest("tenants::so_is_every_queue_of_a_pattern_that_is_resumed")],
  },
  {
    name: "The directory misses deleted rows",
    edits: inEntering("stored_as IS NULL", "stored_as IS NULL AND name = ''"),
    caughtBy: [queueTest("tenants::so_is_a_queue_that_is_resumed_by_any_statement")],
  },
  {
    name: "The directory misses released jobs",
    edits: inEntering("json_each(:released)", "json_each(:released) WHERE false"),
    caughtBy: [queueTest("tenants::a_full_queue_goes_on_as_soon_as_its_job_ends")],
  },
  {
    name: "The directory misses the jobs of a dead run",
    edits: inEntering(":surveyed > 0", ":surveyed < 0"),
    caughtBy: [queueTest("tenants::the_job_of_a_dead_run_keeps_its_priority")],
  },
  {
    name: "The directory misses an alert that is released",
    edits: [{ file: "src/store/alert/revise_alert.sql", find: "admitted_at = iif(:releases,", replace: "admitted_at = iif(:releases AND false," }],
    caughtBy: [queueTest("tenants::an_alert_is_sent_by_the_run_that_raised_it")],
  },
  {
    name: "The directory misses the end of a period",
    edits: inReopening("('max_running')"),
    caughtBy: [queueTest("tenants::runners_start_each_tenant_on_time_when_its_period_ends")],
  },
  {
    name: "The directory misses the end of a dead run's lease",
    edits: inReopening("('rate_limit')"),
    caughtBy: [queueTest("tenants::a_full_queue_goes_on_once_the_lease_of_a_dead_run_has_lapsed")],
  },
  {
    name: "The directory misses jobs that were moved by hand",
    edits: inEntering("step > 0", "false"),
    caughtBy: [queueTest("tenants::a_ready_job_that_is_moved_by_hand_is_found_by_the_survey_or_at_once_without_the_directory")],
  },
  {
    name: "The directory judges each full lane that the survey reaches",
    edits: inEntering("WHERE limited", "WHERE false"),
    caughtBy: [inBacklogs("cost_follows_the_jobs_that_run"), queueTest("tenants::ten_times_as_many_full_queues_cost_a_tick_no_more")],
  },
  {
    name: "The scan of lanes leaves urgent ones to their turn",
    edits: inScanning("WHERE nth > 0", "WHERE false"),
    caughtBy: [queueTest("tenants::lanes_that_are_yet_to_be_entered_keep_their_priorities_and_turns")],
  },
  {
    name: "The scan of lanes stops at those below priority 0",
    edits: inScanning("job.priority = 0", "job.priority <= 0"),
    caughtBy: [queueTest("tenants::lanes_that_are_yet_to_be_entered_keep_their_priorities_and_turns")],
  },
  {
    name: "The directory keeps blocked lanes open",
    edits: [{ file: "src/store/fragments/right_entries.sql", find: "iif({running}, NULL, {closed_by})", replace: "NULL" }],
    caughtBy: [inBacklogs("cost_follows_the_jobs_that_run")],
  },
] satisfies Fault[];
