import { api } from "../api.ts";
import { Badge, Failure, Header, Loading, Notice, Refresh, Time } from "../components/basics.tsx";
import { withFields } from "../components/form.ts";
import { JsonText } from "../components/json-text.tsx";
import { type Column, Table } from "../components/table.tsx";
import { duration, number, words } from "../format.ts";
import { useList } from "../hooks/use-list.ts";
import { useResource } from "../hooks/use-resource.ts";
import { navigate } from "../route.ts";
import type { Run } from "../types.ts";

const COUNTS = ["succeeded", "retried", "failed", "rows_read", "rows_written"] as const;
const RARE_COUNTS = ["unknown", "reclaimed", "lost_leases", "uncertain_writes"] as const;

const COLUMNS: Column<Run>[] = [
  [
    "Run",
    ({ id, report, error, runner_error }) => (
      <>
        <code>{id}</code>
        {error && <div class="problem">{error}</div>}
        {runner_error && <div class="problem">Runners failed: {runner_error}</div>}
        {RARE_COUNTS.map((name) => !!report?.[name] && <div key={name} class="problem">{words(name)}: {report[name]}</div>)}
      </>
    ),
    "wide",
  ],
  ["Status", (run) => <Badge status={run.status} />],
  ["Source", (run) => (run.runner === null ? run.source : `runner ${run.runner}`)],
  ["Started", (run) => <Time at={run.started_at} />, "number"],
  ["Took", (run) => (run.ended_at ? duration(run.ended_at - run.started_at) : "–"), "number"],
  ...COUNTS.map((name): Column<Run> => [words(name), (run) => number(run.report?.[name] ?? 0), "number"]),
];

export function RunsPage({ operation }: { operation: string }) {
  const list = useList(api.runs);
  return (
    <>
      <Header title="Runs"><Refresh of={list} /></Header>
      <section class="card stack">
        <div>
          <h2>Was a write applied?</h2>
          <p class="muted">Give an id that was passed to <code>once</code>, or one from an <code>unknown_write</code> log line.</p>
        </div>
        <form class="actions filters" onSubmit={withFields((fields) => navigate("runs", fields))}>
          <input key={operation} name="operation" aria-label="Operation id" placeholder="Operation id" defaultValue={operation} required />
          <button>Look up</button>
        </form>
        {operation && <Lookup key={operation} id={operation} />}
      </section>
      <Table list={list} columns={COLUMNS} keyOf={(run) => run.id} empty="No runs in the last day." />
    </>
  );
}

function Lookup({ id }: { id: string }) {
  const { value, busy, error } = useResource(() => api.operation(id));
  if (!value || busy || error) return error ? <Failure error={error} /> : <Loading />;
  if (value.applied === null) {
    return <Notice tone="warn"><b>Not known.</b> It may yet land, or its record may have been pruned.</Notice>;
  }
  if (!value.applied) return <Notice tone="info"><b>Not applied.</b></Notice>;
  return (
    <>
      <Notice tone="good"><b>Applied</b> {value.created_at && <Time at={value.created_at} />}</Notice>
      <JsonText title="Result" text={value.result} />
    </>
  );
}
