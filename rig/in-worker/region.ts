// Deployed D1 names its region in the `meta` of each result. Local D1 does not.
import { env } from "cloudflare:workers";
import type { Binding } from "./wrapped-d1.ts";

type Reply = { meta: object } | { meta: object }[];

function addRegion(sample: object, name: string) {
  const prototype: Record<string, (...args: unknown[]) => Promise<Reply>> = Object.getPrototypeOf(sample);
  const real = prototype[name];
  prototype[name] = async function (...args) {
    const reply = await real.apply(this, args);
    for (const { meta } of [reply].flat()) Object.assign(meta, { served_by_region: env.RIG_REGION });
    return reply;
  };
}

const db = Object.values(env).find((binding) => binding?.constructor.name === "D1Database") as Binding | undefined;
if (db && env.RIG_REGION) {
  // A database's own batches go through a session too.
  addRegion(db.withSession(), "batch");
  for (const name of ["all", "run"]) addRegion(db.prepare(""), name);
}
