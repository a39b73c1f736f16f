// `Kinds` holds for a whole program, so this folder is a program of its own.
import { defineQueue } from "d1q";
import { typeOf } from "../exact.ts";
import * as leaves from "./leaves.ts";
import { order } from "./order.ts";
import { countdown, review } from "./review.ts";

export const queue = defineQueue<object>()({ jobs: { ...leaves, order, review, countdown }, builtins: ["http"] });

type Leaves = typeof leaves;

declare module "d1q" {
  interface Kinds extends Leaves {
    order: typeof order;
    review: typeof review;
    countdown: typeof countdown;
  }
}

const record = await queue.result({}, await queue.add({}, "order", { total: 1 }));
typeOf(record?.result).is<{ verdict: { isRisky: boolean; at: string }[] } | null | undefined>();
