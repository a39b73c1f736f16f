import { type Fault, queueTest } from "../../scripts/faults/fault.ts";

const ONE_WAIT = queueTest("admin_decisions::an_event_for_a_wait_that_has_ended_or_has_one_answers_no_other");
const EACH_STEP = queueTest("admin_decisions::a_job_goes_on_only_once_each_of_its_steps_in_doubt_is_settled");

export default [
  {
    name: "An operator's event goes to any wait",
    edits: [{ file: "src/admin/jobs/add_event.sql", find: ":wait IS NULL OR", replace: "true OR" }],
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
    name: "A repeated request settles the next step",
    edits: [{ file: "src/store/edit/note_settled.sql", find: "version + 1", replace: "version" }],
    caughtBy: [EACH_STEP],
  },
] satisfies Fault[];
