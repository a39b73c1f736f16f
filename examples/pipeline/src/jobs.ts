import { defineQueue, done, fail, job, type JobContext, sql } from "d1q";
import type { Env } from "./env.ts";
import { askModel } from "./model.ts";

const MAX_PARTS = 100;

const setStatus = (id: string, status: string) => sql`UPDATE documents SET status = ${status} WHERE id = ${id}`;

/** A job of its own, so that limits on the queue `model` hold for the parts of all documents together. */
const summarise = job({
  queue: "model",
  timeout: "20s",
  run: async ({ part }: { part: string }, { signal }) => done({ result: await askModel(part, signal) }),
});

const publish = job({
  timeout: "20s",
  async run({ id }: { id: string }, { env, step, progress }: JobContext<Env>) {
    const parts = await step.do("split", async () => {
      const text = await env.DB.prepare("SELECT text FROM documents WHERE id = ?").bind(id).first<string>("text");
      if (text === null) return fail("the document is gone");
      const paragraphs = text.trim().split(/\s*\n\s*\n\s*/);
      return paragraphs.length <= MAX_PARTS ? paragraphs : fail(`the document has over ${MAX_PARTS} paragraphs`);
    });

    let finished = 0;
    progress({ finished, parts: parts.length });
    const summaries = await step.map("parts", parts, { key: (_, n) => n }, async (part, step) => {
      const summary = await step.call<typeof summarise>("summarise", { kind: "summarise", payload: { part } });
      progress({ finished: ++finished, parts: parts.length });
      return summary;
    });

    await step.do("merge", () =>
      done({ effects: [sql`UPDATE documents SET summary = ${summaries.join(" ")}, status = 'in review' WHERE id = ${id}`] }),
    );

    const review = await step.waitForEvent<{ approved: boolean }>("review", { timeout: "7d" });
    if (!review) return done({ effects: [setStatus(id, "lapsed")] });
    return done({ effects: [setStatus(id, review.payload.approved ? "published" : "rejected")] });
  },
  onFailure: ({ id }) => done({ effects: [setStatus(id, "failed")] }),
});

export const queue = defineQueue<Env>()({ jobs: { publish, summarise } });
