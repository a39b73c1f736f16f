// What a handler can know of the other kinds, though it cannot see its queue.
import type { Builtin, BuiltinPayloads } from "./builtins.ts";
import type { Handler, TypesOf } from "./job.ts";
import type { Stored } from "./json-types.ts";
import type { Frozen } from "./new-job.ts";

/**
 * The handler of each kind that steps may call or name as an undo. A program that declares none is not checked.
 *
 * ```ts
 * declare module "d1q" {
 *   interface Kinds {
 *     assess: typeof assess;
 *   }
 * }
 * ```
 *
 * The queue's own type cannot serve, since it depends on each handler's result, which may depend on a call's. For the
 * same reason, the types below look at no handler but the one that is named.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- programs add to it
export interface Kinds {}

/** Refuses a literal that is not among `Known`, by asking for one that is. A plain `string` passes. */
export type KnownKind<Kind, Known> = string extends Kind ? Kind : Kind extends Known ? Kind : Known;

type Builtins = { [Kind in Exclude<Builtin, keyof Kinds>]: Handler<never, BuiltinPayloads[Kind]> };

/** With `Kind extends keyof Kinds`, TypeScript would read every handler as it infers `Kind`, even the caller's own. */
type TypesOfKind<Kind extends string> = TypesOf<(Kinds & Builtins & Record<string, Handler>)[Kind]>;

type WithPayload<Payload> = Record<never, never> extends Payload ? { payload?: Frozen<Payload> } : { payload: Frozen<Payload> };

/** Intersected with a job's type, this infers its kind and checks its payload. */
export type CheckKind<Kind extends string> = [keyof Kinds] extends [never]
  ? unknown
  : { kind: KnownKind<Kind, keyof Kinds | Builtin> } & NoInfer<WithPayload<TypesOfKind<Kind>["input"]>>;

export type ResultOfKind<Kind extends string> = Stored<TypesOfKind<Kind>["result"]>;
