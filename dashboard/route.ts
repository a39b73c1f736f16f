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

export function navigate(path: string, query?: object): void {
  location.hash = href(path, query);
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const [path = "", ...search] = hash.replace(/^#\/?/, "").split("?");
  const [page = "", id] = path.split("/");
  return { page, id, query: new URLSearchParams(search.join("?")) };
}
