/** The middle sample by `key`, whole, so that its figures belong together. */
export function median<T>(samples: T[], key: (sample: T) => number = Number): T {
  return samples.toSorted((a, b) => key(a) - key(b))[samples.length >> 1];
}

/** By nearest rank, so the 99th of fewer than 100 values is the largest. */
export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}

/** Three significant digits, or an empty cell. */
export function figure(value: number | undefined): string {
  return value?.toLocaleString("en", { maximumSignificantDigits: 3 }) ?? "";
}

export function range(values: number[]): string {
  return `${figure(Math.min(...values))} to ${figure(Math.max(...values))}`;
}

/** An empty cell if there is nothing to compare with. */
export function ratio(value: number, base: number | undefined): string {
  return base ? figure(value / base) : "";
}

export function printTable(header: string[], rows: string[][]): void {
  const lines = [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`${lines.join("\n")}\n`);
}

/** A line of a table with two columns. */
export type Row = [what: string, measured: string];
