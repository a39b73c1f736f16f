import { useRef, useState } from "preact/hooks";
import { api, ApiError, type Verb } from "../api.ts";
import type { Filter } from "../types.ts";
import { useTask } from "./use-task.ts";

/** Each slice spends D1 writes, so one click does not go through a table of any size. */
const SLICES_PER_CLICK = 10;

/** Takes a bulk change through its slices, and keeps its total. `first` is the cursor that came with its count. */
export function useBulkChange(verb: Verb, filter: Filter, first: string | undefined) {
  const [changed, setChanged] = useState<number>();
  const [isExact, setExact] = useState(true);
  const [isFinished, setFinished] = useState(false);
  const [isComplete, setComplete] = useState(false);
  const cursor = useRef<string | null>(null);
  const isStopped = useRef(false);
  const { busy, error, start } = useTask();
  const add = (jobs: number) => setChanged((sum = 0) => sum + jobs);

  const takeSlice = () =>
    api.changeSlice(verb, filter, cursor.current ?? first ?? null).catch((error: Error) => {
      if (error instanceof ApiError && error.leavesDoubt) {
        setExact(false);
        add(0);
      }
      throw error;
    });

  const proceed = () =>
    start(async (isCurrent) => {
      isStopped.current = false;
      for (let slices = 0; slices < SLICES_PER_CLICK && isCurrent() && !isStopped.current; slices++) {
        const slice = await takeSlice();
        cursor.current = slice.next_cursor;
        add(slice.changed);
        setComplete(slice.complete);
        if (!slice.next_cursor) return setFinished(true);
      }
    });

  /** The slice that is on its way is still counted. */
  const stop = () => void (isStopped.current = true);
  return { changed, isExact, isFinished, isComplete, busy, error, proceed, stop };
}
