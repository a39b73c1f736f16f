import { ApiError } from "../api.ts";
import { useOnChange } from "./use-on-change.ts";
import { useTask } from "./use-task.ts";

/**
 * Changes to the row of a queue or a schedule, which `noun` names. After one that was refused as stale or whose reply
 * was lost, `reread` shows the row as it is. An error lasts until `loads` changes, since it was about the row as it was.
 */
export function useRowChange(noun: string, reread: () => Promise<unknown>, loads?: number) {
  const { busy, error, start } = useTask();
  useOnChange(loads, () => error && start(() => Promise.resolve()));

  const explain = async (error: Error) => {
    if (!(error instanceof ApiError && (error.status === 412 || error.leavesDoubt))) throw error;
    const isFresh = await reread().then(() => true, () => false);
    if (error.status !== 412) throw error;
    const advice = isFresh ? "This is how it stands now." : "Refresh to see how it stands.";
    throw new Error(`Nothing was changed: this ${noun} was edited after you loaded it. ${advice}`);
  };
  return { busy, error, change: (work: () => Promise<unknown>) => start(() => work().catch(explain)) };
}
