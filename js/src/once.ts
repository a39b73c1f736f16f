import type { Definition } from "./definition.ts";
import type { Host } from "./engine/host.ts";
import { encode } from "./input/encode.ts";
import { runAsync } from "./engine/instance.ts";
import { fields, json, listOf, optional, text } from "./input/rules.ts";
import type { CheckWritten } from "./json-types.ts";
import type { ListedJob } from "./new-job.ts";
import { statement, type Statement } from "./sql.ts";

/** Statements to commit at most once under an id. */
export interface Operation<Payloads, Result, Kind = never> {
  /** The same each time the caller means the same write: a request's `Idempotency-Key`, say. */
  id: string;
  statements?: readonly Statement[];
  /** Jobs to enqueue after the statements. */
  enqueue?: readonly ListedJob<Payloads, Kind>[];
  /** A value to store, which every call with this id gets back. */
  result?: Result & NoInfer<CheckWritten<Result, "result">>;
  /** In place of `result`, a SELECT of one value that runs last. Use `json_object` for several. */
  resultFrom?: Statement;
  /** Continues the D1 session that gave this bookmark. */
  bookmark?: string | null;
}

/** The record of an operation that was applied. */
export interface Receipt<Result = unknown> {
  result: Result;
  /** In Unix milliseconds. */
  appliedAt: number;
  /** A D1 session that starts from this sees the write. */
  bookmark: string | null;
}

/** What became of an operation. After `unknown`, call again with the same id and statements. */
export type Written<Result = unknown> =
  | ({ status: "applied" | "alreadyApplied" } & Receipt<Result>)
  | { status: "conflict" }
  | { status: "lostRace" | "refused" | "unknown"; error: string };

export async function once<Result>(host: Host, definition: Definition, operation: unknown): Promise<Written<Result>> {
  const write = fields({
    id: text,
    statements: optional(listOf(statement)),
    enqueue: optional(listOf(definition.newJob)),
    result: optional(json),
    resultFrom: optional(statement),
    bookmark: (value, name) => optional(text)(value ?? undefined, name),
  })(operation, "once");
  if (write.result !== undefined && write.resultFrom)
    throw new TypeError("d1q: once takes result or resultFrom, not both");
  const whole = encode({ ...write, implied: write.enqueue && definition.implied(write.enqueue) });
  const { receipt, ...written } = JSON.parse(await runAsync((engine) => engine.once(host, whole)));
  return receipt ? { ...written, ...read(receipt) } : written;
}

export async function lookUp<Result>(host: Host, id: unknown): Promise<Receipt<Result> | undefined> {
  const receipt = JSON.parse(await runAsync((engine) => engine.lookUp(host, text(id, "id"))));
  return receipt ? read(receipt) : undefined;
}

function read<Result>({ json, ...rest }: Omit<Receipt, "result"> & { json: string }): Receipt<Result> {
  return { result: JSON.parse(json), ...rest };
}
