import { join } from "node:path";
import { buildSync } from "esbuild";
import { ROOT } from "../bootstrap/paths.js";
import { refuseIfStale, writeIfStale } from "./committed.ts";

/** The first line of the crate's copy of js/src/meter. */
export const INTERCEPTOR_MARK = "// d1q's interceptor";

export const buildInterceptor = (): void => writeIfStale([bundle()]);
export const checkInterceptor = (): void => refuseIfStale([bundle()]);

/** Given a file of JavaScript, wasm-bindgen would also pass on our package.json, which worker-build cannot read. */
function bundle() {
  const [{ text: script }] = buildSync({
    absWorkingDir: ROOT,
    entryPoints: ["js/src/meter/crate.ts"],
    banner: { js: INTERCEPTOR_MARK },
    bundle: true,
    format: "esm",
    target: "es2022",
    write: false,
  }).outputFiles;
  const text = `//! Written by \`npm run build\` from \`js/src/meter\`. Do not edit.

/// Declares functions that \`js/src/meter/crate.ts\` exports.
#[rustfmt::skip]
macro_rules! from_interceptor {
    ($($functions:tt)*) => {
        #[wasm_bindgen(wasm_bindgen = wasm_bindgen, inline_js = r##"${script}"##)]
        extern "C" { $($functions)* }
    };
}
`;
  return { path: join(ROOT, "src/cloudflare/interceptor.rs"), text };
}
