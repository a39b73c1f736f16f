import { unstable_splitSqlQuery as splitSql } from "wrangler";

const MAX_STATEMENT_BYTES = 100_000;
/** Hex doubles it. */
const PIECE_BYTES = 45_000;
/** A row of D1's 100 columns still fits in a statement if it keeps every literal up to this size. */
const SHORT_LITERAL_BYTES = 500;
const PIECES = "d1q_dump_pieces";

/** Wrangler refuses a file with these words, or deletes them, even inside a string. */
const TRANSACTION = "BEGIN TRANSACTION";
/** No text decoded from UTF-8 holds a lone surrogate. */
const HIDDEN_TRANSACTION = "BEGIN\ud800TRANSACTION";

const QUOTED = /"[^"]*"|X'[^']*'|'[^']*(?:''[^']*)*'/g;
const SCHEMA_ORDER = [/^PRAGMA /, /^CREATE TABLE /, /^CREATE (UNIQUE )?INDEX /];

/** Rewrites the output of `wrangler d1 export` so that D1 can import it, with the same rows as the result. */
export function splitDump(dump: string): string {
  const statements = schemaFirst(statementsOf(dump)).flatMap((sql) => (needsStaging(sql) ? staged(sql) : [sql]));
  const create = `CREATE TABLE ${PIECES} (literal INTEGER, place INTEGER, bytes BLOB)`;
  return [create, ...statements, `DROP TABLE ${PIECES}`].map((sql) => `${sql};\n`).join("");
}

function statementsOf(dump: string): string[] {
  return splitSql(dump.replaceAll(TRANSACTION, HIDDEN_TRANSACTION)).map((sql) =>
    sql.replaceAll(HIDDEN_TRANSACTION, TRANSACTION),
  );
}

/** A dump has its indexes last. Without them, each INSERT scans the table while a foreign key awaits a later row. */
function schemaFirst(statements: string[]): string[] {
  const schema = SCHEMA_ORDER.flatMap((start) => statements.filter((sql) => start.test(sql)));
  return [...schema, ...statements.filter((sql) => !SCHEMA_ORDER.some((start) => start.test(sql)))];
}

function needsStaging(sql: string): boolean {
  return sql.startsWith("INSERT INTO ") && !importsAsItIs(sql, MAX_STATEMENT_BYTES);
}

/** SQLite stops reading a statement at a NUL. */
function importsAsItIs(sql: string, maxBytes: number): boolean {
  return Buffer.byteLength(sql) < maxBytes && !sql.includes("\0") && !sql.includes(TRANSACTION);
}

/** Gathers values in a scratch table and inserts the row whole, since a CHECK would refuse half of a value. */
function staged(insert: string): string[] {
  const pieces: string[] = [];
  const shortened = insert.replace(QUOTED, (quoted, offset: number) => {
    if (quoted.startsWith('"') || importsAsItIs(quoted, SHORT_LITERAL_BYTES)) return quoted;
    const { type, bytes } = decode(quoted);
    for (let place = 0; place < bytes.length; place += PIECE_BYTES) {
      const hex = bytes.toString("hex", place, place + PIECE_BYTES);
      pieces.push(`INSERT INTO ${PIECES} VALUES (${offset}, ${place}, X'${hex}')`);
    }
    return `(SELECT CAST(group_concat(bytes, '' ORDER BY place) AS ${type}) FROM ${PIECES} WHERE literal = ${offset})`;
  });
  return [...pieces, shortened, `DELETE FROM ${PIECES}`];
}

function decode(literal: string): { type: "BLOB" | "TEXT"; bytes: Buffer } {
  return literal.startsWith("X")
    ? { type: "BLOB", bytes: Buffer.from(literal.slice(2, -1), "hex") }
    : { type: "TEXT", bytes: Buffer.from(literal.slice(1, -1).replaceAll("''", "'")) };
}
