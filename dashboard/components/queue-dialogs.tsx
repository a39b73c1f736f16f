import { useState } from "preact/hooks";
import { api } from "../api.ts";
import { exactDuration, number, plural } from "../format.ts";
import { useTask } from "../hooks/use-task.ts";
import type { Limits, Queue } from "../types.ts";
import { Button, Failure } from "./basics.tsx";
import { Dialog } from "./dialog.tsx";
import { withFields } from "./form.ts";

/** tests/workerd/dashboard-queues.test.mjs holds an exact count to this. */
const ROWS_READ_PER_JOB = 5;
const DEFAULT_PERIOD_MS = 60_000;

interface Props {
  queue: Queue;
  onClose: () => void;
}

/** Only what was edited, so that it does not undo what someone else has changed meanwhile. */
function edits(queue: Queue, { running, starts, seconds }: Record<string, string>): Partial<Limits> {
  const max_running = running ? Number(running) : null;
  const rate_limit = starts ? Number(starts) : null;
  const rate_period_ms = Math.round(Number(seconds) * 1000);
  const isNewRate = rate_limit !== null && queue.rate_limit === null;
  return {
    ...(max_running !== queue.max_running && { max_running }),
    ...(rate_limit !== queue.rate_limit && { rate_limit }),
    ...((isNewRate || rate_period_ms !== (queue.rate_period_ms ?? DEFAULT_PERIOD_MS)) && { rate_period_ms }),
  };
}

/** What an empty field stands for. */
function inherited(queue: Queue, limit: string | number | null, row: string | null): string {
  return row === null || row === queue.name ? "Not set" : `${limit}, from ${row}`;
}

export function LimitsDialog({ queue: latest, onSaved, onClose }: Props & { onSaved: (queue: Queue) => void }) {
  // Edits are judged against what the fields began with, even if the list is reloaded behind them.
  const [queue] = useState(latest);
  const { busy, error, start } = useTask();
  const save = withFields((fields) =>
    start(async () => {
      onSaved(await api.changeQueue(queue.name, edits(queue, fields)));
      onClose();
    }),
  );
  const seconds = (queue.rate_period_ms ?? DEFAULT_PERIOD_MS) / 1000;
  const { max_running, max_running_from, rate_limit, rate_period_ms, rate_from } = queue.in_effect;
  const rate = rate_limit && rate_period_ms && `${number(rate_limit)} in ${exactDuration(rate_period_ms)}`;
  return (
    <Dialog title={`Limits of ${queue.name}`} onClose={onClose}>
      <form class="stack" onSubmit={save}>
        <p class="muted">
          {queue.is_pattern && "Each queue that it matches gets these limits separately. "}
          An empty field leaves that limit to any {queue.is_pattern && "shorter "}pattern that matches.
        </p>
        <label>
          Jobs running at once
          <input name="running" type="number" min={1} placeholder={inherited(queue, max_running, max_running_from)} defaultValue={queue.max_running?.toString()} />
        </label>
        <label>
          Starts in each period
          <input name="starts" type="number" min={1} placeholder={inherited(queue, rate, rate_from)} defaultValue={queue.rate_limit?.toString()} />
        </label>
        <label>
          Period, in seconds
          <input name="seconds" type="number" min={0.001} step="any" required defaultValue={`${seconds}`} />
        </label>
        <Failure error={error} />
        <div class="actions">
          <Button onClick={onClose}>Back</Button>
          <button class="primary" aria-disabled={busy}>Save</button>
        </div>
      </form>
    </Dialog>
  );
}

export function RemoveDialog({ queue, onRemoved, onClose }: Props & { onRemoved: () => unknown }) {
  const { busy, error, start } = useTask();
  const remove = () =>
    start(async () => {
      await api.removeQueue(queue.name);
      onClose();
      onRemoved();
    });
  return (
    <Dialog title={`Remove ${queue.name}?`} onClose={onClose}>
      <p>
        This removes its pause and its limits, so <b>any jobs that they hold back will start</b>, unless another row
        holds them too. No job is deleted, and a queue is listed for as long as it has pending jobs.
      </p>
      <Failure error={error} />
      <div class="actions">
        <Button onClick={onClose}>Back</Button>
        <Button class="primary" busy={busy} onClick={remove}>Remove</Button>
      </div>
    </Dialog>
  );
}

export function CountDialog({ jobsAtMost, onCount, onClose }: { jobsAtMost: number; onCount: () => unknown; onClose: () => void }) {
  return (
    <Dialog title="Count every pending job?" onClose={onClose}>
      <p>
        The database holds at most {plural(jobsAtMost, "job")}. If all are pending, counting them reads up to
        about <b>{number(jobsAtMost * ROWS_READ_PER_JOB)} rows</b>. Jobs that have ended cost nothing.
      </p>
      <p class="muted">The Free plan has 5 million reads a day. The database does nothing else while it counts.</p>
      <div class="actions">
        <Button onClick={onClose}>Back</Button>
        <Button class="primary" onClick={onCount}>Count</Button>
      </div>
    </Dialog>
  );
}
