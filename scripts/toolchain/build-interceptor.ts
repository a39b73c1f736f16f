import { buildSync } from "esbuild";
import { ROOT } from "../bootstrap/paths.js";
import { refuseIfStale, writeIfStale } from "./committed.ts";

/** The crate's copy of js/src/meter, relative to the repository. */
export const INTERCEPTOR = "src/cloudflare/interceptor.js";

export const buildInterceptor = (): void => writeIfStale(bundle());
export const checkInterceptor = (): void => refuseIfStale(bundle());

function bundle() {
  return buildSync({
    absWorkingDir: ROOT,
    entryPoints: ["js/src/meter/crate.ts"],
    outfile: INTERCEPTOR,
    banner: { js: "// Written by `npm run build`. Do not edit." },
    bundle: true,
    format: "esm",
    target: "es2022",
    write: false,
  }).outputFiles;
}
