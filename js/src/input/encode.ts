/** Bytes that cross as an array of numbers. */
export class Bytes extends Uint8Array<ArrayBufferLike> {
  toJSON(): number[] {
    return Array.from(this);
  }
}

/** An escaped backslash, or the escape that `JSON.stringify` writes for half a surrogate pair. */
const BACKSLASH_OR_HALF = /(\\\\)|\\ud[89a-f][\da-f]{2}/g;

/** JSON as Rust reads and writes it. Its strings cannot hold half a surrogate pair. */
export function encode(message: unknown): string {
  // With a replacer, `JSON.stringify` is several times slower.
  return wellFormed(JSON.stringify(message));
}

export function wellFormed(json: string): string {
  return json.includes("\\ud") ? json.replace(BACKSLASH_OR_HALF, (_, backslash = "\ufffd") => backslash) : json;
}

export function bytesOf(value: string | Uint8Array): number {
  // Most text is ASCII, which needs no copy to be measured.
  return typeof value === "string" && /[^ -~]/.test(value) ? new TextEncoder().encode(value).length : value.length;
}
