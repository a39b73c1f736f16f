import { type Fault, inStorms } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "Pruning ignores followers",
    edits: [{ file: "src/store/fragments/is_followed.sql", find: "job.group_key", replace: "job.group_key || ' of nobody'" }],
    caughtBy: [inStorms("only_expired_jobs_are_pruned")],
  },
  {
    name: "Pruning skips cancelled jobs",
    edits: [{ file: "src/store/fragments/sweeps.sql", find: `'["cancelled","succeeded"]'`, replace: `'["succeeded"]'` }],
    caughtBy: [inStorms("every_expired_job_is_pruned")],
  },
] satisfies Fault[];
