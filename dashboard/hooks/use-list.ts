import { useEffect, useState } from "preact/hooks";
import type { Page } from "../types.ts";
import { useRevisit } from "./use-revisit.ts";
import { useTask } from "./use-task.ts";

const ENOUGH_ITEMS = 20;
/** A rare filter gives empty pages, and following them all would read the whole table. */
const MAX_REQUESTS = 5;

export type List<T> = ReturnType<typeof useList<T>>;

/** Loads once, unless it is given a page to begin with, so give the component a `key` that changes with what it loads. */
export function useList<T>(load: (cursor: string | null) => Promise<Page<T>>, first?: Page<T>) {
  const [page, setPage] = useState(first);
  const { busy, error, start } = useTask();
  // Whether the last request was for more rows, so that its error can show by the button that was pressed.
  const [isExtending, setExtending] = useState(false);
  // How often it has been read from the start.
  const [loads, setLoads] = useState(0);

  const extend = (from: Page<T>) =>
    start(async (isCurrent) => {
      let { items, next } = from;
      setExtending(next !== null);
      for (let requests = 0; requests < MAX_REQUESTS; requests++) {
        const loaded = await load(next);
        if (!isCurrent()) return;
        items = [...items, ...loaded.items];
        next = loaded.next;
        if (!next || items.length - from.items.length >= ENOUGH_ITEMS) break;
      }
      setPage({ items, next });
      if (from.next === null) setLoads((loads) => loads + 1);
    });
  const reload = () => extend({ items: [], next: null });
  const edit = (change: (items: T[]) => T[]) => setPage((page) => page && { ...page, items: change(page.items) });

  useEffect(() => void (first ?? reload()), []);
  useRevisit(reload);
  return { page, loads, busy, error, isExtending, start, reload, edit, more: () => page && extend(page) };
}
