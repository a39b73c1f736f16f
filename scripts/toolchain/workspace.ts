import { dirname, join, resolve } from "node:path";
import { ROOT } from "../bootstrap/paths.js";
import { capture, ScriptError } from "../bootstrap/shell.js";
import { WASM_TARGET } from "./rust.ts";

interface Metadata {
  target_directory: string;
  packages: { manifest_path: string; targets: { name: string; crate_types: string[] }[] }[];
}

export interface WasmCrate {
  dir: string;
  /** Where a release build leaves its module. */
  wasm: string;
}

export function findWasmCrate(crateDir: string): WasmCrate {
  const metadata: Metadata = JSON.parse(capture("cargo", ["metadata", "--no-deps", "--format-version", "1"]));
  const dir = resolve(ROOT, crateDir);
  const library = metadata.packages
    .find((crate) => dirname(crate.manifest_path) === dir)
    ?.targets.find((target) => target.crate_types.includes("cdylib"));
  if (!library) throw new ScriptError(`${crateDir} is not a cdylib crate of this workspace`);
  return { dir, wasm: join(metadata.target_directory, WASM_TARGET, "release", `${library.name}.wasm`) };
}
