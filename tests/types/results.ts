// A job's result and progress are typed from its kind.
import { type Added, type AttemptContext, batch, defineQueue, done, fail, job, type JobContext } from "d1q";
import type { JobRecord, Queue } from "d1q";
import { typeOf } from "./exact.ts";

const env = {};
declare const someKind: string;

const report = job({
  run({ month }: { month: number }, { progress }: JobContext<object, unknown, { rows: number; at: Date }>) {
    progress({ rows: 1, at: new Date() });
    // @ts-expect-error the handler declared another type
    progress(0.5);
    return month > 12 ? fail("no such month") : done({ result: { url: "", at: new Date() } });
  },
});
declare const found: { ok: true; url: string } | { ok: false } | undefined;
const search = job({ run: () => done({ result: found }) });
const quiet = job({ run: (_, { progress }) => progress("anything") });
const sizes = batch({
  size: 10,
  run(jobs, { progress }: AttemptContext<object, number>) {
    progress(jobs.length);
    return jobs.map(({ id }) => done({ result: id }));
  },
});
const queue = defineQueue<object>()({ jobs: { report, search, quiet, sizes }, builtins: ["http"] });
type Report = JobRecord<{ url: string; at: string }, { rows: number; at: string }> | undefined;

const added = await queue.add(env, "report", { month: 1 });
typeOf(await queue.result(env, await queue.add(env, "report", { month: 1 }))).is<Report>();
typeOf(await queue.get(env, added)).is<Report>();
typeOf(await queue.forKey("a").inDatabase("DB").get(env, added)).is<Report>();
typeOf(await queue.get(env, { kind: "report", key: "k" })).is<Report>();
typeOf(await queue.result(env, { kind: "report", id: 1 }, { timeout: "1s" })).is<Report>();
typeOf(await queue.get(env, { kind: "quiet", id: 1 })).is<JobRecord<null> | undefined>();
typeOf(await queue.get(env, { kind: "sizes", id: 1 })).is<JobRecord<number, number> | undefined>();
typeOf(await queue.get(env, await queue.add(env, "http", { url: "" }))).is<JobRecord | undefined>();
typeOf(await queue.get(env, { kind: someKind, id: 1 })).is<JobRecord | undefined>();
const searched = await queue.get(env, { kind: "search", id: 1 });
if (searched?.result?.ok) typeOf(searched.result.url).is<string>();
// @ts-expect-error a result that was `undefined` is read as `null`
void (searched && searched.result.ok);
// @ts-expect-error the kind is misspelt
await queue.get(env, { kind: "reprot", key: "k" });
// @ts-expect-error a kind alone names no job
await queue.get(env, { kind: "report" });
// @ts-expect-error progress is JSON
job({ run: (_, { progress }: JobContext<object, unknown, Set<number>>) => progress(new Set()) });

// Without a kind, or with types that are given by hand, the definition has no say.
const bare = await queue.get(env, { key: "k" });
typeOf(bare).is<JobRecord | undefined>();
if (bare) typeOf(await queue.get(env, bare)).is<JobRecord | undefined>();
typeOf(await queue.get<string, number>(env, added)).is<JobRecord<string, number> | undefined>();
export const expected: JobRecord<number> | undefined = await queue.get(env, { id: 1 });
export const plain: Added = added;

const annotated: Queue<object, { report: { month: number }; quiet: object }> = queue;
typeOf(await annotated.get(env, await annotated.add(env, "report", { month: 1 }))).is<JobRecord | undefined>();
export const follow = async <Payloads, Kind extends keyof Payloads>(any: Queue<object, Payloads>, kind: Kind) =>
  any.result<number>(env, await any.add(env, kind, {} as never));
