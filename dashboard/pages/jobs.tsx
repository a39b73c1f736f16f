import { api, type Verb } from "../api.ts";
import { Header, Refresh } from "../components/basics.tsx";
import { BulkAction } from "../components/bulk-action.tsx";
import { withFields } from "../components/form.ts";
import { JOB_COLUMNS } from "../components/job-columns.tsx";
import { Table } from "../components/table.tsx";
import { words } from "../format.ts";
import { useList } from "../hooks/use-list.ts";
import { href, navigate } from "../route.ts";
import { type Filter, PARTS_OF_PENDING, STATES } from "../types.ts";

const PENDING = ["pending", ...PARTS_OF_PENDING];
const TABS = [undefined, ...STATES.flatMap((state) => (state === "pending" ? PENDING : state))];

const BULK_VERBS = new Map<string | undefined, Verb[]>([
  ...PENDING.map((state): [string, Verb[]] => [state, ["cancel"]]),
  ["failed", ["retry", "cancel"]],
  ["unknown", ["retry"]],
  ["cancelled", ["retry"]],
]);

export function JobsPage({ query }: { query: URLSearchParams }) {
  const field = (name: string) => query.get(name) || undefined;
  const filter = { state: field("state"), kind: field("kind"), queue: field("queue") };
  return (
    <>
      <Header title="Jobs">
        <form class="actions" onSubmit={withFields(({ id }) => navigate(`jobs/${id}`))}>
          <input name="id" class="short" aria-label="Job id" placeholder="Job id" inputMode="numeric" pattern="-?\d+" required />
          <button>Open</button>
        </form>
      </Header>
      <nav class="tabs" aria-label="State">
        {TABS.map((state) => (
          <a key={state} href={href("jobs", { ...filter, state })} aria-current={state === filter.state ? "page" : undefined}>
            {words(state ?? "all")}
          </a>
        ))}
      </nav>
      <Matches key={href("jobs", filter)} filter={filter} />
    </>
  );
}

function Matches({ filter }: { filter: Filter }) {
  const list = useList((cursor) => api.jobs(filter, cursor));
  const { state, kind, queue } = filter;
  const mayMatch = list.page && (list.page.items.length > 0 || list.page.next);
  const verbs = (mayMatch && BULK_VERBS.get(state)) || [];
  const empty = state || kind || queue ? "No job matches." : <>No jobs yet. Enqueue one with <code>INSERT INTO d1q_jobs</code>.</>;
  return (
    <>
      <div class="header">
        <form class="actions filters" onSubmit={withFields((fields) => navigate("jobs", { state, ...fields }))}>
          <input name="kind" aria-label="Kind" placeholder="Kind" autocapitalize="off" defaultValue={kind} />
          <input name="queue" aria-label="Queue" placeholder="Queue" autocapitalize="off" defaultValue={queue} />
          <button>Filter</button>
          {(kind || queue) && <a href={href("jobs", { state })}>Clear</a>}
        </form>
        <div class="actions">
          {verbs.map((verb) => <BulkAction key={verb} verb={verb} filter={filter} onChanged={list.reload} />)}
          <Refresh of={list} />
        </div>
      </div>
      <Table list={list} columns={JOB_COLUMNS} keyOf={(job) => job.id} empty={empty} />
    </>
  );
}
