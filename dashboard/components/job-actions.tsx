import { useState } from "preact/hooks";
import { api, ApiError } from "../api.ts";
import { useTask } from "../hooks/use-task.ts";
import type { JobSummary, State } from "../types.ts";
import { Button, Notice } from "./basics.tsx";
import { Dialog } from "./dialog.tsx";

interface Action {
  label: string;
  /** In the past tense, so that it stays true whatever the job does next. */
  done: string;
  /** If given, the action is confirmed first. */
  warning?: string;
  send(job: JobSummary): Promise<unknown>;
}

const RETRY: Action = { label: "Retry", done: "was put back in its queue", send: (job) => api.changeJob("retry", job) };
const CANCEL: Action = { label: "Cancel job", done: "was cancelled", send: (job) => api.changeJob("cancel", job) };
const RETRY_IN_DOUBT: Action = { ...RETRY, warning: "It may already have taken effect, and would then do so twice." };
const RUN_NOW: Action = { ...RETRY, label: "Run now", done: "was made due" };
const DISCARD: Action = { ...CANCEL, warning: "It will no longer hold up jobs that follow its group, and will be pruned in time." };
const WITHDRAW: Action = { ...CANCEL, warning: "It will commit nothing. A request that it has already sent cannot be recalled." };
const WITHDRAW_MEMBER: Action = { ...CANCEL, warning: `${WITHDRAW.warning} Jobs that follow its group will start without it.` };
const resolve = (state: "succeeded" | "failed", warning: string): Action => ({
  label: `Mark ${state}`,
  done: `was marked ${state}`,
  warning,
  send: (job) => api.resolveJob(state, job),
});

const ACTIONS: Record<State, Action[]> = {
  pending: [WITHDRAW],
  succeeded: [{ ...RETRY, warning: "It has already succeeded, so its effects will happen a second time." }],
  failed: [RETRY, DISCARD],
  cancelled: [RETRY],
  unknown: [
    resolve("succeeded", "Do this if you have seen that it took effect. It will not run again."),
    resolve("failed", "Do this if you have seen that it did not take effect. You can still retry it afterwards."),
    RETRY_IN_DOUBT,
    DISCARD,
  ],
};

/** A step keeps its own time, so a job that was made due would only go back to waiting. */
const WAITS_OF_STEPS = ["sleeping", "awaiting_event", "awaiting_child", "step_backoff"];

function actionsFor(job: JobSummary): Action[] {
  if (job.state === "cancelled" && job.may_have_taken_effect) return [RETRY_IN_DOUBT];
  if (job.state !== "pending") return ACTIONS[job.state];
  const cancel = job.group_key === null ? ACTIONS.pending : [WITHDRAW_MEMBER];
  if (WAITS_OF_STEPS.includes(job.waiting_reason ?? "")) return cancel;
  const isDelayed = job.due_at === null ? job.waiting_reason === "parked" : job.due_at > Date.now();
  return isDelayed ? [RUN_NOW, ...cancel] : cancel;
}

/** Gives a job's buttons, and the `feedback` for the page to place, which outlives the job's row in a list. */
export function useJobActions(reload: () => Promise<unknown>) {
  // Holds the job as it was at the click, so a poll behind the dialog cannot change the version that is sent.
  const [asking, setAsking] = useState<[Action, JobSummary]>();
  const [done, setDone] = useState<string>();
  const { busy, error, start } = useTask();

  const perform = (action: Action, job: JobSummary) =>
    start(async () => {
      setAsking(undefined);
      setDone(undefined);
      await action.send(job).finally(reload);
      setDone(`Job ${job.id} ${action.done}.`);
    });

  const buttons = (job: JobSummary) =>
    actionsFor(job).map((action) => (
      <Button key={action.label} busy={busy} onClick={() => (action.warning ? setAsking([action, job]) : perform(action, job))}>
        {action.label}
      </Button>
    ));

  const feedback = (
    <>
      {done && <Notice tone="good">{done}</Notice>}
      {error && <Notice tone="bad">{explainRefusal(error)}</Notice>}
      {asking && (
        <Dialog title={`Job ${asking[1].id}`} onClose={() => setAsking(undefined)}>
          <p>{asking[0].warning}</p>
          <div class="actions">
            <Button onClick={() => setAsking(undefined)}>Back</Button>
            <Button class="primary" onClick={() => perform(...asking)}>{asking[0].label}</Button>
          </div>
        </Dialog>
      )}
    </>
  );
  return { buttons, feedback };
}

export const isStale = (error: Error | undefined) => error instanceof ApiError && error.status === 412;
export const isGone = (error: Error | undefined) => error instanceof ApiError && error.status === 404;

export function explainRefusal(error: Error): string {
  if (isGone(error)) return "Nothing was changed: this job has been deleted.";
  return isStale(error)
    ? "Nothing was changed: a run or another person changed this job after you loaded it. Check how it stands now, and try again if you still want to."
    : error.message;
}
