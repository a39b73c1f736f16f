import { parseArgs } from "node:util";
import { announce, runScript, ScriptError } from "./bootstrap/shell.js";
import { loadFaults } from "./faults/catalogue.ts";
import { tryChecker, tryTest } from "./faults/catching.ts";
import { build, copyTree, type Program } from "./faults/copy.ts";
import type { Catcher } from "./faults/fault.ts";
import { KnownSeeds } from "./faults/known-seeds.ts";
import { findStale, misfit } from "./faults/staleness.ts";
import { SQL_HOOK, weave } from "./faults/weave.ts";

const USAGE = "usage: npm run faults -- [--check] [--remember] [--seeds N] [part of a name]...";

function readArguments(): { parts: string[]; onlyChecks: boolean; remembers: boolean; seeds?: number } {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: { check: { type: "boolean", default: false }, remember: { type: "boolean", default: false }, seeds: { type: "string" } },
    });
    const seeds = values.seeds === undefined ? undefined : Number(values.seeds);
    if (/^[1-9]\d{0,14}$/.test(values.seeds ?? "1")) return { parts: positionals, onlyChecks: values.check, remembers: values.remember, seeds };
  } catch {
    // The usage line says more than the parser's message.
  }
  throw new ScriptError(USAGE);
}

const programOf = (catcher: Catcher): Program => ("sort" in catcher ? "simulation" : catcher.suite);
const secondsSince = (began: number) => `${((performance.now() - began) / 1000).toFixed(1)} s`;

await runScript(async () => {
  const began = performance.now();
  const { parts, onlyChecks, remembers, seeds } = readArguments();
  const all = await loadFaults();
  const chosen = all.filter(({ name }) => parts.length === 0 || parts.some((part) => name.toLowerCase().includes(part.toLowerCase())));
  if (chosen.length === 0) throw new ScriptError(`no fault has ${parts.map((part) => `"${part}"`).join(" or ")} in its name`);
  const hookProblem = misfit(SQL_HOOK);
  if (hookProblem) throw new ScriptError(`SQL_HOOK in scripts/faults/weave.ts no longer applies: ${hookProblem}`);

  const stale = findStale(all);
  const failed = chosen.filter((fault) => stale.has(fault));
  for (const fault of failed) console.log(`STALE   ${fault.name}: ${stale.get(fault)}`);
  // Those that were not chosen go in too, so that another choice needs no other build.
  const woven = all.filter((fault) => !stale.has(fault));
  const files = weave(woven);
  const toTry = onlyChecks ? [] : chosen.filter((fault) => !stale.has(fault));

  if (toTry.length > 0) {
    announce("building the tests with every fault behind a switch (the first build takes a few minutes)");
    copyTree(files);
    const programs = build(new Set(toTry.flatMap((fault) => fault.caughtBy.map(programOf))));
    announce(`built in ${secondsSince(began)}`);
    const known = new KnownSeeds(all);
    for (const fault of toTry) {
      const [faultBegan, number] = [performance.now(), woven.indexOf(fault)];
      const findings = fault.caughtBy.map((catcher) => {
        const [program, { name }] = [programs.get(programOf(catcher))!, catcher];
        if ("suite" in catcher) return { name, ...tryTest(program, name, number) };
        const finding = tryChecker(program, catcher.sort, name, number, { first: known.get(fault, catcher.sort), seeds });
        if (remembers && finding.seed !== undefined) known.remember(fault, catcher.sort, finding.seed);
        return { name, ...finding };
      });
      const isCaught = findings.every((finding) => finding.isCaught);
      const told = findings.map(({ name, isCaught, detail }) => `${isCaught ? "" : "not by "}${name}${detail && ` (${detail})`}`);
      console.log(`${isCaught ? "caught" : "MISSED"}  ${fault.name}: ${told.join(", ")}, in ${secondsSince(faultBegan)}`);
      if (!isCaught) failed.push(fault);
    }
  }

  announce(`${chosen.length - failed.length} of ${chosen.length} faults ${onlyChecks ? "apply" : `were caught, in ${secondsSince(began)}`}`);
  if (failed.length > 0) throw new ScriptError(`see tests/faults for:\n${failed.map(({ name }) => `  ${name}`).join("\n")}`);
});
