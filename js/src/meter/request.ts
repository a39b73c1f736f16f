// One request of a handler: it goes at once, waits for a connection, or is refused.
import { ask, type Payer, type Refusal, type Sort } from "./meter.ts";

type Send = (args: unknown[]) => unknown;

/** Ids stay within V8's small integers. */
const IDS = 2 ** 30;
let lastId = 0;

/** `isFetch` says that `args` are those of `fetch`. */
export function request(payer: Payer, sort: Sort, send: Send, args: unknown[], isFetch: boolean): Promise<unknown> {
  const { meter, account } = payer;
  const id = (lastId = (lastId + 1) % IDS);
  const answer = ask(() => meter.request(account, sort, id));
  const sendUnless = (refusal: Refusal, given: unknown[]) => {
    if (refusal !== undefined) throw new Error(refusal);
    return payer.unmetered(() => send(given));
  };
  const sendInTurn = async () => {
    if (typeof answer !== "object") return sendUnless(answer, args);
    // The caller may change its arguments once the call has returned, as a loop does with a URL.
    if (!isFetch) {
      const copies = args.map(copy);
      return sendUnless(await answer, copies);
    }
    const held = new Request(...(args as ConstructorParameters<typeof Request>));
    return sendUnless(await unlessAborted(answer, held.signal), [held]);
  };
  return sendInTurn().finally(() => ask(() => meter.release(id)));
}

function copy(value: unknown): unknown {
  if (Array.isArray(value)) return [...value];
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return structuredClone(value);
  return value && Object.getPrototypeOf(value) === Object.prototype ? { ...value } : value;
}

function unlessAborted<T>(turn: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    turn.finally(() => signal.removeEventListener("abort", abort)).then(resolve, reject);
  });
}
