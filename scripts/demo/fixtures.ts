import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../bootstrap/paths.js";

const FIXTURES = join(ROOT, "fixtures");
const ORIGIN_IN_FIXTURES = "http://127.0.0.1:8788";

/** Every fixture as one script, with its webhooks pointed at `receiverOrigin`. */
export function readFixtures(receiverOrigin: string): string {
  return readdirSync(FIXTURES)
    .filter((name) => name.endsWith(".sql"))
    .sort()
    .map((name) => readFileSync(join(FIXTURES, name), "utf8"))
    .join("\n")
    .replaceAll(ORIGIN_IN_FIXTURES, receiverOrigin);
}
