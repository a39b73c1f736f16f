// The interceptor as a Rust Worker has it. `npm run build` bundles this into src/cloudflare/interceptor.rs.
import { interceptFetch } from "./intercept.ts";
import type { Meter } from "./meter.ts";
import { Poller, setPoller } from "./payer.ts";

export { interceptBinding, interceptEnv } from "./intercept.ts";

export function attach(meter: Meter): void {
  setPoller(new Poller(meter));
}

interceptFetch();
