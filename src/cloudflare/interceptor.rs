//! Written by `npm run build` from `js/src/meter`. Do not edit.

/// Declares functions that `js/src/meter/crate.ts` exports.
#[rustfmt::skip]
macro_rules! from_interceptor {
    ($($functions:tt)*) => {
        #[wasm_bindgen(wasm_bindgen = wasm_bindgen, inline_js = r##"// d1q's interceptor

// js/src/meter/meter.ts
var QUERY = 0;
var SERVICE = 1;
var FETCH = 2;
function ask(question) {
  try {
    return question();
  } catch {
    return void 0;
  }
}

// js/src/meter/bindings.ts
var GLOBAL_SCOPE = { sort: FETCH, requests: ["fetch"] };
var STATEMENT = { sort: QUERY, requests: ["all", "run", "first", "raw"] };
var SESSION = { sort: QUERY, requests: ["batch"], makes: { prepare: STATEMENT } };
var FETCHER = { sort: SERVICE, requests: ["fetch"] };
var UPLOAD = { sort: SERVICE, requests: ["uploadPart", "complete", "abort"] };
var BINDINGS = {
  // D1
  prepare: { sort: QUERY, requests: ["batch", "exec"], makes: { prepare: STATEMENT, withSession: SESSION } },
  // KV
  getWithMetadata: { sort: SERVICE, requests: ["get", "getWithMetadata", "put", "delete", "list"] },
  // R2
  createMultipartUpload: {
    sort: SERVICE,
    requests: ["head", "get", "put", "delete", "list", "createMultipartUpload"],
    makes: { createMultipartUpload: UPLOAD, resumeMultipartUpload: UPLOAD }
  },
  // Durable Objects
  idFromName: { sort: SERVICE, requests: [], makes: { get: FETCHER, getByName: FETCHER } },
  // Queues
  sendBatch: { sort: SERVICE, requests: ["send", "sendBatch"] },
  // Workers AI
  gateway: { sort: SERVICE, requests: ["run"] },
  // A service binding
  fetch: FETCHER
};

// js/src/stack.ts
function stack(frames) {
  const errors = Error;
  const usual = errors.stackTraceLimit;
  errors.stackTraceLimit = frames;
  const error = new Error();
  errors.stackTraceLimit = usual;
  return String(error.stack);
}

// js/src/meter/payer.ts
var NEAR_FRAMES = 12;
var Poller = class {
  meter;
  #isSending = false;
  #origin = new Error();
  constructor(meter) {
    this.meter = meter;
  }
  caller() {
    return this.#isSending ? null : ask(this.meter.caller);
  }
  /** A CPU kill or a trap leaves an instance believing that it is still polling, and only the stack knows better. */
  isOnStack() {
    const module = /wasm:\/\/[^:\s]+/.exec(String(this.#origin.stack))?.[0];
    return !module || stack(NEAR_FRAMES).includes(module) || stack(Infinity).includes(module);
  }
  unmetered = (send) => {
    this.#isSending = true;
    try {
      return send();
    } finally {
      this.#isSending = false;
    }
  };
};
var poller;
var payerInContext = () => void 0;
function setPoller(polling) {
  poller = polling;
}
function currentPayer() {
  const account = poller?.caller();
  if (!poller || account === void 0) return payerInContext();
  if (account === null) return void 0;
  if (poller.isOnStack()) return { meter: poller.meter, account, unmetered: poller.unmetered };
  poller = void 0;
  return payerInContext();
}

// js/src/meter/request.ts
var IDS = 2 ** 30;
var lastId = 0;
function request(payer, sort, send, args, isFetch) {
  const { meter, account } = payer;
  const id = lastId = (lastId + 1) % IDS;
  const answer = ask(() => meter.request(account, sort, id));
  const sendUnless = (refusal, given) => {
    if (refusal !== void 0) throw new Error(refusal);
    return payer.unmetered(() => send(given));
  };
  const sendInTurn = async () => {
    if (typeof answer !== "object") return sendUnless(answer, args);
    if (!isFetch) {
      const copies = args.map(copy);
      return sendUnless(await answer, copies);
    }
    const held = new Request(...args);
    return sendUnless(await unlessAborted(answer, held.signal), [held]);
  };
  return sendInTurn().finally(() => ask(() => meter.release(id)));
}
function copy(value) {
  if (Array.isArray(value)) return [...value];
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return structuredClone(value);
  return value && Object.getPrototypeOf(value) === Object.prototype ? { ...value } : value;
}
function unlessAborted(turn, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    turn.finally(() => signal.removeEventListener("abort", abort)).then(resolve, reject);
  });
}

// js/src/meter/intercept.ts
var seen = /* @__PURE__ */ new WeakSet();
function interceptFetch() {
  wrapShape(globalThis, GLOBAL_SCOPE);
}
function interceptEnv(env) {
  if (isNew(env)) for (const name of Object.keys(env)) ask(() => interceptBinding(Reflect.get(env, name)));
}
function interceptBinding(binding) {
  if (!isObject(binding) || seen.has(binding)) return;
  const owners = chainOf(binding);
  const found = Object.entries(BINDINGS).find(([name]) => owners.some((owner) => methodOf(owner, name)));
  if (found) wrapShape(binding, found[1]);
}
function wrapShape(object, { sort, requests, makes = {} }) {
  for (const owner of chainOf(object).filter(isNew)) {
    for (const [name, shape] of Object.entries(makes)) {
      wrap(owner, name, (method, self, args) => interceptMade(Reflect.apply(method, self, args), shape));
    }
    for (const name of requests) {
      wrap(owner, name, (method, self, args) => {
        const payer = currentPayer();
        if (!payer) return Reflect.apply(method, self, args);
        return request(payer, sort, (given) => Reflect.apply(method, self, given), args, name === "fetch");
      });
    }
  }
}
function interceptMade(made, shape) {
  if (made instanceof Promise) return made.then((value) => interceptMade(value, shape));
  const prototype = isObject(made) && Object.getPrototypeOf(made);
  if (prototype && prototype !== Object.prototype && !seen.has(prototype)) wrapShape(made, shape);
  return made;
}
function wrap(owner, name, apply) {
  const method = methodOf(owner, name);
  if (method) Reflect.defineProperty(owner, name, { value: new Proxy(method, { apply }) });
}
function methodOf(owner, name) {
  const value = Object.getOwnPropertyDescriptor(owner, name)?.value;
  return typeof value === "function" ? value : void 0;
}
function chainOf(object) {
  return object && object !== Object.prototype ? [object, ...chainOf(Object.getPrototypeOf(object))] : [];
}
function isObject(value) {
  return typeof value === "object" && value !== null;
}
function isNew(value) {
  return isObject(value) && !seen.has(value) && Boolean(seen.add(value));
}

// js/src/meter/crate.ts
function attach(meter) {
  setPoller(new Poller(meter));
}
interceptFetch();
export {
  attach,
  interceptBinding,
  interceptEnv
};
"##)]
        extern "C" { $($functions)* }
    };
}
