// The seeds that have caught each fault. One often does so again after the code has changed, which spares a search.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../bootstrap/paths.js";
import type { Fault, Sort } from "./fault.ts";

const FILE = join(ROOT, "tests/faults/seeds.json");

const keyOf = (fault: Fault, sort: Sort) => `${fault.name} (${sort})`;

export class KnownSeeds {
  readonly #seeds: Record<string, number> = JSON.parse(readFileSync(FILE, "utf8"));
  /** The file is written in this order, and loses any other key. */
  readonly #keys: string[];

  constructor(faults: Fault[]) {
    this.#keys = faults.flatMap((fault) => fault.caughtBy.flatMap((catcher) => ("sort" in catcher ? [keyOf(fault, catcher.sort)] : [])));
  }

  get(fault: Fault, sort: Sort): number | undefined {
    return this.#seeds[keyOf(fault, sort)];
  }

  remember(fault: Fault, sort: Sort, seed: number): void {
    this.#seeds[keyOf(fault, sort)] = seed;
    writeFileSync(FILE, `${JSON.stringify(this.#seeds, this.#keys, 2)}\n`);
  }
}
