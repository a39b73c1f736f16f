import { findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { append, arrayOf, type List } from "./list.ts";

export function parse(text: string): unknown {
  return getNodeValue(treeOf(text));
}

/** Not jsonc-parser's `modify`, which moves a comment at the end of a line to the new item. */
export function addToArray(text: string, path: string[], values: string[]): string {
  const tree = treeOf(text);
  let item = values.map((value) => JSON.stringify(value)).join(", ");
  for (let depth = path.length; depth > 0; depth--) {
    const node = findNodeAtLocation(tree, path.slice(0, depth));
    if (node) return append(text, listOf(node), item);
    item = `${JSON.stringify(path[depth - 1])}: ${depth === path.length ? arrayOf(values) : `{ ${item} }`}`;
  }
  return append(text, listOf(tree), item);
}

function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first) throw new Error(`${printParseErrorCode(first.error)} on line ${text.slice(0, first.offset).split("\n").length}`);
  if (tree?.type !== "object") throw new Error("it is not an object");
  return tree;
}

function listOf(node: Node): List {
  const last = node.children?.at(-1);
  return { close: node.offset + node.length - 1, last: last && { start: last.offset, end: last.offset + last.length } };
}
