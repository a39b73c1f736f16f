import { useState } from "preact/hooks";
import { api } from "../api.ts";
import { count, number, time, words } from "../format.ts";
import { useTask } from "../hooks/use-task.ts";
import { href } from "../route.ts";
import { type Claims, type Counts, PARTS_OF_PENDING } from "../types.ts";
import { Button, Failure } from "./basics.tsx";

const TILES = [...PARTS_OF_PENDING, "failed", "unknown"] as const;

export function Tiles({ counts, claims }: { counts: Counts; claims: Claims }) {
  const shown = { ...counts, running: { count: claims.at_work, more: false } };
  return (
    <>
      <div class="tiles">
        {TILES.map((name) => (
          <a key={name} class={`card tile ${shown[name].count > 0 ? name : ""}`} href={href("jobs", { state: name })}>
            <span class="muted">{words(name)}</span> <b>{count(shown[name])}</b>
          </a>
        ))}
      </div>
      <NotRunning {...claims} />
      {TILES.some((name) => shown[name].more) && <FullCount />}
    </>
  );
}

/** The list of running jobs has these too, so the difference needs a word. */
function NotRunning({ ahead, stranded }: Claims) {
  if (ahead + stranded === 0) return null;
  return (
    <p class="muted small">
      Held but not running:
      {ahead > 0 && ` ${number(ahead)} claimed ahead, until a run has a free slot.`}
      {stranded > 0 && ` ${number(stranded)} left by runs that died or went silent, until their leases lapse.`}
    </p>
  );
}

/** It is not polled, so it says when it was made. */
function FullCount() {
  const [counted, setCounted] = useState<{ at: number; counts: Counts }>();
  const { busy, error, start } = useTask();
  const countAll = () => start(async () => setCounted({ counts: await api.counts(), at: Date.now() }));
  const parts = (counts: Counts) => TILES.filter((name) => name !== "running").map((name) => `${count(counts[name])} ${name}`);
  return (
    <>
      <div class="actions full-count">
        <Button busy={busy} onClick={countAll}>Count all</Button>
        <span role="status" class={counted ? undefined : "muted small"}>
          {counted ? `At ${time(counted.at)}: ${parts(counted.counts).join(", ")}.` : "Counts stop at 1,000, to save D1 reads. Going further reads a row or more for each job."}
        </span>
      </div>
      <Failure error={error} />
    </>
  );
}
