import { useRef, useState } from "preact/hooks";
import { api } from "../api.ts";
import { Button, Failure, Header, Refresh } from "../components/basics.tsx";
import { withFields } from "../components/form.ts";
import { CountDialog, LimitsDialog, RemoveDialog } from "../components/queue-dialogs.tsx";
import { isOnlyPattern, QueueRate, QueueRunning, QueueStatus } from "../components/queue-limits.tsx";
import { type Column, Table } from "../components/table.tsx";
import { count } from "../format.ts";
import { type List, useList } from "../hooks/use-list.ts";
import { useRowChange } from "../hooks/use-row-change.ts";
import { useTask } from "../hooks/use-task.ts";
import { href, navigate } from "../route.ts";
import type { Queue, Queues } from "../types.ts";

export function QueuesPage({ query }: { query: URLSearchParams }) {
  const search = query.get("search") ?? "";
  const show = (wanted: string) => navigate("queues", { search: wanted });
  const { error, start } = useTask();
  // One may want to pause a queue before it has jobs. It is then searched for, since it may belong on a later page.
  const add = withFields(({ name = "" }) => start(() => api.changeQueue(name, {}).then(() => show(name))));
  return (
    <>
      <Header title="Queues">
        <form class="actions" onSubmit={add}>
          <input name="name" size={14} aria-label="Queue to add" placeholder="Name, or prefix*" autocapitalize="off" required />
          <button>Add queue</button>
        </form>
      </Header>
      <Failure error={error} />
      <Matches key={search} search={search} onSearch={show} />
    </>
  );
}

function Matches({ search, onSearch }: { search: string; onSearch: (search: string) => void }) {
  const [answer, setAnswer] = useState<Queues>();
  const [isAsking, setAsking] = useState(false);
  const mayCountExactly = useRef(false);
  const list = useList(async (cursor) => {
    // The cost was agreed to for one request.
    const exact = mayCountExactly.current;
    mayCountExactly.current = false;
    const answer = await api.queues({ search, exact, cursor });
    setAnswer(answer);
    return { items: answer.queues, next: answer.next_cursor };
  });
  const countExactly = () => {
    mayCountExactly.current = true;
    setAsking(false);
    return list.reload();
  };
  const hasBounds = answer?.complete === false || list.page?.items.some((queue) => queue.ready.more);

  const columns: Column<Queue>[] = [
    ["Queue", (queue) => <Name queue={queue} />, "wide"],
    ["Status", (queue) => <QueueStatus queue={queue} />],
    ["Ready", (queue) => <Backlog queue={queue} state="ready" />, "number"],
    ["Scheduled", (queue) => <Backlog queue={queue} state="scheduled" />, "number"],
    ["Blocked", (queue) => <Backlog queue={queue} state="blocked" />, "number"],
    ["Running", (queue) => <QueueRunning queue={queue} />, "number"],
    ["Rate limit", (queue) => <QueueRate queue={queue} />, "number"],
    ["Actions", (queue) => <Actions queue={queue} list={list} />, "buttons"],
  ];
  const empty = search ? "No queue was found by that name." : "No queue has pending jobs or limits.";
  return (
    <>
      <div class="header">
        <form class="actions filters" onSubmit={withFields(({ search = "" }) => onSearch(search))}>
          <input name="search" aria-label="Search queues" placeholder="Part of a name" autocapitalize="off" defaultValue={search} />
          <button>Search</button>
          {search && <Button class="quiet" onClick={() => onSearch("")}>Clear</Button>}
        </form>
        <div class="actions">
          {hasBounds && <Button busy={list.busy} onClick={() => setAsking(true)}>Count exactly…</Button>}
          <Refresh of={list} />
        </div>
      </div>
      {hasBounds && (
        <p class="muted small">
          A count with + is a lower bound: counting stopped there to save D1 reads.
          {!answer?.complete && " A queue whose jobs all lie past that point may be missing."}
        </p>
      )}
      <Table list={list} columns={columns} keyOf={(queue) => queue.name} empty={empty} />
      {isAsking && answer && <CountDialog jobsAtMost={answer.jobs_at_most} onCount={countExactly} onClose={() => setAsking(false)} />}
    </>
  );
}

function Name({ queue }: { queue: Queue }) {
  const { name, is_pattern } = queue;
  return (
    <>
      {isOnlyPattern(queue) ? <span class="name">{name}</span> : <a class="name" href={href("jobs", { queue: name })}>{name}</a>}
      {is_pattern && <span class="muted small listed">pattern</span>}
    </>
  );
}

function Backlog({ queue, state }: { queue: Queue; state: "ready" | "scheduled" | "blocked" }) {
  if (isOnlyPattern(queue)) return <span class="muted">–</span>;
  const jobs = queue[state];
  return jobs.count || jobs.more ? <a href={href("jobs", { state, queue: queue.name })}>{count(jobs)}</a> : <span class="muted">0</span>;
}

function Actions({ queue, list }: { queue: Queue; list: List<Queue> }) {
  const [dialog, setDialog] = useState<"limits" | "remove">();
  const close = () => setDialog(undefined);
  const show = (saved: Queue) => {
    // The counts on the page go further than those that come with one queue.
    const update = ({ ready, scheduled, blocked }: Queue) => ({ ...saved, ready, scheduled, blocked });
    list.edit((items) => items.map((each) => (each.name === queue.name ? update(each) : each)));
  };
  const showSaved = (saved: Queue) => {
    show(saved);
    // A pattern changes the other rows too.
    if (saved.is_pattern) void list.reload();
  };
  const { busy, error, change } = useRowChange("queue", () => api.queue(queue.name).then(show), list.loads);
  // Its own row cannot lift a pattern's pause, but can outlast it.
  const pause = queue.in_effect.paused_by.length > 0 ? "Pause too" : "Pause";
  // A resume lets jobs start, so it depends on the limits that were shown. A pause is safe whatever they are.
  const { name, paused, max_running, rate_limit, rate_period_ms } = queue;
  const seen = paused ? { max_running, rate_limit, rate_period_ms } : undefined;
  const toggle = () => change(() => api.changeQueue(name, { paused: !paused }, seen).then(showSaved));
  return (
    <>
      <div class="actions">
        <Button class="toggle" busy={busy} onClick={toggle}>{queue.paused ? "Resume" : pause}</Button>
        <Button onClick={() => setDialog("limits")}>Limits…</Button>
        <Button class={queue.has_row ? "" : "absent"} onClick={() => setDialog("remove")}>Remove…</Button>
      </div>
      <Failure error={error} />
      {dialog === "limits" && <LimitsDialog queue={queue} onSaved={showSaved} onReread={show} onClose={close} />}
      {dialog === "remove" && <RemoveDialog queue={queue} onRemoved={list.reload} onReread={show} onClose={close} />}
    </>
  );
}
