// The whole route is in the hash, so a link can be shared and the server has one page to serve.
import { useEffect, useState } from "preact/hooks";

export interface Route {
  page: string;
  id: string | undefined;
  query: URLSearchParams;
}

export function href(path: string, query: object = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${path}${search && `?${search}`}`;
}

/** The event for asking for the route that is shown, of which a browser says nothing. */
export const REVISIT = "revisit";

export function navigate(path: string, query?: object): void {
  const hash = href(path, query);
  if (isShown(hash)) dispatchEvent(new Event(REVISIT));
  else location.hash = hash;
}

/** Whether `hash` is the present route, however each is spelt. */
export function isShown(hash: string): boolean {
  const [wanted, shown] = [hash, location.hash].map(parseRoute).map(({ page, id = "", query }) => {
    query.sort();
    return href(`${page}/${id}`, Object.fromEntries(query));
  });
  return wanted === shown;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return parseRoute(hash);
}

/** A number for this entry of the tab's history, which is the same when Back returns to it. */
export function historyEntry(): number {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  return history.state;
}

export function parseRoute(hash: string): Route {
  const [path = "", ...search] = hash.replace(/^#\/?/, "").split("?");
  const [page = "", id] = path.split("/");
  return { page, id, query: new URLSearchParams(search.join("?")) };
}
