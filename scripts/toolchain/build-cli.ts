import { rmSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { ROOT } from "../bootstrap/paths.js";

const OUT_DIR = join(ROOT, "js/dist/cli");

/** Node does not strip types under node_modules, so the command ships as JavaScript. */
export function buildCli(): void {
  rmSync(OUT_DIR, { recursive: true, force: true });
  buildSync({
    entryPoints: [join(ROOT, "js/src/cli/main.ts")],
    outdir: OUT_DIR,
    bundle: true,
    // Keeps wrangler behind its dynamic import.
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node22",
  });
}
