import { useState } from "preact/hooks";
import { Button, Header, Refresh } from "../components/basics.tsx";
import { BulkAction } from "../components/bulk-action.tsx";
import { JOB_COLUMNS } from "../components/job-columns.tsx";
import { RowActions } from "../components/row-actions.tsx";
import { type Column, Table } from "../components/table.tsx";
import { count } from "../format.ts";
import { type JobList, useJobList } from "../hooks/use-job-list.ts";
import { historyEntry } from "../route.ts";
import type { JobSummary } from "../types.ts";

/** How many unknown jobs are shown at first, so that the failed ones below them are in sight. */
const FIRST_UNKNOWN = 3;
/** The entry of the tab's history in which the rest were asked for, so that Back returns to them. */
let unfoldedIn: number | undefined;

const columns = (list: JobList): Column<JobSummary>[] => [
  ...JOB_COLUMNS,
  ["Actions", (job) => <RowActions job={job} list={list} />, "buttons"],
];

export function DecisionsPage() {
  const unknown = useJobList({ state: "unknown" });
  const failed = useJobList({ state: "failed" });
  const reload = () => Promise.all([unknown.reload(), failed.reload()]);
  return (
    <>
      <Header title="Needs a decision">
        <Refresh of={{ busy: unknown.busy || failed.busy, reload }} />
      </Header>
      <div>
        <h2>Unknown</h2>
        <p class="muted">These may have taken effect. Check with the system that each one calls, then mark what happened.</p>
      </div>
      <UnknownJobs list={unknown} mayFold={failed.page?.items.length !== 0} />
      <div class="header">
        <div>
          <h2>Failed</h2>
          <p class="muted">These stay until you retry or cancel them.</p>
        </div>
        {!!failed.page?.items.length && <BulkAction verb="retry" filter={{ state: "failed" }} onChanged={failed.reload} />}
      </div>
      <Table list={failed} columns={columns(failed)} keyOf={(job) => job.id} empty="No job has failed." />
    </>
  );
}

function UnknownJobs({ list, mayFold }: { list: JobList; mayFold: boolean }) {
  const [isUnfolded, setUnfolded] = useState(() => unfoldedIn === historyEntry());
  const unfold = () => {
    unfoldedIn = historyEntry();
    setUnfolded(true);
  };
  const { items = [], next } = list.page ?? {};
  const hidden = mayFold && !isUnfolded ? items.slice(FIRST_UNKNOWN).length : 0;
  const shown = hidden > 0 ? { ...list, page: { items: items.slice(0, FIRST_UNKNOWN), next: null } } : list;
  return (
    <>
      <Table list={shown} columns={columns(list)} keyOf={(job) => job.id} empty="No job has an unknown outcome." />
      {hidden > 0 && <Button class="more" onClick={unfold}>Show the other {count({ count: hidden, more: !!next })}</Button>}
    </>
  );
}
