const USER_TABLES = `
  SELECT name FROM sqlite_master
  WHERE type = 'table' AND name NOT GLOB '_cf_*' AND name NOT GLOB 'snapshot_*'
    AND (name NOT GLOB 'sqlite_*' OR name = 'sqlite_sequence')
  ORDER BY name = 'sqlite_sequence'`;

let snapshotsTaken = 0;

/** Copies every table, and gives a function that puts them all back in one transaction, as Time Travel does. */
export async function snapshot(db) {
  const prefix = `snapshot_${++snapshotsTaken}_`;
  // sqlite_sequence comes last, since refilling the others moves it.
  const tables = await Promise.all((await db.sql(USER_TABLES)).map(({ name }) => describe(db, name)));
  await db.batch(tables.map(({ name, columns }) => [`CREATE TABLE ${prefix}${name} AS SELECT ${columns} FROM ${name}`]));

  const clear = tables.map(({ name }) => [`DELETE FROM ${name}`]);
  const refill = tables.flatMap(({ name, columns }) => [
    [`DELETE FROM ${name}`],
    [`INSERT INTO ${name} (${columns}) SELECT * FROM ${prefix}${name}`],
  ]);
  // Clearing first keeps a cascade from deleting rows that were already put back.
  return () => db.batch([["PRAGMA defer_foreign_keys = on"], ...clear, ...refill]);
}

/** `table_info` leaves out generated columns, which cannot be inserted. */
async function describe(db, name) {
  if (name === "sqlite_sequence") return { name, columns: "name, seq" };
  const columns = await db.sql(`PRAGMA table_info(${name})`);
  return { name, columns: columns.map((column) => `"${column.name}"`).join(", ") };
}
