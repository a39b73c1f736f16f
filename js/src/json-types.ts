// What the compiler can tell of values that are stored as JSON.

type Scalar = string | number | boolean | null | undefined | void;

/** Other classes, such as `URL`, are caught by their methods. */
type Opaque = bigint | symbol | Date | ReadonlySet<unknown> | ReadonlyMap<unknown, unknown> | ((...args: never) => unknown);

/** A value that says how it is written, as a `Date` does. */
type Writable<Text = unknown> = { toJSON(): Text };

/** What a type may allow beside text or a number, as `SqlValue` does. */
type Alternative = Date | ArrayBuffer | ArrayBufferView;

/** The part of `T` that is JSON or `Also`. A field typed `string | Date` is true of the string that it gets. */
type Json<T, Also> = unknown extends T
  ? T
  : Member<T, Also> | (string extends T ? Alternative : number extends T ? Alternative : never);

// An array is spelt out because TypeScript then expands it lazily, which a recursive type needs.
type Member<T, Also> = T extends Scalar | Also
  ? T
  : T extends Opaque
    ? never
    : T extends readonly unknown[]
      ? number extends T["length"]
        ? readonly Json<T[number], Also>[]
        : { [Key in keyof T]: Json<T[Key], Also> }
      : { [Key in keyof T]: Json<T[Key], Also> };

/** The fields at fault, for the compiler's message. */
type Faults<T, Also> = T extends Opaque | readonly unknown[]
  ? T
  : { [Key in keyof T as [T[Key]] extends [Json<T[Key], Also>] ? never : Key]: T[Key] };

/**
 * `unknown`, or `never` if there is no key. TypeScript takes it for `unknown` while `Key` depends on a type parameter,
 * where it would refuse every value for a conditional type. That is what lets a generic wrapper compile.
 */
type UnlessNever<Key extends string> = { [_ in Key]: unknown }[Key];

/** Intersected with an argument's type, this adds nothing, or else a missing property that says what is wrong. */
type Check<T, Also, Message extends string> =
  | UnlessNever<[T] extends [Json<T, Also>] ? "fits" : never>
  | Record<Message, Faults<T, Also>>;

/** For the type of what is read back from JSON. */
export type CheckRead<T, Name extends string> = Check<
  T,
  never,
  `the ${Name} is JSON, so it cannot hold a Date, Set, Map, bigint or function`
>;

/** For a value that is to be written as JSON. A `Date` becomes its ISO text. */
export type CheckWritten<T, Name extends string> = Check<
  T,
  Writable,
  `the ${Name} is JSON, so it cannot hold a Set, Map, bigint or function`
>;

/** What a `T` is once it has been written as JSON and read back. */
export type Stored<T> = [T] extends [Json<T, never>] ? T : Rewritten<T>;

type Rewritten<T> = T extends Writable<infer Text> ? Text : T extends object ? { [Key in keyof T]: Stored<T[Key]> } : T;
