// Wraps the methods of `fetch` and the bindings where they are defined, so that every holder of one is seen.
import { BINDINGS, GLOBAL_SCOPE, type Shape } from "./bindings.ts";
import { ask } from "./meter.ts";
import { currentPayer } from "./payer.ts";
import { request } from "./request.ts";

type Method = (...args: unknown[]) => unknown;
type Apply = (method: Method, self: unknown, args: unknown[]) => unknown;

/** The environments, bindings and prototypes that have been dealt with. */
const seen = new WeakSet<object>();

export function interceptFetch(): void {
  wrapShape(globalThis, GLOBAL_SCOPE);
}

export function interceptEnv(env: unknown): void {
  if (isNew(env)) for (const name of Object.keys(env)) ask(() => interceptBinding(Reflect.get(env, name)));
}

export function interceptBinding(binding: unknown): void {
  if (!isObject(binding) || seen.has(binding)) return;
  // A stub answers to any name, so only what is defined counts.
  const owners = chainOf(binding);
  const found = Object.entries(BINDINGS).find(([name]) => owners.some((owner) => methodOf(owner, name)));
  if (found) wrapShape(binding, found[1]);
}

/** Its own methods are wrapped too, since an SDK may have put some there that hold the prototype's old ones. */
function wrapShape(object: object, { sort, requests, makes = {} }: Shape): void {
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

/** The first of its class is enough. One without a class is somebody's wrapper round what is seen already. */
function interceptMade(made: unknown, shape: Shape): unknown {
  if (made instanceof Promise) return made.then((value) => interceptMade(value, shape));
  const prototype = isObject(made) && Object.getPrototypeOf(made);
  if (prototype && prototype !== Object.prototype && !seen.has(prototype)) wrapShape(made as object, shape);
  return made;
}

/** A proxy keeps the method's name, its length and whatever else was put on it. */
export function wrap(owner: object, name: string, apply: Apply): void {
  const method = methodOf(owner, name);
  if (method) Reflect.defineProperty(owner, name, { value: new Proxy(method, { apply }) });
}

function methodOf(owner: object, name: string): Method | undefined {
  const value = Object.getOwnPropertyDescriptor(owner, name)?.value;
  return typeof value === "function" ? value : undefined;
}

function chainOf(object: object | null): object[] {
  return object && object !== Object.prototype ? [object, ...chainOf(Object.getPrototypeOf(object))] : [];
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

function isNew(value: unknown): value is object {
  return isObject(value) && !seen.has(value) && Boolean(seen.add(value));
}
