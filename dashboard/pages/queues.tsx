import { useState } from "preact/hooks";
import { api } from "../api.ts";
import { Badge, Button, Failure, Header, Refresh } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { withFields } from "../components/form.ts";
import { type Column, Table } from "../components/table.tsx";
import { count, exactDuration, number } from "../format.ts";
import { useList } from "../hooks/use-list.ts";
import { useTask } from "../hooks/use-task.ts";
import { href } from "../route.ts";
import type { Queue } from "../types.ts";

export function QueuesPage() {
  const list = useList(api.queues);
  const [editing, setEditing] = useState<Queue>();
  const { busy, error, start } = useTask();
  const toggle = (queue: Queue) =>
    start(async () => list.replace(queue, await api.changeQueue(queue.name, { paused: !queue.paused })));
  // The list leaves out a queue with no due jobs and no row, but one may want to pause it before its jobs are due.
  const add = withFields(({ name = "" }) => start(() => api.changeQueue(name, {}).then(list.reload)));

  const columns: Column<Queue>[] = [
    ["Queue", ({ name }) => <a class="name" href={href("jobs", { queue: name })}>{name}</a>, "wide"],
    ["Status", (queue) => <Badge status={queue.paused ? "paused" : "active"} />],
    ["Ready", (queue) => count(queue.ready), "number"],
    ["Running", ({ running, max_running }) => number(running) + (max_running ? ` of ${number(max_running)}` : ""), "number"],
    ["Rate limit", rate, "number"],
    [
      "Actions",
      (queue) => (
        <div class="actions">
          <Button busy={busy} onClick={() => toggle(queue)}>{queue.paused ? "Resume" : "Pause"}</Button>
          <Button onClick={() => setEditing(queue)}>Limits…</Button>
        </div>
      ),
      "buttons",
    ],
  ];
  return (
    <>
      <Header title="Queues">
        <form class="actions" onSubmit={add}>
          <input name="name" class="short" aria-label="Queue to add" placeholder="Name" autocapitalize="off" required />
          <button>Add queue</button>
        </form>
        <Refresh of={list} />
      </Header>
      <Failure error={error} />
      <Table list={list} columns={columns} keyOf={(queue) => queue.name} empty="No queue has due jobs or limits." />
      {editing && (
        <LimitsDialog queue={editing} onSaved={(saved) => list.replace(editing, saved)} onClose={() => setEditing(undefined)} />
      )}
    </>
  );
}

function rate({ rate_limit, rate_period_ms }: Queue) {
  return rate_limit && rate_period_ms ? `${number(rate_limit)} in ${exactDuration(rate_period_ms)}` : <span class="muted">none</span>;
}

function LimitsDialog({ queue, onSaved, onClose }: { queue: Queue; onSaved: (queue: Queue) => void; onClose: () => void }) {
  const { busy, error, start } = useTask();
  const save = withFields(({ running, starts, seconds }) =>
    start(async () => {
      const limits = {
        max_running: running ? Number(running) : null,
        rate_limit: starts ? Number(starts) : null,
        rate_period_ms: starts ? Math.round(Number(seconds) * 1000) : null,
      };
      onSaved(await api.changeQueue(queue.name, limits));
      onClose();
    }),
  );
  return (
    <Dialog title={`Limits of ${queue.name}`} onClose={onClose}>
      <form class="stack" onSubmit={save}>
        <label>
          Jobs running at once
          <input name="running" type="number" min={1} placeholder="No limit" defaultValue={queue.max_running?.toString()} />
        </label>
        <label>
          Starts in each period
          <input name="starts" type="number" min={1} placeholder="No limit" defaultValue={queue.rate_limit?.toString()} />
        </label>
        <label>
          Period, in seconds
          <input name="seconds" type="number" min={0.001} step="any" required defaultValue={`${(queue.rate_period_ms ?? 60_000) / 1000}`} />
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
