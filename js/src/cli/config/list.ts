/** An array, object or inline table, by its offsets in the text. */
export interface List {
  /** Of its closing bracket. */
  close: number;
  last?: { start: number; end: number };
}

const COMMENTS = /\/\*.*?\*\/|(?:\/\/|#)[^\n]*/gs;

/** Adds an item at the end, laid out like its neighbour. Every comment stays with what it describes. */
export function append(text: string, { close, last }: List, item: string): string {
  if (!last) return insert(text, close, item);
  const closingLine = lineStart(text, close);
  if (text.slice(closingLine, close).trim()) return insert(text, last.end, `, ${item}`);

  const indent = /^[ \t]*/.exec(text.slice(lineStart(text, last.start)))?.[0];
  const hasTrailingComma = text.slice(last.end, close).replace(COMMENTS, "").includes(",");
  const added = insert(text, closingLine, `${indent}${item}${hasTrailingComma ? "," : ""}${lineBreak(text)}`);
  return hasTrailingComma ? added : insert(added, last.end, ",");
}

export function insert(text: string, offset: number, addition: string): string {
  return text.slice(0, offset) + addition + text.slice(offset);
}

export function lineBreak(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

/** The same in JSON and in TOML. */
export function arrayOf(values: string[]): string {
  return `[${values.map((value) => JSON.stringify(value)).join(", ")}]`;
}

function lineStart(text: string, offset: number): number {
  return text.lastIndexOf("\n", offset - 1) + 1;
}
