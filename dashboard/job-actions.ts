// What an operator can do to a job, and what each action warns of.
import { api } from "./api.ts";
import type { Job, JobSummary, State } from "./types.ts";

export interface Action {
  label: string;
  /** What the database did, in the past tense, so that it stays true whatever the job does next. */
  done(after: Job): string;
  /** If given, the action is confirmed first. */
  warning?: string;
  /** The label of a field for JSON, which the confirmation has. */
  field?: string;
  /** Whether it lets the job run, with the payload that is stored. */
  runs?: boolean;
  send(job: JobSummary, json: string | undefined): Promise<Job>;
}

const IN_DOUBT = "It may already have taken effect, and would then do so twice.";

const RETRY: Action = { label: "Retry", done: () => "was put back in its queue", runs: true, send: (job) => api.changeJob("retry", job) };
const CANCEL: Action = { label: "Cancel job", done: () => "was cancelled", send: (job) => api.changeJob("cancel", job) };
const RETRY_IN_DOUBT: Action = { ...RETRY, warning: IN_DOUBT };
const RUN_NOW: Action = { ...RETRY, label: "Run now", done: () => "was made due" };
const DISCARD: Action = { ...CANCEL, warning: "It will no longer hold up jobs that follow its group, and will be pruned in time." };
const WITHDRAW: Action = { ...CANCEL, warning: "It will commit nothing. A request that it has already sent cannot be recalled." };
const WITHDRAW_MEMBER: Action = { ...CANCEL, warning: `${WITHDRAW.warning} Jobs that follow its group will start without it.` };

const resolve = (state: "succeeded" | "failed", warning: string): Action => ({
  label: `Mark ${state}`,
  done: () => `was marked ${state}`,
  warning,
  send: (job) => api.resolveJob(state, job),
});

const MARK_SUCCEEDED = resolve("succeeded", "Do this if you have seen that it took effect. It will not run again.");
const SKIP_STEPS = resolve("succeeded", "Any steps that are left will then never run. Retry goes on with them.");
const MARK_FAILED = resolve("failed", "Do this if you have seen that it did not take effect. You can still retry it afterwards.");

export const settle = (seq: number, name: string): Action => ({
  label: "Mark succeeded",
  done: (after) => `had its step ${name} marked succeeded, and ${after.state === "pending" ? "goes on" : "has another in doubt"}`,
  warning: `Do this if you have seen that the step ${name} took effect. The job goes on from there. If the step would have committed any writes, make them by hand.`,
  field: "The step's value, as JSON, if it has one",
  runs: true,
  send: (job, value) => api.settleStep(seq, value, job),
});

export const retryFrom = (name: string, job: JobSummary): Action => ({
  label: `Retry from ${name}`,
  done: () => `was sent back to its step ${name}`,
  warning: `The step ${name} and all that ended after it run again, with their effects, once their undos have run.${job.may_have_taken_effect ? ` ${IN_DOUBT}` : ""}`,
  runs: true,
  send: (job) => api.retryFrom(name, job),
});

const ACTIONS: Record<State, Action[]> = {
  pending: [WITHDRAW],
  succeeded: [{ ...RETRY, warning: "It has already succeeded, so its effects will happen a second time." }],
  failed: [RETRY, DISCARD],
  cancelled: [RETRY],
  unknown: [MARK_FAILED, RETRY_IN_DOUBT, DISCARD],
};

/** A step keeps its own time, so a job that was made due would only go back to waiting. */
const WAITS_OF_STEPS = ["sleeping", "awaiting_event", "awaiting_child", "step_backoff"];

/** Whether to mark it succeeded would skip steps, so that only its page can say what to do. */
export const isDecidedByStep = (job: JobSummary) => job.state === "unknown" && job.step !== null;

/** A job's page knows its `cause`: the step in doubt, or null if there is none. */
export function actionsFor(job: JobSummary, cause?: { seq: number; name: string } | null): Action[] {
  if (isDecidedByStep(job)) return [...(cause ? [settle(cause.seq, cause.name)] : cause === null ? [SKIP_STEPS] : []), ...ACTIONS.unknown];
  if (job.state === "unknown") return [MARK_SUCCEEDED, ...ACTIONS.unknown];
  if (job.state === "cancelled" && job.may_have_taken_effect) return [RETRY_IN_DOUBT];
  if (job.state !== "pending") return ACTIONS[job.state];
  const cancel = job.group_key === null ? ACTIONS.pending : [WITHDRAW_MEMBER];
  if (WAITS_OF_STEPS.includes(job.waiting_reason ?? "")) return cancel;
  const isDelayed = job.due_at === null ? job.waiting_reason === "parked" : job.due_at > Date.now();
  return isDelayed ? [RUN_NOW, ...cancel] : cancel;
}
