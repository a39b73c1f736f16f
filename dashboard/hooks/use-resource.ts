import { useEffect, useState } from "preact/hooks";
import { useRevisit } from "./use-revisit.ts";
import { useTask } from "./use-task.ts";

/** Loads once, so give the component a `key` that changes with what it loads. A failed reload keeps the last value. */
export function useResource<T>(load: () => Promise<T>) {
  const [value, setValue] = useState<T>();
  const { busy, error, start } = useTask();
  const reload = () =>
    start(async (isCurrent) => {
      const loaded = await load();
      if (isCurrent()) setValue(loaded);
    });
  useEffect(() => void reload(), []);
  useRevisit(reload);
  return { value, busy, error, reload };
}
