import { useRef, useState } from "preact/hooks";
import { api, type Verb } from "../api.ts";
import { plural, words } from "../format.ts";
import { useTask } from "../hooks/use-task.ts";
import type { Filter } from "../types.ts";
import { Button, Facts, Failure } from "./basics.tsx";
import { Dialog } from "./dialog.tsx";

/** Each slice spends D1 writes, so one click does not go through a table of any size. */
const SLICES_PER_CLICK = 10;
const PAST = { retry: "retried", cancel: "cancelled" };

interface Props {
  verb: Verb;
  filter: Filter;
  onChanged: () => void;
}

export function BulkAction({ verb, filter, onChanged }: Props) {
  const [open, setOpen] = useState(false);
  const close = () => {
    setOpen(false);
    onChanged();
  };
  return (
    <>
      <Button onClick={() => setOpen(true)}>{words(verb)} all…</Button>
      {open && <BulkDialog verb={verb} filter={filter} onChanged={close} />}
    </>
  );
}

function BulkDialog({ verb, filter, onChanged }: Props) {
  const [changed, setChanged] = useState<number>();
  const [finished, setFinished] = useState(false);
  const cursor = useRef<string | null>(null);
  const { busy, error, start } = useTask();

  const proceed = () =>
    start(async (isCurrent) => {
      for (let slices = 0; slices < SLICES_PER_CLICK && isCurrent(); slices++) {
        const slice = await api.changeSlice(verb, filter, cursor.current);
        cursor.current = slice.next_cursor;
        setChanged((sum = 0) => sum + slice.changed);
        if (!slice.next_cursor) return setFinished(true);
      }
    });

  const begun = changed !== undefined;
  const outlook = finished ? "That is all of them." : busy ? "Working…" : "There may be more.";
  return (
    <Dialog title={`${words(verb)} all ${filter.state} jobs?`} onClose={onChanged}>
      <Facts facts={[["Kind", filter.kind ?? <i>any</i>], ["Queue", filter.queue ?? <i>any</i>]]} />
      <p>
        This covers every match, not only those on the page.
        {verb === "retry" && filter.state === "unknown" && " Each may already have taken effect, and would then do so twice."}
      </p>
      <p role="status">{begun && <b>{plural(changed, "job")} {PAST[verb]}. {outlook}</b>}</p>
      <Failure error={error} />
      <div class="actions">
        <Button onClick={onChanged}>{busy ? "Stop" : begun ? "Close" : "Back"}</Button>
        {!finished && <Button class="primary" busy={busy} onClick={proceed}>{begun ? "Continue" : `${words(verb)} all`}</Button>}
      </div>
    </Dialog>
  );
}
