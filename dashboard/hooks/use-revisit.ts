import { useEffect, useRef } from "preact/hooks";
import { isShown, REVISIT } from "../route.ts";

/** Calls `react` when a search or a link asks again for what is shown. */
export function useRevisit(react: () => unknown): void {
  const latest = useRef(react);
  latest.current = react;
  useEffect(() => {
    const revisit = () => void latest.current();
    const follow = ({ target, detail }: MouseEvent) => {
      const link = target instanceof Element ? target.closest<HTMLAnchorElement>('a[href^="#"]') : null;
      // The second half of a double click finds the route that the first half opened.
      if (link && detail <= 1 && isShown(link.hash)) revisit();
    };
    addEventListener(REVISIT, revisit);
    addEventListener("click", follow);
    return () => {
      removeEventListener(REVISIT, revisit);
      removeEventListener("click", follow);
    };
  }, []);
}
