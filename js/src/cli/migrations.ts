import { join } from "node:path";
import { hasJournal, usesDrizzle, withBreakpoints } from "./drizzle.ts";
import { BOTH_PATTERN, digitsOf, FLAT, type Folder, list, type Migration, NESTED } from "./layout.ts";
import { PACKAGE_ROOT, relativePath } from "./paths.ts";
import type { Plan } from "./plan.ts";

/** Ends the name of a copy, and holds its number among d1q's migrations. */
const MARK = /_d1q_(\d+)$/;
const TIMESTAMP = /^\d{14}$/;
/** drizzle-kit 1.0 reads a date from each name. This one sorts before any that it will make. */
const EARLY_TIMESTAMP = "20000101000000";

/** One of d1q's migrations, and its copies in the user's folder. */
interface Installed {
  ours: Migration;
  copies: Migration[];
}

export function hasOurMigrations(dir: string): boolean {
  return findCopies(list(dir)).some(({ copies }) => copies.length > 0);
}

/** A copy counts in either layout. A database records each by its path, so a second or a moved one would be applied again. */
export function planMigrations(plan: Plan, folder: Folder): void {
  const theirs = list(folder.dir);
  const installed = findCopies(theirs);
  const present = installed.flatMap(({ copies }) => copies);
  const missing = installed.flatMap(({ ours, copies }) => (copies.length === 0 ? ours : []));
  const suffix = folder.suffixes.find((suffix) => suffix === (present.at(-1) ?? theirs.at(-1))?.suffix) ?? folder.suffixes[0] ?? FLAT;
  const isDrizzle = usesDrizzle(folder);

  const last = theirs.at(-1)?.name ?? (isDrizzle && suffix === NESTED ? EARLY_TIMESTAMP : "0000");
  for (const [n, { name, sql }] of missing.entries()) {
    const prefix = hasJournal(folder) ? prefixBeside(last) : prefixAfter(last, n);
    plan.writes.push({ path: join(folder.dir, `${prefix}_d1q_${digitsOf(name)}${suffix}`), text: suffix === NESTED ? withBreakpoints(sql) : sql });
  }
  for (const { ours, copies } of installed) for (const copy of copies) checkCopy(plan, ours, copy, isDrizzle);

  if (missing.length > 0 && present.length > 0) plan.notes.push("this is an upgrade. Apply the new migrations first, and deploy afterwards.");
  noteLayout(plan, folder, installed, theirs.filter((migration) => !present.includes(migration)));
  const hasFlatCopies = installed.some(({ copies }) => (copies.length > 0 ? copies.every((copy) => copy.suffix === FLAT) : suffix === FLAT));
  if (hasJournal(folder)) plan.notes.push("apply migrations with wrangler. `drizzle-kit migrate` skips d1q's, which are not in its journal.");
  else if (isDrizzle && hasFlatCopies) plan.notes.push("apply d1q's migrations with wrangler. `drizzle-kit migrate` skips flat files.");
}

function checkCopy(plan: Plan, ours: Migration, { path, suffix, sql }: Migration, isDrizzle: boolean): void {
  if (!isSameSql(sql, ours.sql)) {
    plan.notes.push(`${relativePath(path)} differs from ${relativePath(ours.path)}, and was left as it is.`);
  } else if (isDrizzle && suffix === NESTED && withBreakpoints(sql) !== sql) {
    plan.writes.push({ path, text: withBreakpoints(sql), edit: "added drizzle-kit's breakpoints, which are comments" });
  }
}

/** Says what wrangler would apply twice, or pass over. */
function noteLayout(plan: Plan, folder: Folder, installed: Installed[], own: Migration[]): void {
  const isPassedOver = ({ suffix }: Migration) => !folder.suffixes.includes(suffix === FLAT ? FLAT : NESTED);
  const twice = installed.find(({ copies }) => copies.length > 1)?.copies;
  const unseenCopy = installed.find(({ copies }) => copies.every(isPassedOver) && copies.length > 0)?.copies[0];
  const unseenOwn = own.find((migration) => migration.suffix === NESTED && isPassedOver(migration));
  const dir = relativePath(folder.dir, folder.projectDir);
  const remedy = `set migrations_dir to "${dir}" and migrations_pattern to "${dir === "." ? "" : `${dir}/`}${BOTH_PATTERN}"`;

  if (twice) {
    const paths = twice.map(({ path }) => relativePath(path)).join(" and ");
    plan.notes.push(`${paths} are the same migration. Of each such pair, delete the one that your database has not applied, and run this again.`);
  } else if (unseenCopy) {
    plan.notes.push(
      `wrangler passes over ${relativePath(unseenCopy.path)} and the like, so a new database would lack d1q's tables. ` +
        `Do not move them, or it would apply them again. Instead, ${remedy}.`,
    );
  } else if (unseenOwn) {
    plan.notes.push(`wrangler will apply d1q's flat files, and pass over ${relativePath(unseenOwn.path)} and the like. To have it apply both, ${remedy}.`);
  }
}

/** Copies share one timestamp, since the user's next migration could fall among several. */
function prefixAfter(last: string, place: number): string {
  const digits = digitsOf(last);
  const step = TIMESTAMP.test(digits) ? 1 : place + 1;
  return String(BigInt(digits) + BigInt(step)).padStart(digits.length, "0");
}

/** drizzle-kit numbers from its journal and would use the next number again. This sorts between its last and its next. */
function prefixBeside(last: string): string {
  return last.replace(MARK, "");
}

/** A copy made by hand has our name, or our text. */
function findCopies(theirs: Migration[]): Installed[] {
  return list(join(PACKAGE_ROOT, "migrations")).map((ours) => {
    const isMarked = (name: string) => MARK.exec(name)?.[1] === digitsOf(ours.name);
    return { ours, copies: theirs.filter(({ name, sql }) => isMarked(name) || name === ours.name || isSameSql(sql, ours.sql)) };
  });
}

/** A release may reword the comments of a migration that an earlier one shipped. */
function isSameSql(a: string, b: string): boolean {
  const code = (sql: string) => sql.replace(/--.*/g, "").replace(/\s+/g, " ").trim();
  return code(a) === code(b);
}
