import { useEffect, useRef, useState } from "preact/hooks";

export interface Task {
  busy: boolean;
  error: Error | undefined;
  /** `isCurrent` turns false once a later start or leaving the page has made the work moot. */
  start(work: (isCurrent: () => boolean) => Promise<unknown>): Promise<void>;
}

/** Tracks one request, or chain of them, at a time. */
export function useTask(): Task {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const latest = useRef(0);
  useEffect(() => () => void latest.current++, []);

  const start: Task["start"] = async (work) => {
    const mine = ++latest.current;
    const isCurrent = () => latest.current === mine;
    setState({ busy: true });
    const error = await work(isCurrent).then(
      () => undefined,
      (error: Error) => error,
    );
    if (isCurrent()) setState({ busy: false, error });
  };
  return { busy: state.busy, error: state.error, start };
}
