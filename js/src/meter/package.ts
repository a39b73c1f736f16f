// The interceptor as the npm package has it. It begins at import, before an SDK can take `fetch` or a binding's methods.
import { workers } from "#engine/loader";
import { interceptBinding, interceptEnv, interceptFetch } from "./intercept.ts";
import { setContext } from "./payer.ts";
import { interceptRpc } from "./rpc.ts";
import { scopeOf } from "./scope.ts";

const ignore = () => {};

/** Node has no limits to keep to, and no way to carry an account. */
export const interceptor = workers ? { interceptBinding, interceptEnv } : { interceptBinding: ignore, interceptEnv: ignore };

if (workers) {
  interceptFetch();
  interceptEnv(workers.env);
  // This reaches `ctx.exports`, and the bindings that are built on a fetcher.
  interceptBinding(workers.ServiceStub?.prototype);
  if (workers.RpcPromise) interceptRpc(workers.RpcPromise.prototype);
  setContext(() => {
    const scope = scopeOf(workers);
    return scope?.run.engine.isBroken ? undefined : scope;
  });
}
