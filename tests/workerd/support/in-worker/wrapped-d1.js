// D1's client API, with every call passed through a FaultInjector.
// The classes have the real ones' names because workers-rs checks a binding by its constructor's name.

class D1PreparedStatement {
  #sendOne;

  constructor(sendOne, sql, real) {
    this.#sendOne = sendOne;
    this.sql = sql;
    this.real = real;
  }

  bind(...params) {
    return new D1PreparedStatement(this.#sendOne, this.sql, this.real.bind(...params));
  }

  all() {
    return this.#sendOne(this);
  }

  run() {
    return this.all();
  }

  async first(column) {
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

class Connection {
  constructor(real, injector) {
    this.real = real;
    this.injector = injector;
  }

  prepare(sql) {
    const sendOne = async (statement) => (await this.batch([statement]))[0];
    return new D1PreparedStatement(sendOne, sql, this.real.prepare(sql));
  }

  batch(statements) {
    const commit = () => this.real.batch(statements.map(({ real }) => real));
    return this.injector.send(statements.map(({ sql }) => sql), commit);
  }
}

class D1DatabaseSession extends Connection {
  getBookmark() {
    return this.real.getBookmark();
  }
}

class D1Database extends Connection {
  withSession(constraint) {
    this.injector.usage.sessions.push(constraint ?? null);
    return new D1DatabaseSession(this.real.withSession(constraint), this.injector);
  }
}

export const wrapDatabase = (real, injector) => new D1Database(real, injector);
