import { refuse, type Rule } from "./rules.ts";

/** The part of [Standard Schema](https://standardschema.dev) that d1q uses. */
export interface Schema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

type Verdict<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

const LISTED_ISSUES = 5;

export const schema: Rule<Schema> = (value, name) =>
  typeof (value as Schema | null)?.["~standard"]?.validate === "function"
    ? (value as Schema)
    : refuse(name, "a Standard Schema", value);

export function describeIssues(issues: readonly Issue[]): string {
  return Array.from(issues).slice(0, LISTED_ISSUES).map(describeIssue).join("; ");
}

function describeIssue({ path = [], message }: Issue): string {
  const field = Array.from(path, (part) => String(typeof part === "object" ? part.key : part)).join(".");
  return field ? `${field}: ${message}` : message;
}
