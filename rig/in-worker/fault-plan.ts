/** What goes wrong with one invocation's D1 calls. */
export interface Plan {
  /** Added to every call. */
  latencyMs?: number;
  /** A call meets the first rule that matches it. */
  faults?: Rule[];
}

export interface Rule {
  fault: "drop" | "lostReply" | "lateCommit" | "kill" | "stall" | "hang"; // see fault-injector.ts
  call?: number; // matches only this call, counting from 1
  fromCall?: number; // matches this call and those after it
  database?: string; // matches only calls to the binding of this name
  sql?: string; // matches calls with a statement that contains this text
  times?: number; // stops matching after this many
  error?: string; // the whole text of the error that the caller gets
  afterCalls?: number; // how many later calls overtake a `lateCommit` (1)
}

/** Returns a function that gives the rule, if any, for a call's number, statements and database. */
export function ruleFinder({ faults = [] }: Plan) {
  const rules = faults.map((rule) => ({ fromCall: 1, times: Infinity, ...rule }));
  return (call: number, statements: string[], database: string): Rule | undefined => {
    const found = rules.find(
      (rule) =>
        rule.times > 0 &&
        call >= rule.fromCall &&
        (rule.call === undefined || call === rule.call) &&
        (rule.database === undefined || database === rule.database) &&
        (rule.sql === undefined || statements.some((sql) => sql.includes(rule.sql as string))),
    );
    if (found) found.times--;
    return found;
  };
}
