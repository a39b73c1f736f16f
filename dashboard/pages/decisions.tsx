import { api } from "../api.ts";
import { Header, Refresh } from "../components/basics.tsx";
import { BulkAction } from "../components/bulk-action.tsx";
import { useJobActions } from "../components/job-actions.tsx";
import { JOB_COLUMNS } from "../components/job-columns.tsx";
import { type Column, Table } from "../components/table.tsx";
import { useList } from "../hooks/use-list.ts";
import type { JobSummary } from "../types.ts";

export function DecisionsPage() {
  const unknown = useList((cursor) => api.jobs({ state: "unknown" }, cursor));
  const failed = useList((cursor) => api.jobs({ state: "failed" }, cursor));
  const reload = () => Promise.all([unknown.reload(), failed.reload()]);
  const { buttons, feedback } = useJobActions(reload);
  const columns: Column<JobSummary>[] = [
    ...JOB_COLUMNS.filter(([title]) => title !== "State"),
    ["Actions", (job) => <div class="actions">{buttons(job)}</div>, "buttons"],
  ];
  return (
    <>
      <Header title="Needs a decision">
        <Refresh of={{ busy: unknown.busy || failed.busy, reload }} />
      </Header>
      <div class="pinned stack">{feedback}</div>
      <div>
        <h2>Unknown</h2>
        <p class="muted">These may have taken effect. Check with the system that each one calls, then mark what happened.</p>
      </div>
      <Table list={unknown} columns={columns} keyOf={(job) => job.id} empty="No job has an unknown outcome." />
      <div class="header">
        <div>
          <h2>Failed</h2>
          <p class="muted">These stay until you retry or cancel them.</p>
        </div>
        {!!failed.page?.items.length && <BulkAction verb="retry" filter={{ state: "failed" }} onChanged={failed.reload} />}
      </div>
      <Table list={failed} columns={columns} keyOf={(job) => job.id} empty="No job has failed." />
    </>
  );
}
