// The pause and the limits that apply to a queue, and the patterns that they come from.
import { exactDuration, number } from "../format.ts";
import { href } from "../route.ts";
import type { Queue } from "../types.ts";
import { Badge } from "./basics.tsx";

export function QueueStatus({ queue }: { queue: Queue }) {
  const { paused_by } = queue.in_effect;
  return (
    <>
      <Badge status={paused_by.length > 0 ? "paused" : "active"} />
      {paused_by.map((row) => <Origin key={row} word="by" row={row} queue={queue} />)}
    </>
  );
}

export function QueueRunning({ queue }: { queue: Queue }) {
  const { max_running, max_running_from } = queue.in_effect;
  const origin = <Origin word="from" row={max_running_from} queue={queue} />;
  if (isOnlyPattern(queue)) return max_running ? <>limit {number(max_running)} each{origin}</> : <span class="muted">no limit</span>;
  return <>{number(queue.running)}{max_running && ` (limit ${number(max_running)})`}{origin}</>;
}

export function QueueRate({ queue }: { queue: Queue }) {
  const { rate_limit, rate_period_ms, rate_from } = queue.in_effect;
  if (!rate_limit || !rate_period_ms) return <span class="muted">none</span>;
  const rate = `${number(rate_limit)} in ${exactDuration(rate_period_ms)}${queue.is_pattern ? " each" : ""}`;
  return <>{rate}<Origin word="from" row={rate_from} queue={queue} /></>;
}

/** Nothing stops a job from naming a pattern as its queue, and such jobs must still show. */
export function isOnlyPattern({ is_pattern, running, ready, scheduled, blocked }: Queue): boolean {
  return is_pattern && running + ready.count + scheduled.count + blocked.count === 0;
}

function Origin({ word, row, queue }: { word: string; row: string | null; queue: Queue }) {
  if (row === null || row === queue.name) return null;
  return <span class="origin muted small"> {word} <a href={href("queues", { search: row })}>{row}</a></span>;
}
