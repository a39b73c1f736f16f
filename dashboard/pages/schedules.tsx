import { api } from "../api.ts";
import { Header, Refresh, Time } from "../components/basics.tsx";
import { type Column, Table } from "../components/table.tsx";
import { useList } from "../hooks/use-list.ts";
import { href } from "../route.ts";
import type { Schedule } from "../types.ts";

const COLUMNS: Column<Schedule>[] = [
  [
    "Schedule",
    ({ name, declared, skip_if_pending, error }) => (
      <>
        <span class="name">{name}</span>
        {!!declared && <span class="badge plain listed">in code</span>}
        {!!skip_if_pending && <span class="badge plain listed">skips if pending</span>}
        {error && <div class="problem">{error}</div>}
      </>
    ),
    "wide",
  ],
  ["Cron", ({ cron }) => <code class="clipped" title={cron ?? ""}>{cron}</code>],
  ["Time zone", ({ timezone }) => <span class="clipped">{timezone}</span>],
  ["Kind", ({ kind, queue }) => <a class="clipped" href={href("jobs", { kind, queue })}>{kind}</a>],
  ["Queue", ({ queue }) => <span class="clipped">{queue}</span>],
  ["Last", ({ last_slot }) => <Time at={last_slot} />, "number"],
  ["Next", ({ next_at, error }) => <Time at={error ? null : next_at} />, "number"],
];

export function SchedulesPage() {
  const list = useList(api.schedules);
  const empty = <>No schedules. Add a row to <code>d1q_schedules</code>, or declare one in code.</>;
  return (
    <>
      <Header title="Schedules"><Refresh of={list} /></Header>
      <Table list={list} columns={COLUMNS} keyOf={(schedule) => schedule.name} empty={empty} />
    </>
  );
}
