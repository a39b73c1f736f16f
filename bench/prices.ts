import type { Rows } from "./subject.ts";

/** Dollars for a million rows, beyond what Workers Paid includes. */
const PRICE: Rows = { read: 0.001, written: 1 };

/** For a million of something that takes these rows. */
export function dollarsAMillion({ read, written }: Rows): string {
  return (read * PRICE.read + written * PRICE.written).toFixed(2);
}
