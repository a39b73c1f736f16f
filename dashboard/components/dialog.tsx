import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { databases } from "../api.ts";

/** Modal for as long as it is rendered. The native element traps the focus and closes on Escape. */
export function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {/* The backdrop dims the switcher, and each database has its own job 7 and its own queue "mail". */}
      {databases.names.length > 1 && <p class="muted">In the database <code>{databases.chosen()}</code></p>}
      {children}
    </dialog>
  );
}
