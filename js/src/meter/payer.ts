// Finds whose request is being made: a future's, if wasm is polling one, or else a JavaScript handler's.
import { stack } from "../stack.ts";
import { ask, type Meter, type Payer } from "./meter.ts";

/** Enough to reach from here to the wasm that called a binding directly. */
const NEAR_FRAMES = 12;

/** A wasm instance that polls handlers. It must be made in a call from that instance. */
export class Poller {
  readonly meter: Meter;
  #isSending = false;
  readonly #origin = new Error();

  constructor(meter: Meter) {
    this.meter = meter;
  }

  caller(): number | null | undefined {
    return this.#isSending ? null : ask(this.meter.caller);
  }

  /** A CPU kill or a trap leaves an instance believing that it is still polling, and only the stack knows better. */
  isOnStack(): boolean {
    const module = /wasm:\/\/[^:\s]+/.exec(String(this.#origin.stack))?.[0];
    return !module || stack(NEAR_FRAMES).includes(module) || stack(Infinity).includes(module);
  }

  readonly unmetered = <T>(send: () => T): T => {
    this.#isSending = true;
    try {
      return send();
    } finally {
      this.#isSending = false;
    }
  };
}

let poller: Poller | undefined;
let payerInContext = (): Payer | undefined => undefined;

export function setPoller(polling: Poller | undefined): void {
  poller = polling;
}

export function setContext(find: typeof payerInContext): void {
  payerInContext = find;
}

export function currentPayer(): Payer | undefined {
  const account = poller?.caller();
  if (!poller || account === undefined) return payerInContext();
  if (account === null) return undefined;
  if (poller.isOnStack()) return { meter: poller.meter, account, unmetered: poller.unmetered };
  poller = undefined;
  return payerInContext();
}
