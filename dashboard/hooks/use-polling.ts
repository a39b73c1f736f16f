import { useEffect, useRef, useState } from "preact/hooks";

const EVERY_MS = 60_000;
/** An overview can read thousands of rows, so a screen left on all day would spend the Free plan's reads. */
const MAX_UNATTENDED_POLLS = 15;
const SIGNS_OF_LIFE = ["pointerdown", "pointermove", "keydown", "visibilitychange"];

/** Polls while the tab is visible and in use. Returns whether it has stopped for want of use. */
export function usePolling(poll: () => unknown, enabled = true): boolean {
  const [resting, setResting] = useState(false);
  const latest = useRef(poll);
  latest.current = poll;

  useEffect(() => {
    if (!enabled) return;
    let unattended = 0;
    let missed = false;
    const timer = setInterval(() => {
      const isResting = ++unattended > MAX_UNATTENDED_POLLS;
      setResting(isResting);
      missed = document.hidden || isResting;
      if (!missed) latest.current();
    }, EVERY_MS);
    const resume = () => {
      if (document.hidden) return;
      unattended = 0;
      setResting(false);
      if (missed) latest.current();
      missed = false;
    };
    for (const event of SIGNS_OF_LIFE) document.addEventListener(event, resume);
    return () => {
      clearInterval(timer);
      for (const event of SIGNS_OF_LIFE) document.removeEventListener(event, resume);
    };
  }, [enabled]);
  return enabled && resting;
}
