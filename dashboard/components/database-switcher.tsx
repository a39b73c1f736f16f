import { databases } from "../api.ts";
import { href } from "../route.ts";

/** Loads the section afresh, since a job's id or a cursor means nothing in another database. */
export function DatabaseSwitcher({ page }: { page: string }) {
  if (databases.names.length < 2) return null;
  const open = (database: string) => location.assign(`?${new URLSearchParams({ database })}${href(page)}`);
  return (
    <select aria-label="Database" value={databases.chosen()} onChange={(event) => open(event.currentTarget.value)}>
      {databases.names.map((name) => <option key={name} value={name}>{name}</option>)}
    </select>
  );
}
