import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { relativePath } from "./paths.ts";

interface Write {
  path: string;
  text: string;
  /** What changes in a file that exists. Without it, the file must be new. */
  edit?: string;
}

/** All that `init` will do and say. It is complete before the first write, so a refusal changes nothing. */
export class Plan {
  readonly writes: Write[] = [];
  readonly notes: string[] = [];
  readonly steps: string[] = [];

  carryOut(): void {
    for (const { path, text, edit } of this.writes) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: edit ? "w" : "wx" });
      console.log(edit ? `Edited ${relativePath(path)}: ${edit}` : `Created ${relativePath(path)}`);
    }
    if (this.writes.length === 0) console.log("Nothing to change.");
    for (const note of this.notes) console.log(`Note: ${note}`);
    console.log("\nNext:");
    for (const [n, step] of this.steps.entries()) console.log(`  ${n + 1}. ${step.replaceAll("\n", "\n       ")}`);
  }
}
