import { Bytes } from "./input/encode.ts";
import { fields, listOf, optional, refuse, type Rule, text, whole } from "./input/rules.ts";

/** What D1 can bind. */
export type SqlValue = string | number | boolean | null | ArrayBuffer | ArrayBufferView;

/** One statement and its parameters. */
export interface Sql {
  readonly sql: string;
  readonly params?: readonly unknown[];
  /** Makes it a conflict, which undoes the statements beside it too, if it changes another number of rows. */
  readonly expectChanges?: number;
}

/** A statement of d1q's own. */
export interface Query {
  sql: string;
  params: unknown[];
}

/** A statement that has yet to be run. Its `then` is only a type, by which an `await` of it does not compile. */
export type Unsent<T> = T & { then?(mistake: "awaiting a statement does not run it: call run(), or put it in a batch"): never };

/** What Kysely's `compile()` gives. */
interface CompiledQuery {
  readonly sql: string;
  readonly parameters: readonly unknown[];
}

/** A `sql` template, `{ sql, params }`, a Drizzle query that has not been awaited, or a compiled Kysely query. */
export type Statement = Sql | CompiledQuery | { toSQL(): Sql } | { getQuery(): Sql };

/** Those that d1q has made, as against data that only looks like one. */
const made = new WeakSet<object>();

export function asStatement<T extends object>(query: T): Unsent<T> {
  made.add(query);
  return query as Unsent<T>;
}

/** Whether it was made by d1q or prepared by D1. */
export function isStatement(value: unknown): boolean {
  const { bind, first } = Object(value) as Partial<D1PreparedStatement>;
  return made.has(value as object) || (typeof bind === "function" && typeof first === "function");
}

/** A statement whose interpolated values are bound as parameters. */
export function sql(parts: TemplateStringsArray, ...params: SqlValue[]): Unsent<Sql> {
  if (!Array.isArray(parts)) refuse("sql", "used as a template's tag", parts);
  return asStatement({ sql: parts.join("?"), params });
}

/** `statement` must change exactly this many rows, or nothing beside it commits. */
export function expectChanges(rows: number, statement: Statement): Unsent<Sql> {
  // NaN is refused later, by name. Left undefined, the check would be dropped.
  return asStatement({ ...(unwrap(statement, "expectChanges's statement") as Sql), expectChanges: rows ?? NaN });
}

const param: Rule<string | number | null | Bytes> = (value, name) => {
  if (value === null || typeof value === "string") return value;
  if (typeof value === "boolean" || Number.isFinite(value)) return Number(value);
  if (value instanceof ArrayBuffer) return new Bytes(value);
  if (ArrayBuffer.isView(value)) return new Bytes(value.buffer, value.byteOffset, value.byteLength);
  return refuse(name, "a string, a finite number, a boolean, null or bytes", value);
};

const plain = fields({
  sql: text,
  params: (value, name) => listOf(param)(value ?? [], name),
  expectChanges: optional(whole(0)),
});

export const statement: Rule<Sql> = (value, name) => plain(unwrap(value, name), name);

/** Drizzle and Kysely are known by their shapes, so that the package need not depend on them. */
function unwrap(value: unknown, name: string): unknown {
  type Method = "toSQL" | "getQuery" | "getSQL" | "bind" | "compile";
  const given = value as Partial<Record<Method, () => Sql> & Sql & CompiledQuery> | null | undefined;
  if (given?.parameters) return { sql: given.sql, params: given.parameters, expectChanges: given.expectChanges };
  const query = given?.toSQL?.() ?? given?.getQuery?.();
  if (query) return { sql: query.sql, params: query.params };
  if (given?.getSQL) throw new TypeError(`d1q: ${name} is a fragment of Drizzle's: pass db.run(fragment), not awaited`);
  if (given?.compile) throw new TypeError(`d1q: ${name} is a builder of Kysely's: pass what its compile() gives`);
  if (given?.bind)
    throw new TypeError(`d1q: ${name} is a D1 statement, whose text cannot be read back: use sql\`...\``);
  return typeof value === "object" && value !== null
    ? value
    : refuse(name, "a sql`...` template, or a query of Drizzle's or Kysely's", value);
}
