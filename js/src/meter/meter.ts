// What the interceptor asks of a wasm instance, which decides everything. src/cloudflare/meter.rs is the other side.

export const QUERY = 0;
export const SERVICE = 1;
export const FETCH = 2;
export type Sort = typeof QUERY | typeof SERVICE | typeof FETCH;

/** The text of a refusal, or nothing if the request may go. */
export type Refusal = string | undefined;

export interface Meter {
  /** The account of the handler that is being polled, `null` for a run's own work, and otherwise nothing. */
  caller(): number | null | undefined;
  /** Gives a promise if the request must wait for a connection. */
  request(account: number, sort: Sort, id: number): Refusal | Promise<Refusal>;
  /** Frees the request's connection, or its place in the wait for one. */
  release(id: number): void;
  count(account: number, sort: Sort): Refusal;
  noteWait(account: number): void;
}

/** Whose request it is. */
export interface Payer {
  readonly meter: Meter;
  readonly account: number;
  /** Calls `send` as nobody, since what it calls in turn is the same request. */
  unmetered<T>(send: () => T): T;
}

/** An instance that has trapped or been replaced throws, and has no say any more. */
export function ask<T>(question: () => T): T | undefined {
  try {
    return question();
  } catch {
    return undefined;
  }
}
