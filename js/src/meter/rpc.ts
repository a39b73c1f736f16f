// An RPC method belongs to no prototype, and a proxy round its stub could not be passed on. So a call is counted when
// its result is first awaited, by which time it has gone.
import { wrap } from "./intercept.ts";
import { ask, SERVICE } from "./meter.ts";
import { currentPayer } from "./payer.ts";

export function interceptRpc(rpcPromise: object): void {
  const counted = new WeakSet<object>();
  for (const name of ["then", "catch", "finally"] as const) {
    wrap(rpcPromise, name, (method, self, args) => {
      const payer = currentPayer();
      if (payer && !counted.has(self as object)) {
        counted.add(self as object);
        const refusal = ask(() => payer.meter.count(payer.account, SERVICE));
        if (refusal !== undefined) return Reflect.apply(Promise.prototype[name], Promise.reject(new Error(refusal)), args);
      }
      return Reflect.apply(method, self, args);
    });
  }
}
