import { useState } from "preact/hooks";
import { clock, number } from "../format.ts";
import type { Minute } from "../types.ts";

const MINUTE_MS = 60_000;
const MINUTES = 60;
/** From the baseline up, so that failures are compared on a level. */
const SERIES = ["failed", "unknown", "retried", "succeeded"] as const;

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const total = (minute: Minute) => sum(SERIES.map((name) => minute[name]));

/** Stacked bars. The SVG stretches to any width, so its labels are HTML. */
export function Plot({ activity, now }: { activity: Minute[]; now: number }) {
  const [pointed, setPointed] = useState<number>();
  const minutes = lastHour(activity, now);
  const peak = Math.max(...minutes.map(total));
  // A busy queue's activity covers less than an hour, and what was not read must not look idle.
  const unread = activity.length > 0 ? Math.max(0, MINUTES - activity.length) : 0;
  const top = axisTop(peak);
  const focus = pointed === undefined ? undefined : minutes[pointed];
  const shown = focus ? [focus] : minutes;

  return (
    <section class="card">
      <div class="header">
        <h2>Attempts ended each minute</h2>
        <div class="legend">
          <span class="muted">{focus ? clock(focus.at) : unread ? `Last ${activity.length} min` : "Last hour"}</span>
          {SERIES.toReversed().map((name) => (
            <span key={name} class={`series ${name}`}><b>{number(sum(shown.map((minute) => minute[name])))}</b> {name}</span>
          ))}
        </div>
      </div>
      <div class="plot">
        <div class="axis y" aria-hidden="true">{[top, top / 2, 0].map((value) => <span key={value}>{number(value)}</span>)}</div>
        <svg
          viewBox={`0 0 ${MINUTES} 100`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`Attempts that ended in each minute of the last hour. The busiest had ${number(peak)}.`}
          onPointerLeave={() => setPointed(undefined)}
        >
          <path class="grid" d={`M0 0H${MINUTES}M0 50H${MINUTES}M0 100H${MINUTES}`} />
          {unread > 0 && <rect class="unread" width={unread} height={100}><title>Not read, to save D1 reads</title></rect>}
          {minutes.map((minute, x) => x >= unread && (
            <g key={minute.at} onPointerEnter={() => setPointed(x)}>
              <rect class="column" x={x} width={1} height={100} />
              <Bar minute={minute} x={x} top={top} />
            </g>
          ))}
        </svg>
        {peak === 0 && <p class="muted">No job has ended in this time.</p>}
        <div class="axis x" aria-hidden="true">
          {[59, 44, 29, 15, 0].map((ago) => <span key={ago}>{clock(now - ago * MINUTE_MS)}</span>)}
        </div>
      </div>
    </section>
  );
}

function Bar({ minute, x, top }: { minute: Minute; x: number; top: number }) {
  let y = 100;
  return (
    <>
      {SERIES.filter((name) => minute[name] > 0).map((name) => {
        // One failure among thousands must still show.
        const height = Math.max(1, (minute[name] / top) * 100);
        y -= height;
        return <rect key={name} class={`series ${name}`} x={x + 0.12} y={y} width={0.76} height={height} />;
      })}
    </>
  );
}

function lastHour(activity: Minute[], now: number): Minute[] {
  const known = new Map(activity.map((minute) => [Math.floor(minute.at / MINUTE_MS), minute]));
  const first = Math.floor(now / MINUTE_MS) - MINUTES + 1;
  return Array.from(
    { length: MINUTES },
    (_, i) => known.get(first + i) ?? { at: (first + i) * MINUTE_MS, succeeded: 0, retried: 0, failed: 0, unknown: 0 },
  );
}

/** A round number whose half is whole. */
function axisTop(peak: number): number {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(peak / 2)));
  return Math.max(2, Math.ceil(peak / step) * step);
}
