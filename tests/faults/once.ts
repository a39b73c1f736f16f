import { type Fault, inStorms } from "../../scripts/faults/fault.ts";

export default [
  {
    name: "once overwrites its record",
    edits: [{ file: "src/store/operation/record.sql", find: "INTO d1q_operations", replace: "OR REPLACE INTO d1q_operations" }],
    caughtBy: [inStorms("operations_apply_once")],
  },
  {
    name: "once ignores the record that it reads after an error",
    edits: [{ file: "src/api/once.rs", find: "record.receipt.is_some()", replace: "false" }],
    caughtBy: [inStorms("answers_are_true")],
  },
  {
    name: "once does not record a rejection",
    edits: [{ file: "src/api/once.rs", find: "is_final.then(|| operation::reject(&operation.id))", replace: "None" }],
    caughtBy: [inStorms("rejections_are_final")],
  },
] satisfies Fault[];
