import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { ROOT } from "../bootstrap/paths.js";
import { ScriptError } from "../bootstrap/shell.js";
import { refuseIfStale, writeIfStale } from "./committed.ts";

const OUT_DIR = join(ROOT, "src/admin/dashboard");
/** It counts towards the size limit of every Worker that serves it. */
const MAX_GZIPPED_BYTES = 36_000;
const PREACT_NOTICE = "/*! Includes Preact. MIT License, copyright (c) 2015-present Jason Miller. */";

export function buildDashboard(): void {
  writeIfStale(bundle());
}

export function checkDashboard(): void {
  const files = bundle();
  refuseIfStale(files);
  const bytes = files.reduce((sum, { text }) => sum + gzipSync(text).length, 0);
  if (bytes > MAX_GZIPPED_BYTES) throw new ScriptError(`the dashboard is ${bytes} bytes gzipped, over ${MAX_GZIPPED_BYTES}`);
}

function bundle() {
  return buildSync({
    absWorkingDir: join(ROOT, "dashboard"),
    entryPoints: [
      { in: "index.html", out: "index" },
      { in: "main.tsx", out: "app" },
      { in: "styles/app.css", out: "app" },
    ],
    loader: { ".html": "copy" },
    banner: { js: PREACT_NOTICE },
    outdir: OUT_DIR,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    write: false,
  }).outputFiles;
}
