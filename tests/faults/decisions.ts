import { type Fault, queueTest } from "../../scripts/faults/fault.ts";

const ONE_WAIT = queueTest("admin_decisions::an_event_for_a_wait_that_has_ended_or_has_one_answers_no_other");
const EACH_STEP = queueTest("admin_decisions::a_job_goes_on_only_once_each_of_its_steps_in_doubt_is_settled");

export default [
  {
    name: "An operator's event goes to any wait",
    edits: [{ file: "src/admin/jobs/add_event.sql", find: ":wait IS NULL OR", replace: ":wait IS NULL OR true OR" }],
    caughtBy: [ONE_WAIT],
  },
  {
    name: "An operator's event is stored beside one that waits",
    edits: [{ file: "src/admin/jobs/add_event.sql", find: " AND {next_event} IS NULL", replace: "" }],
    caughtBy: [ONE_WAIT],
  },
  {
    name: "A job goes on while a step is still in doubt",
    edits: [{ file: "src/store/edit/resume_settled.sql", find: "AND {step_is_in_doubt}", replace: "AND false" }],
    caughtBy: [EACH_STEP],
  },
  {
    name: "A settled step leaves its job's version as it was",
    edits: [{ file: "src/store/edit/note_settled.sql", find: "version + 1", replace: "version" }],
    caughtBy: [EACH_STEP],
  },
  {
    name: "Another wait takes an operator's event",
    edits: [{ file: "src/store/fragments/next_event.sql", find: "for_wait IS NULL OR", replace: "true OR" }],
    caughtBy: [queueTest("admin_decisions::an_event_goes_only_to_the_wait_that_it_was_sent_to")],
  },
  {
    name: "A settled step starts a failed one again",
    edits: [{ file: "src/store/edit/keep_failures.sql", find: "changes() = 1", replace: "false" }],
    caughtBy: [queueTest("admin_decisions::to_settle_a_step_does_not_start_one_that_failed_beside_it_again")],
  },
] satisfies Fault[];
