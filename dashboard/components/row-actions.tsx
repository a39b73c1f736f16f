import type { JobList } from "../hooks/use-job-list.ts";
import { useTask } from "../hooks/use-task.ts";
import { actionsFor, isDecidedByStep } from "../job-actions.ts";
import { href } from "../route.ts";
import type { JobSummary } from "../types.ts";
import { Notice } from "./basics.tsx";
import { isGone, useJobActions } from "./job-actions.tsx";

/** A row's buttons, with what came of them beneath. */
export function RowActions({ job, list }: { job: JobSummary; list: JobList }) {
  const { error, start } = useTask();
  const { button, feedback } = useJobActions(() => start(() => list.reloadRow(job.id)));
  return (
    <div class="row-actions">
      {!isGone(error) && (
        <div class="actions">
          {isDecidedByStep(job) && <a href={href(`jobs/${job.id}`)}>Decide its step</a>}
          {actionsFor(job).map((action) => button(action, job))}
        </div>
      )}
      {feedback}
      {error && !isGone(error) && <Notice tone="warn">This row may be out of date. {error.message}</Notice>}
    </div>
  );
}
