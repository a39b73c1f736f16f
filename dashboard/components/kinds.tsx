import type { ComponentChildren } from "preact";
import { duration, number } from "../format.ts";
import { href } from "../route.ts";
import type { KindCounts } from "../types.ts";

/** Tenths of a second matter here, which `duration` would drop. */
const took = (ms: number | null) => (ms === null ? "–" : ms >= 1000 && ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : duration(ms));

const ended = (state: "failed" | "unknown") => (counts: KindCounts) =>
  counts[state] > 0 ? <a class={state} href={href("jobs", { state, kind: counts.kind })}>{number(counts[state])}</a> : "0";

const requests = (mean: number | null, most: number | null) =>
  mean === null ? "–" : <>{number(mean)}{most !== null && most > mean && <div class="muted small">up to {number(most)}</div>}</>;

const COLUMNS: [title: string, cell: (counts: KindCounts) => ComponentChildren][] = [
  ["Running", running],
  ["Succeeded", (counts) => number(counts.succeeded)],
  ["Retried", (counts) => number(counts.retried)],
  ["Failed", ended("failed")],
  ["Unknown", ended("unknown")],
  ["Crashes", ({ crashes, lone_crashes }) => <>{number(crashes)}{lone_crashes > 0 && <div class="problem">{number(lone_crashes)} alone</div>}</>],
  ["Mean time", (counts) => took(counts.mean_ms)],
  ["Longest", (counts) => took(counts.max_ms)],
  ["Calls", (counts) => requests(counts.mean_calls, counts.max_calls)],
  ["Fetches", (counts) => requests(counts.mean_fetches, counts.max_fetches)],
];

function running({ kind, at_work, long_running, longest_running_ms }: KindCounts) {
  if (longest_running_ms === null) return "0";
  return (
    <>
      <a href={href("jobs", { state: "running", kind })}>{number(at_work)}</a>
      {long_running > 0 && <div class="long small">{number(long_running)} over 1 min</div>}
      <div class="muted small">oldest {duration(longest_running_ms)}</div>
    </>
  );
}

export function Kinds({ kinds, period }: { kinds: KindCounts[]; period: string }) {
  if (kinds.length === 0) return null;
  return (
    <section class="card rows kinds" aria-label="Kinds">
      <div class="header"><h2>Kinds</h2><span class="muted">Running now, and attempts in {period}</span></div>
      <table>
        <thead>
          <tr><th scope="col">Kind</th>{COLUMNS.map(([title]) => <th key={title} scope="col" class="number">{title}</th>)}</tr>
        </thead>
        <tbody>
          {kinds.map((counts) => (
            <tr key={counts.kind}>
              <td class="wide name"><a href={href("jobs", { kind: counts.kind })}>{counts.kind}</a></td>
              {COLUMNS.map(([title, cell]) => <td key={title} class="number" data-title={title}>{cell(counts)}</td>)}
            </tr>
          ))}
        </tbody>
      </table>
      <p class="muted small">
        Calls and fetches are the mean for an attempt. A crash is an attempt whose run died, and one that ran alone is the likely cause.
      </p>
    </section>
  );
}
