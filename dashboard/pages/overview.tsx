import { useEffect, useState } from "preact/hooks";
import { api } from "../api.ts";
import { Banner } from "../components/banner.tsx";
import { Button, Facts, Failure, Header, Loading, Notice, Refresh, Resting, Time } from "../components/basics.tsx";
import { FirstStep } from "../components/first-step.tsx";
import { Kinds } from "../components/kinds.tsx";
import { Plot } from "../components/plot.tsx";
import { Tiles } from "../components/tiles.tsx";
import { Trend } from "../components/trend.tsx";
import { count, duration, number, plural, time, words } from "../format.ts";
import { usePolling } from "../hooks/use-polling.ts";
import { useResource } from "../hooks/use-resource.ts";
import { useTask } from "../hooks/use-task.ts";
import { href } from "../route.ts";
import type { Overview } from "../types.ts";

const TOTALS = ["succeeded", "retried", "failed", "unknown", "reclaimed", "lost_leases", "uncertain_writes"] as const;

/** After a run is started by hand, the page looks again after each of these, for as long as jobs are running. */
const FOLLOW_UPS_MS = [1500, 3000, 6000, 10_000, 10_000];

export function OverviewPage() {
  const overview = useResource(api.overview);
  const resting = usePolling(overview.reload);
  // A reload clears the error as it begins, but what is shown stays old until one succeeds.
  const [outdated, setOutdated] = useState<Overview>();
  if (overview.error && outdated !== overview.value) setOutdated(overview.value);
  const isOutdated = outdated !== undefined && outdated === overview.value;
  const waking = useTask();
  const [woken, setWoken] = useState(false);
  const [followUps, setFollowUps] = useState<number[]>([]);
  useEffect(() => {
    const [ms, ...later] = followUps;
    const isOver = followUps !== FOLLOW_UPS_MS && overview.value?.counts.running.count === 0;
    if (ms === undefined || isOver) return;
    const timer = setTimeout(async () => {
      await overview.reload();
      setFollowUps(later);
    }, ms);
    return () => clearTimeout(timer);
  }, [followUps]);
  const wake = () =>
    waking.start(async () => {
      setWoken(false);
      setFollowUps([]);
      await api.wake();
      setWoken(true);
      await overview.reload();
      setFollowUps(FOLLOW_UPS_MS);
    });
  return (
    <>
      <Header title="Overview">
        {overview.value && <span class="muted small">As of {time(overview.value.now)}</span>}
        <Button busy={waking.busy} onClick={wake}>Start a run</Button>
        <Refresh of={overview} />
      </Header>
      {resting && <Resting />}
      {woken && overview.value && <Woken {...overview.value.writes} />}
      <Failure error={waking.error ?? overview.error} />
      {isOutdated && <Notice tone="warn">What follows is from {time(outdated.now)}, and may no longer hold.</Notice>}
      {overview.value ? <Summary overview={overview.value} isCurrent={!isOutdated && !resting} /> : !overview.error && <Loading />}
    </>
  );
}

function Woken({ today, allowance }: Overview["writes"]) {
  if (allowance !== null && today >= allowance) return <Notice tone="warn">A run was asked for, but it can start no job until the day's writes allow it.</Notice>;
  return <Notice tone="info">A run was started. <a href={href("runs")}>See runs</a></Notice>;
}

function Summary({ overview, isCurrent }: { overview: Overview; isCurrent: boolean }) {
  const { now, counts, claims, totals, oldest_due_ms, more_runs, trend, runners } = overview;
  const period = more_runs ? `the last ${overview.activity.length} min` : "the last hour";
  const isUnused = trend.length === 0 && Object.values(totals).every((total) => total === 0);
  const atWork = runners.reduce((jobs, runner) => jobs + runner.at_work, 0);
  return (
    <>
      <Banner overview={overview} isCurrent={isCurrent} />
      {isUnused && <FirstStep />}
      <Tiles counts={counts} claims={claims} />
      <Plot activity={overview.activity} now={now} />
      <Kinds kinds={overview.kinds} period={period} />
      <div class="columns">
        <div class="stack">
          {trend.length > 0 && <Trend trend={trend} now={now} />}
          <section class="card">
            <h2>Now</h2>
            <Facts
              facts={[
                ["Last tick", overview.last_tick_at ? <Time at={overview.last_tick_at} /> : "never"],
                ["Longest wait of a due job", oldest_due_ms ? duration(oldest_due_ms) : "none"],
                ["Runners at work", runners.length > 0 ? `${number(runners.length)}, with ${plural(atWork, "job")}` : "none"],
                ["Dead runs in the last hour", <a href={href("runs")}>{count({ count: overview.dead_runs, more: more_runs })}</a>],
              ]}
            />
          </section>
        </div>
        <div class="stack">
          <Writes {...overview.writes} />
          <section class="card">
            <h2>All time</h2>
            <Facts facts={TOTALS.map((name) => [words(name), number(totals[name])])} />
          </section>
        </div>
      </div>
    </>
  );
}

function Writes({ today, allowance }: Overview["writes"]) {
  return (
    <section class="card">
      <div class="header">
        <h2>Rows written today</h2>
        <span><b>{number(today)}</b> <span class="muted">{allowance ? `of ${number(allowance)}` : "with no daily limit"}</span></span>
      </div>
      {!!allowance && (
        <>
          <progress class={today >= allowance * 0.8 ? "bad" : "info"} aria-label="Daily allowance used" value={today} max={allowance} />
          <p class="muted small">{today >= allowance ? "Spent: no job starts" : "If it is reached, no job starts"} until midnight UTC.</p>
        </>
      )}
    </section>
  );
}
