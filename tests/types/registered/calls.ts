import type { Steps } from "d1q";
import { typeOf } from "../exact.ts";
import type { assess } from "./leaves.ts";

declare const step: Steps;
declare const someKind: string;
declare const either: "assess" | "refund";
type Verdict = { isRisky: boolean; at: string };

typeOf(await step.call("x", { kind: "assess", payload: { total: 1 } })).is<Verdict>();
typeOf(await step.call("x", { kind: "relay" })).is<Verdict>();
typeOf(await step.call("x", { kind: "ping" })).is<undefined>();
typeOf(await step.call("x", { kind: "countdown", payload: { n: 3 } })).is<number>();
typeOf(await step.call("x", { kind: "http", payload: { url: "" } })).is<unknown>();
typeOf(await step.call("x", { kind: either, payload: { total: 1, order: 1 } })).is<Verdict | undefined>();
// @ts-expect-error the kind is misspelt
await step.call("x", { kind: "asess", payload: { total: 1 } });
// @ts-expect-error the payload is wrong
await step.call("x", { kind: "assess", payload: { total: "1" } });
// @ts-expect-error the payload is another kind's
await step.call("x", { kind: "assess", payload: { order: 1 } });
// @ts-expect-error the payload fits neither kind
await step.call("x", { kind: either, payload: { n: 1 } });
// @ts-expect-error the payload is missing
await step.call("x", { kind: "assess" });
// @ts-expect-error a built-in kind's payload is wrong
await step.call("x", { kind: "http", payload: {} });
// @ts-expect-error an option is misspelt
await step.call("x", { kind: "ping", dealy: "1h" });

typeOf(await step.do("x", { undo: { kind: "ping", priority: 1 } }, ({ key }) => key)).is<string>();
typeOf(await step.do("x", { maxAttempts: 1 }, () => 1)).is<number>();
// @ts-expect-error an undo's kind is misspelt
await step.do("x", { undo: { kind: "refnud", payload: { order: 1 } } }, () => 1);
// @ts-expect-error an undo's payload is wrong
await step.do("x", { undo: { kind: "refund", payload: { order: "1" } } }, () => 1);
// @ts-expect-error an undo has no delay
await step.do("x", { undo: { kind: "ping", delay: "1h" } }, () => 1);

// A kind that is known only at run time, or a type that is given by hand, is not looked up.
typeOf(await step.call("x", { kind: someKind, payload: { any: 1 } })).is<unknown>();
typeOf(await step.call<number>("x", { kind: "elsewhere" })).is<number>();
typeOf(await step.call<typeof assess>("x", { kind: "renamed", payload: { total: 1 } })).is<Verdict>();
