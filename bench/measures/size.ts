import { gzipSync } from "node:zlib";
import { D1Q } from "../d1/programs.ts";
import { figure } from "../figures.ts";

export function reportSize(): void {
  const bytes = Buffer.concat([Buffer.from(D1Q.script), D1Q.wasm ?? Buffer.alloc(0)]);
  console.log(`The standalone Worker is ${figure(bytes.length / 1000)} KB, and ${figure(gzipSync(bytes).length / 1000)} KB gzipped.\n`);
}
