import { useEffect, useState } from "preact/hooks";
import { api } from "../api.ts";
import { useTask } from "../hooks/use-task.ts";
import type { Job } from "../types.ts";
import { Button, Notice } from "./basics.tsx";
import { type Draft, explainRefusal, isStale } from "./job-actions.tsx";
import { JsonText } from "./json-text.tsx";

export function JobPayload({ job, reload, unsaved }: Omit<EditorProps, "onClose">) {
  const [isEditing, setIsEditing] = useState(false);
  const [savedVersion, setSavedVersion] = useState<number>();
  const canEdit = job.state !== "succeeded" && job.waiting_reason !== "running";
  const close = (version?: number) => {
    setSavedVersion(version);
    setIsEditing(false);
  };
  return (
    <>
      {savedVersion === job.version && (
        <Notice tone="good">The payload was saved.{job.state !== "pending" && " Retry the job to run it."}</Notice>
      )}
      {isEditing ? (
        <Editor job={job} reload={reload} unsaved={unsaved} onClose={close} />
      ) : (
        <JsonText title="Payload" text={job.payload}>
          {canEdit && <Button onClick={() => setIsEditing(true)}>Edit</Button>}
        </JsonText>
      )}
    </>
  );
}

interface EditorProps {
  job: Job;
  reload: () => Promise<unknown>;
  unsaved: Draft;
  onClose: (savedVersion?: number) => void;
}

const focus = (field: HTMLTextAreaElement | null) => field?.focus();

function Editor({ job, reload, unsaved, onClose }: EditorProps) {
  // The job as it was when editing began, so that a poll cannot hide another person's change.
  const [seen] = useState(job);
  const [draft, setDraft] = useState(job.payload);
  const { busy, error, start } = useTask();
  // Once a refusal has been shown, with the job as it now stands, saving again is a choice made on that.
  const store = async () => {
    const saved = await api.correctPayload(draft, isStale(error) ? job : seen);
    onClose(saved.version);
    return saved;
  };
  const save = () => start(() => store().finally(reload));
  unsaved.current = draft === job.payload ? undefined : store;
  useEffect(() => () => (unsaved.current = undefined), []);
  return (
    <>
      <section class="card stack">
        <label>
          New payload
          <textarea ref={focus} rows={10} spellcheck={false} autocapitalize="off" value={draft} onInput={(event) => setDraft(event.currentTarget.value)} />
        </label>
        {(job.step || job.checkpoint) && <p class="muted">What it has already done is kept, and is not done again with the new payload.</p>}
        {error && <Notice tone="bad">{explainRefusal(error)}</Notice>}
        <div class="actions">
          <Button class="primary" busy={busy} onClick={save}>Save payload</Button>
          <Button onClick={() => onClose()}>Discard</Button>
        </div>
      </section>
      {job.payload !== seen.payload && <JsonText title="Payload, as it is now" text={job.payload} />}
    </>
  );
}
