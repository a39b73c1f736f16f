import { useState } from "preact/hooks";
import { api, type Verb } from "../api.ts";
import { count, plural, words } from "../format.ts";
import { useBulkChange } from "../hooks/use-bulk-change.ts";
import { useResource } from "../hooks/use-resource.ts";
import { type Filter, type Matching, PARTS_OF_PENDING } from "../types.ts";
import { Button, Facts, Failure, Notice } from "./basics.tsx";
import { Dialog } from "./dialog.tsx";

interface Props {
  verb: Verb;
  filter: Filter;
  onChanged: () => void;
}

function wording(verb: Verb, { state }: Filter) {
  const jobs = state === "backoff" ? "jobs in backoff" : `${state} jobs`;
  if (verb === "retry" && state === "backoff") return { label: "Run all now", title: `Run all ${jobs} now?`, past: "made due" };
  return { label: `${words(verb)} all`, title: `${words(verb)} all ${jobs}?`, past: verb === "retry" ? "retried" : "cancelled" };
}

export function BulkAction({ verb, filter, onChanged }: Props) {
  const [open, setOpen] = useState(false);
  const close = (hasBegun: boolean) => {
    setOpen(false);
    if (hasBegun) onChanged();
  };
  return (
    <>
      <Button onClick={() => setOpen(true)}>{wording(verb, filter).label}…</Button>
      {open && <BulkDialog verb={verb} filter={filter} onClose={close} />}
    </>
  );
}

function BulkDialog({ verb, filter, onClose }: { verb: Verb; filter: Filter; onClose: (hasBegun: boolean) => void }) {
  const matching = useResource(() => api.countJobs(filter));
  const { changed, isExact, isFinished, isComplete, busy, error, proceed, stop } = useBulkChange(verb, filter, matching.value?.cursor);
  const { label, title, past } = wording(verb, filter);
  const hasBegun = changed !== undefined;
  const dismiss = () => (busy ? stop() : onClose(hasBegun));

  // Escape always closes the element. While it only stops the change, a new one takes its place to show the total.
  const [escapes, setEscapes] = useState(0);
  const escape = () => {
    dismiss();
    if (busy) setEscapes(escapes + 1);
  };

  const ending = isComplete ? "That is all of them." : "One that a run moved meanwhile may have been missed, and would still be in the list.";
  const outlook = isFinished ? ending : busy ? "Working…" : "There may be more.";
  return (
    <Dialog key={escapes} title={title} onClose={escape}>
      <Facts
        facts={[
          ["Kind", filter.kind ?? <i>any</i>],
          ["Queue", filter.queue ?? <i>any</i>],
          ["Serial key", filter.serial_key],
          ["Group", filter.group_key],
        ]}
      />
      <p>
        {matching.value ? <b>{matches(matching.value, hasBegun)} </b> : !matching.error && "Counting… "}
        This covers every match, not only those on the page, but no job that is enqueued after {matching.error ? "it begins" : "the count"}.
        {[...PARTS_OF_PENDING, "backoff"].some((part) => part === filter.state) && " A job counts as it stands when its turn comes."}
        {verb === "retry" && filter.state === "unknown" && " Each may already have taken effect, and would then do so twice."}
        {verb === "retry" && filter.state === "cancelled" && " One that was unknown or running may already have taken effect, and would then do so twice."}
      </p>
      {verb === "cancel" && <Followers matching={matching.value} />}
      <p role="status">{hasBegun && <b>{isExact ? "" : "At least "}{plural(changed, "job")} {past}. {outlook}</b>}</p>
      <Failure error={error ?? (hasBegun ? undefined : matching.error)} />
      <div class="actions">
        <Button onClick={dismiss}>{busy ? "Stop" : hasBegun ? "Close" : "Back"}</Button>
        {!isFinished && (
          <Button class="primary" busy={busy || !(matching.value ?? matching.error)} onClick={proceed}>
            {hasBegun ? "Continue" : label}
          </Button>
        )}
      </div>
    </Dialog>
  );
}

function matches({ jobs }: Matching, hasBegun: boolean): string {
  if (jobs.more && jobs.count === 0) return "The count stopped before it found a match.";
  const verb = hasBegun ? "matched at the start" : jobs.count === 1 ? "matches" : "match";
  return `${jobs.more ? "At least " : ""}${plural(jobs.count, "job")} ${verb}.`;
}

function Followers({ matching }: { matching: Matching | undefined }) {
  if (!matching?.followers.count) {
    return matching?.jobs.more === false ? null : <p>If any is in a group, it will no longer hold up the jobs that follow that group.</p>;
  }
  const { followers, jobs } = matching;
  return (
    <Notice tone="warn">
      <b>{count(followers)} {followers.count === 1 ? "job follows" : "jobs follow"} a group that these are in.</b> A cancelled job
      holds nothing up, so a follower will start once the rest of its group is done{jobs.more && ", unless this cancels it too"}.
    </Notice>
  );
}
