/** The deepest JSON that SQLite reads. */
const MAX_DEPTH = 1000;

/** A part of a value that JSON would drop or change. */
export type Loss = { path: string } & ({ value: unknown } | { reason: string } | { thrown: unknown });

type Key = string | number;

/** The first loss, if there is one. A field that is `undefined` is none, since it reads the same when it is absent. */
export function findLoss(value: unknown, isRefused?: (value: object) => boolean): Loss | undefined {
  const walk = new Walk(isRefused);
  try {
    const loss = walk.visit(value);
    return loss && { path: walk.path(), ...loss };
  } catch (thrown) {
    return { path: walk.path(), thrown };
  }
}

type Found = { value: unknown } | { reason: string } | undefined;

/** It stops where it finds a loss, so a path is only spelt out for an error. */
class Walk {
  readonly #keys: Key[] = [];
  readonly #parents: object[] = [];
  readonly #isRefused: ((value: object) => boolean) | undefined;

  constructor(isRefused: ((value: object) => boolean) | undefined) {
    this.#isRefused = isRefused;
  }

  path(): string {
    return this.#keys.map(step).join("");
  }

  visit(value: unknown): Found {
    if (typeof value !== "object" || value === null) return isScalar(value) ? undefined : { value };
    if (this.#isRefused?.(value)) return { value };
    // Node's Buffer has a `toJSON`, but it gives neither bytes nor text.
    if (!hasToJson(value) || ArrayBuffer.isView(value)) return this.#enter(value);
    const converted = value.toJSON(String(this.#keys.at(-1) ?? ""));
    // An invalid date gives null, from Date and from the date libraries alike.
    if (converted === null) return { reason: "its toJSON gives null, as an invalid Date's does" };
    return typeof converted === "object" ? this.#enter(converted) : this.visit(converted);
  }

  #enter(value: object): Found {
    if (this.#parents.includes(value)) return { reason: "it is a circular reference" };
    if (this.#parents.length === MAX_DEPTH) return { reason: `it is nested over ${MAX_DEPTH} deep` };
    this.#parents.push(value);
    const found = Array.isArray(value) ? this.#items(value) : (hiddenState(value) ?? this.#fields(value));
    this.#parents.pop();
    return found;
  }

  #items(items: unknown[]): Found {
    for (let place = 0; place < items.length; place++) {
      this.#keys.push(place);
      const found = this.visit(items[place]);
      if (found) return found;
      this.#keys.pop();
    }
    return undefined;
  }

  #fields(object: object): Found {
    for (const key of Object.keys(object)) {
      this.#keys.push(key);
      const field = (object as Record<string, unknown>)[key];
      const found = field === undefined ? undefined : this.visit(field);
      if (found) return found;
      this.#keys.pop();
    }
    return undefined;
  }
}

function isScalar(value: unknown): boolean {
  return typeof value === "string" || Number.isFinite(value) || typeof value === "boolean" || value === null;
}

function hasToJson(value: object): value is { toJSON(key: string): unknown } {
  return "toJSON" in value && typeof value.toJSON === "function";
}

/** JSON holds only an object's own fields. */
function hiddenState(value: object): Found {
  let prototype: object | null = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return undefined;
  if (Object.prototype.toString.call(value) !== "[object Object]") return { value };
  // The last prototype is `Object.prototype`, though perhaps another realm's, as under a test runner.
  for (; prototype && Object.getPrototypeOf(prototype); prototype = Object.getPrototypeOf(prototype)) {
    if (Object.keys(value).length === 0) return { reason: "it is a class instance with no public fields" };
    for (const [key, { get, enumerable, value: held }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      const isData = get !== undefined || (enumerable && typeof held !== "function");
      if (isData && !Object.hasOwn(value, key)) return { reason: `its inherited field ${key} would be lost` };
    }
  }
  return undefined;
}

function step(key: Key): string {
  return typeof key === "string" && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}
