import { useState } from "preact/hooks";
import { api, type Limits } from "../api.ts";
import { exactDuration, number, plural } from "../format.ts";
import { useRowChange } from "../hooks/use-row-change.ts";
import type { Queue } from "../types.ts";
import { Button, Facts, Failure } from "./basics.tsx";
import { Dialog } from "./dialog.tsx";
import { withFields } from "./form.ts";

/** tests/workerd/dashboard-queues.test.mjs holds an exact count to this. */
const ROWS_READ_PER_JOB = 5;
const DEFAULT_PERIOD_MS = 60_000;
/** The API's bound on each limit. As a period, it is 100 years. */
const LARGEST = 3_155_760_000_000;

interface Props {
  queue: Queue;
  onReread: (queue: Queue) => void;
  onClose: () => void;
}

/** Holds the queue as the dialog shows it, even if the list is reloaded behind it, until a change finds that stale. */
function useShownQueue({ queue: first, onReread }: Props) {
  const [queue, setQueue] = useState(first);
  const reread = async () => {
    const fresh = await api.queue(queue.name);
    setQueue(fresh);
    onReread(fresh);
  };
  return { queue, ...useRowChange("queue", reread) };
}

const rateOf = ({ rate_limit, rate_period_ms }: Limits) => (rate_limit && rate_period_ms ? `${number(rate_limit)} in ${exactDuration(rate_period_ms)}` : null);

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

/** The limits that `edited` replaces. A rate's two halves mean nothing apart. */
function replaced({ max_running, rate_limit, rate_period_ms }: Queue, edited: Partial<Limits>): Partial<Limits> {
  return {
    ...("max_running" in edited && { max_running }),
    ...(("rate_limit" in edited || "rate_period_ms" in edited) && { rate_limit, rate_period_ms }),
  };
}

/** Refuses what the API would, in the form's own words and units. The browser has checked the lower bounds. */
function check({ max_running, rate_limit, rate_period_ms }: Partial<Limits>): void {
  const tooMany = (label: string) => new Error(`“${label}” is too large. Leave it empty to set no limit.`);
  if ((max_running ?? 0) > LARGEST) throw tooMany("Jobs running at once");
  if ((rate_limit ?? 0) > LARGEST) throw tooMany("Starts in each period");
  if ((rate_period_ms ?? 0) > LARGEST) throw new Error("The period can be at most 100 years.");
}

/** What an empty field stands for. */
function inherited(queue: Queue, limit: string | number | null, row: string | null): string {
  return row === null || row === queue.name ? "Not set" : `${limit}, from ${row}`;
}

export function LimitsDialog(props: Props & { onSaved: (queue: Queue) => void }) {
  const { onSaved, onClose } = props;
  const { queue, busy, error, change } = useShownQueue(props);
  const save = withFields((fields) =>
    change(async () => {
      const edited = edits(queue, fields);
      check(edited);
      onSaved(await api.changeQueue(queue.name, edited, replaced(queue, edited)));
      onClose();
    }),
  );
  const seconds = (queue.rate_period_ms ?? DEFAULT_PERIOD_MS) / 1000;
  const { max_running, max_running_from, rate_from } = queue.in_effect;
  return (
    <Dialog title={`Limits of ${queue.name}`} onClose={onClose}>
      <form key={`${queue.max_running} ${queue.rate_limit} ${seconds}`} class="stack" onSubmit={save}>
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
          <input name="starts" type="number" min={1} placeholder={inherited(queue, rateOf(queue.in_effect), rate_from)} defaultValue={queue.rate_limit?.toString()} />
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

export function RemoveDialog(props: Props & { onRemoved: () => unknown }) {
  const { onRemoved, onClose } = props;
  const { queue, busy, error, change } = useShownQueue(props);
  const remove = () =>
    change(async () => {
      await api.removeQueue(queue);
      onClose();
      onRemoved();
    });
  return (
    <Dialog title={`Remove ${queue.name}?`} onClose={onClose}>
      <Facts
        facts={[
          ["Paused", queue.paused ? "yes" : "no"],
          ["Jobs running at once", queue.max_running && number(queue.max_running)],
          ["Rate limit", rateOf(queue)],
        ]}
      />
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
