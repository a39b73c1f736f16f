// What a step's work may return, and what the handler then gets.
import { continueFrom, defineQueue, done, fail, job, type Outcome, type Steps, type StepValue } from "d1q";
import { typeOf } from "./exact.ts";

declare const step: Steps;
declare const send: () => Promise<Response>;
declare const row: { id: number } | null | undefined;
declare const anything: unknown;
declare const maybeSet: Set<number> | undefined;
type Parsed = ReturnType<typeof JSON.parse>;

typeOf(await step.do("x", async () => null)).is<null>();
typeOf(await step.do("x", () => null)).is<null>();
typeOf(await step.do("x", { maxAttempts: 1 }, async ({ key }) => (key ? null : undefined))).is<null | undefined>();
typeOf(await step.do("x", async () => void (await send()))).is<undefined>();
typeOf(await step.do("x", () => undefined)).is<undefined>();
typeOf(await step.do("x", async () => {})).is<void>();
typeOf(await step.do("x", async () => row)).is<typeof row>();
typeOf(await step.do("x", () => row)).is<typeof row>();
typeOf(await step.do("x", async () => anything)).is<unknown>();
typeOf(await step.do("x", () => anything)).is<unknown>();
typeOf(await step.do("x", async () => JSON.parse("1"))).is<Parsed>();
typeOf(await step.do("x", () => JSON.parse("1"))).is<Parsed>();
typeOf(await step.do("x", () => (row ? Promise.resolve(1) : null))).is<number | null>();
typeOf(await step.do("x", async () => (row ? null : fail("no")))).is<null>();
typeOf(await step.do("x", () => done({ result: null }))).is<null>();
typeOf(await step.do("x", () => done({ result: undefined }))).is<undefined>();
typeOf(await step.do("x", () => done({ result: row }))).is<typeof row>();
typeOf(await step.do("x", () => done({ result: anything }))).is<unknown>();
typeOf(await step.do<number>("x", async () => 1)).is<number>();
typeOf(await step.do<number>("x", { timeout: "1m" }, () => 1)).is<number>();
typeOf(done({ result: null })).is<Outcome<never, null>>();

const traced = <T>(name: string, work: () => Promise<T>) => step.do(name, work);
const once = <T>(work: () => T) => step.do("x", { maxAttempts: 1 }, work);
const annotated = <T>(work: () => Promise<T>): Promise<StepValue<T>> => step.do("x", work);
const boxed = <T extends { id: number }>(value: T) => step.do("x", async () => ({ value }));
const finish = <T>(result: T) => done({ result });
const committed = <T>(work: () => Promise<T>) => step.do("x", async () => done({ result: await work() }));
const goOn = <T extends object>(checkpoint: T) => continueFrom(checkpoint);
const wrap = <Payload>(run: (payload: Payload) => void) => job({ run });
const queue = defineQueue<object>()({ jobs: { wrapped: wrap((payload: { id: number }) => void payload) } });
const write = <T>(result: T) => queue.once({}, { id: "a", result });

typeOf(await traced("x", async () => ({ at: new Date() }))).is<{ at: string }>();
typeOf(await once(async () => 1)).is<number>();
typeOf(await annotated(async () => null)).is<null>();
typeOf(await boxed({ id: 1 })).is<{ value: { id: number } }>();
typeOf(await step.do("x", () => finish([1]))).is<number[]>();
typeOf(await committed(async () => [1])).is<number[]>();
goOn({ page: 1 });
await write(1);
await queue.once({}, { id: "a", result: null });
// @ts-expect-error a wrapped handler keeps its payload's type
queue.enqueue({}, "wrapped", { id: "1" });

// @ts-expect-error a Set
await step.do("x", async () => new Set([1]));
// @ts-expect-error a Set or nothing
await step.do("x", async () => maybeSet);
// @ts-expect-error a Map that is deep, from work that takes its context
await step.do("x", { maxAttempts: 1 }, async ({ key }) => [{ totals: new Map([[key, 1]]) }]);
// @ts-expect-error a bigint beside an outcome
await step.do("x", () => (row ? 1n : fail("no")));
// @ts-expect-error a function
await step.do("x", () => send);
// @ts-expect-error a response
await step.do("x", send);
// @ts-expect-error a promise that was not awaited
await step.do("x", () => ({ sent: send() }));
// @ts-expect-error a Set or nothing, as a result
done({ result: maybeSet });
// @ts-expect-error a field is misspelt
done({ result: 1, efects: [] });

declare const commit: { result?: number };
typeOf(await step.do("x", () => done(commit))).is<number | undefined>();
