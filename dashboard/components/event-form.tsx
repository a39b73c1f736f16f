import { useState } from "preact/hooks";
import { api } from "../api.ts";
import { useTask } from "../hooks/use-task.ts";
import type { SentEvent } from "../types.ts";
import { Button, Failure } from "./basics.tsx";
import { Dialog } from "./dialog.tsx";
import { checkedJson, withFields } from "./form.ts";
import { isStale } from "./job-actions.tsx";

interface Props {
  jobId: number;
  type: string;
  /** The step that waits, with its branch. */
  name: string;
  /** The tag of the step that waits. No other wait is answered. */
  wait: string;
  /** It gets nothing if the wait had ended. */
  onAnswer(sent?: SentEvent): unknown;
}

/** Sends one event. Its key makes it safe to press again after a lost reply. */
export function EventForm({ jobId, type, name, wait, onAnswer }: Props) {
  const [key] = useState(() => `dashboard:${crypto.getRandomValues(new Uint32Array(4)).join("-")}`);
  const [isAsking, setAsking] = useState(false);
  const { busy, error, start } = useTask();
  const send = (payload: string) =>
    start(async () => {
      setAsking(false);
      const sending = api.sendEvent(jobId, { type, wait, idempotency_key: key }, checkedJson(payload, "payload"));
      onAnswer(await sending.catch((error: Error) => (isStale(error) ? undefined : Promise.reject(error))));
    });
  const submit = withFields(({ payload }) => busy || (payload ? send(payload) : setAsking(true)));
  return (
    <form class="card stack" aria-label={`Event ${type}`} onSubmit={submit}>
      <h2>{name} waits for the event <code>{type}</code></h2>
      <label>
        The event's payload, as JSON
        <textarea name="payload" rows={2} spellcheck={false} autocapitalize="off" />
      </label>
      <Failure error={error} />
      <div class="actions"><button class="primary" aria-disabled={busy}>Send event</button></div>
      {isAsking && (
        <Dialog title={`Job ${jobId}`} onClose={() => setAsking(false)}>
          <p>The payload is empty, so the job would get <code>null</code>. A handler that expects fields may fail on that.</p>
          <div class="actions">
            <Button onClick={() => setAsking(false)}>Back</Button>
            <Button class="primary" onClick={() => send("null")}>Send null</Button>
          </div>
        </Dialog>
      )}
    </form>
  );
}
