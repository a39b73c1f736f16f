import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { ApiError } from "../api.ts";
import { useTask } from "../hooks/use-task.ts";
import type { Action } from "../job-actions.ts";
import type { Job, JobSummary } from "../types.ts";
import { Button, Failure, Notice } from "./basics.tsx";
import { Dialog } from "./dialog.tsx";
import { checkedJson, withFields } from "./form.ts";

/** While the payload's editor holds a change, `current` saves it. */
export interface Draft {
  current?: () => Promise<Job>;
}

/** It holds the job as it was at the click, so a poll behind the dialog cannot change the version that is sent. */
interface Choice {
  action: Action;
  job: JobSummary;
  save: Draft["current"];
}

export type ActionButton = (action: Action, job: JobSummary) => JSX.Element;

/** Gives a `button` for any action, and the `feedback` for the page to place, which outlives the job's row in a list. */
export function useJobActions(reload: () => Promise<unknown>, draft: Draft = {}) {
  const [asking, setAsking] = useState<Choice>();
  const [done, setDone] = useState<string>();
  const { busy, error, start } = useTask();

  const perform = ({ action, job, save }: Choice, json?: string) =>
    start(async () => {
      setAsking(undefined);
      setDone(undefined);
      const send = async () => action.send(save ? await save() : job, json);
      setDone(`Job ${job.id} ${action.done(await send().finally(reload))}.`);
    });

  const choose = (action: Action, job: JobSummary) => {
    const choice = { action, job, save: action.runs ? draft.current : undefined };
    return action.warning || choice.save ? setAsking(choice) : perform(choice);
  };

  const button: ActionButton = (action, job) => <Button key={action.label} busy={busy} onClick={() => choose(action, job)}>{action.label}</Button>;

  const feedback = (
    <>
      {done && <Notice tone="good">{done}</Notice>}
      {error && <Notice tone="bad">{explainRefusal(error)}</Notice>}
      {asking && <Confirmation choice={asking} onConfirm={(json) => perform(asking, json)} onClose={() => setAsking(undefined)} />}
    </>
  );
  return { button, feedback };
}

function Confirmation({ choice: { action, job, save }, onConfirm, onClose }: { choice: Choice; onConfirm(json?: string): unknown; onClose(): void }) {
  const { error, start } = useTask();
  const confirm = withFields(({ json }) => start(async () => onConfirm(json ? checkedJson(json, "value") : undefined)));
  return (
    <Dialog title={`Job ${job.id}`} onClose={onClose}>
      <form class="stack" onSubmit={confirm}>
        {action.warning && <p>{action.warning}</p>}
        {save && <p>The payload that you have edited is not saved yet. It will be saved first.</p>}
        {action.field && <label>{action.field}<textarea name="json" rows={2} spellcheck={false} autocapitalize="off" /></label>}
        <Failure error={error} />
        <div class="actions">
          <Button onClick={onClose}>Back</Button>
          <button class="primary">{action.label}</button>
        </div>
      </form>
    </Dialog>
  );
}

export const isStale = (error: Error | undefined) => error instanceof ApiError && error.status === 412;
export const isGone = (error: Error | undefined) => error instanceof ApiError && error.status === 404;

export function explainRefusal(error: Error): string {
  if (isGone(error)) return "Nothing was changed: this job has been deleted.";
  return isStale(error)
    ? "Nothing was changed: a run or another person changed this job after you loaded it. Check how it stands now, and try again if you still want to."
    : error.message;
}
