/** One change to the code. `find` must occur once in `file`, and in Rust it must be a whole expression. */
export interface Edit {
  file: string;
  find: string;
  replace: string;
}

export type Sort = "storms" | "loads" | "backlogs";
export type Suite = "queue" | "recovery" | "unit";

/** A checker in one sort of simulated world, or a test by its whole path. */
export type Catcher = { sort: Sort; name: string } | { suite: Suite; name: string };

export interface Fault {
  name: string;
  edits: Edit[];
  /** Each of them must catch it. */
  caughtBy: Catcher[];
}

export const inStorms = (name: string): Catcher => ({ sort: "storms", name });
export const inLoads = (name: string): Catcher => ({ sort: "loads", name });
export const inBacklogs = (name: string): Catcher => ({ sort: "backlogs", name });
export const queueTest = (name: string): Catcher => ({ suite: "queue", name });
export const recoveryTest = (name: string): Catcher => ({ suite: "recovery", name });
export const unitTest = (name: string): Catcher => ({ suite: "unit", name });
