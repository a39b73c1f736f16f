// D1's client API, with every call passed through a FaultInjector.
// The classes have the real ones' names because workers-rs checks a binding by its constructor's name.
import type { FaultInjector, Result } from "./fault-injector.ts";

interface Prepared {
  bind(...params: unknown[]): Prepared;
}

export interface Binding {
  prepare(sql: string): Prepared;
  batch(statements: Prepared[]): Promise<Result[]>;
  withSession(constraint?: string): Binding;
  getBookmark(): string | null;
}

class D1PreparedStatement {
  #connection: Connection;
  sql: string;
  real: Prepared;

  constructor(connection: Connection, sql: string, real: Prepared) {
    this.#connection = connection;
    this.sql = sql;
    this.real = real;
  }

  bind(...params: unknown[]) {
    return new D1PreparedStatement(this.#connection, this.sql, this.real.bind(...params));
  }

  async all() {
    return (await this.#connection.batch([this]))[0];
  }

  run() {
    return this.all();
  }

  async first(column?: string) {
    const [row] = (await this.all()).results;
    if (!row) return null;
    return column === undefined ? row : row[column];
  }

  async raw({ columnNames = false } = {}) {
    const { results } = await this.all();
    const header = columnNames ? [Object.keys(results[0] ?? {})] : [];
    return [...header, ...results.map(Object.values)];
  }
}

export class Connection {
  real: Binding;
  injector: FaultInjector;
  name: string;

  constructor(real: Binding, injector: FaultInjector, name: string) {
    this.real = real;
    this.injector = injector;
    this.name = name;
  }

  prepare(sql: string) {
    return new D1PreparedStatement(this, sql, this.real.prepare(sql));
  }

  batch(statements: D1PreparedStatement[]) {
    const commit = () => this.real.batch(statements.map(({ real }) => real));
    return this.injector.send(statements.map(({ sql }) => sql), commit, this.name);
  }
}

class D1DatabaseSession extends Connection {
  getBookmark() {
    return this.real.getBookmark();
  }
}

class D1Database extends Connection {
  withSession(constraint?: string) {
    this.injector.usage.sessions.push(constraint ?? null);
    return new D1DatabaseSession(this.real.withSession(constraint), this.injector, this.name);
  }
}

export function wrapDatabases(env: Record<string, unknown>, injector: FaultInjector): Record<string, unknown> {
  const wrap = (name: string, binding: unknown) =>
    binding?.constructor.name === "D1Database" ? new D1Database(binding as Binding, injector, name) : binding;
  return Object.fromEntries(Object.entries(env).map(([name, binding]) => [name, wrap(name, binding)]));
}
