import { useEffect, useState } from "preact/hooks";
import type { Page } from "../types.ts";
import { useTask } from "./use-task.ts";

const ENOUGH_ITEMS = 20;
/** A rare filter gives empty pages, and following them all would read the whole table. */
const MAX_REQUESTS = 5;

export type List<T> = ReturnType<typeof useList<T>>;

/** Loads once, so give the component a `key` that changes with what it loads. */
export function useList<T>(load: (cursor: string | null) => Promise<Page<T>>) {
  const [page, setPage] = useState<Page<T>>();
  const { busy, error, start } = useTask();

  const extend = (from: Page<T>) =>
    start(async (isCurrent) => {
      let { items, next } = from;
      for (let requests = 0; requests < MAX_REQUESTS; requests++) {
        const loaded = await load(next);
        if (!isCurrent()) return;
        items = [...items, ...loaded.items];
        next = loaded.next;
        if (!next || items.length - from.items.length >= ENOUGH_ITEMS) break;
      }
      setPage({ items, next });
    });
  const reload = () => extend({ items: [], next: null });
  const replace = (old: T, item: T) =>
    setPage((page) => page && { ...page, items: page.items.map((each) => (each === old ? item : each)) });

  useEffect(() => void reload(), []);
  return { page, busy, error, reload, replace, more: () => page && extend(page) };
}
