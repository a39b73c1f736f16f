import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unstable_splitSqlQuery as splitStatements } from "wrangler";

/** One D1 binding as an application or operator sees it: no faults, and nothing counted. */
export class Database {
  #runtime;
  #binding;

  constructor(runtime, binding) {
    this.#runtime = runtime;
    this.#binding = binding;
  }

  /** Each statement is `[sql, ...params]`. Gives D1's result for each, `meta` included. */
  async batch(statements) {
    const { results, error } = await this.#runtime.send("batch", { database: this.#binding, statements });
    if (error) throw new Error(error);
    return results;
  }

  async sql(sql, ...params) {
    const [{ results }] = await this.batch([[sql, ...params]]);
    return results;
  }

  /** The first column of the first row. */
  async value(sql, ...params) {
    const [row] = await this.sql(sql, ...params);
    return row && Object.values(row)[0];
  }

  /** Splits each file as `wrangler d1 migrations apply` does. */
  async migrate(dir) {
    for (const name of readdirSync(dir).filter((file) => file.endsWith(".sql")).sort()) {
      await this.batch(splitStatements(readFileSync(join(dir, name), "utf8")).map((sql) => [sql]));
    }
  }

  /** Inserts a job and gives its id. A `payload` that is not a string is sent as JSON. */
  enqueue({ payload = {}, ...columns }) {
    const row = { ...columns, payload: typeof payload === "string" ? payload : JSON.stringify(payload) };
    const names = Object.keys(row);
    const insert = `INSERT INTO d1q_jobs (${names}) VALUES (${names.map(() => "?")}) RETURNING id`;
    return this.value(insert, ...Object.values(row));
  }

  async job(id) {
    const [job] = await this.sql("SELECT * FROM d1q_jobs WHERE id = ?", id);
    return job;
  }

  /** How many jobs are in each state, such as `{ succeeded: 2, failed: 1 }`. */
  async states() {
    const rows = await this.sql("SELECT state, count(*) AS jobs FROM d1q_jobs GROUP BY state");
    return Object.fromEntries(rows.map(({ state, jobs }) => [state, jobs]));
  }

  count(table) {
    return this.value(`SELECT count(*) FROM ${table}`);
  }

  /** Ends every lease now, so that no test has to wait for one. */
  async expireLeases() {
    await this.sql("UPDATE d1q_claims SET lease_until = unixepoch() * 1000 - 1000");
  }
}
