// Splits the wasm module in two, so that a first answer about Ansible loads less.
//
// The functions that are reached only through DEFERRED_MODULES move to a second file.
// `www/page/deferred.js` loads that file when one of them is first called. No function is in both.

import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Only workers may call these, because the page's own thread cannot wait for a download. */
const DEFERRED_MODULES = [
  "flushline_(plan|report|runlog|salt|share|state)",
  "flushline_ansible::(state|task::host_state|plugins::(template_file|yaml))",
  "flushline_jinja::eval::file",
  "(aho_corasick|flushline_web::(planning::PlanInput|sharing::(pack|pack_plan|linked_copy)))",
  "(pulldown_cmark|unicase|flushline_paste::(join|markdown::parse_fenced_ranges))",
  "(regex_lite|flushline_jinja::python::(json|regex))",
  "flushline_ansible::plugins::(lookups|regex|sequence|sets|version)",
  "(flushline_ansible::inventory::toml|toml|toml_parser|toml_datetime)",
  "flushline_(check::(config::parse|why)|rules::why)",
];
const DEFERRED = new RegExp(`^<?(${DEFERRED_MODULES.join("|")})::`);
/** A run calls these even if it is no plan. */
const IN_EVERY_RUN = /::(host_state::.*::identity|eval::file::.*::gathered)\b/;
/** The page itself copies and deserialises these crates' types. */
const DERIVED = /::_::|as\\20core::/;
/** The compiler merges equal functions, so the name of a small one does not tell who calls it. */
const MIN_INSTRUCTIONS_TO_TRUST_A_NAME = 120;
/** Similar functions compress best side by side. Higher levels inline, which makes them differ. */
const PASSES = [
  "-O1",
  "--rse",
  "--vacuum",
  "--duplicate-function-elimination",
  "--strip-producers",
  "--reorder-functions-by-name",
];

/** @param {string} input A module that still has the names of its functions. */
export async function splitWasm(input) {
  const folder = await mkdtemp(join(tmpdir(), "flushline-"));
  const [whole, list, first, deferred] = ["whole", "list", "first", "deferred"].map((name) =>
    join(folder, name),
  );
  execFileSync("wasm-opt", [input, "--debuginfo", ...PASSES, "-o", whole]);
  await writeFile(list, deferredFunctions(whole).join("\n"));
  const outputs = ["-o1", first, "-o2", deferred];
  execFileSync("wasm-split", [whole, `--split-funcs=@${list}`, "--export-prefix=%", ...outputs]);
  const modules = { first: await readFile(first), deferred: await readFile(deferred) };
  await rm(folder, { recursive: true });
  return modules;
}

/** @param {string} module */
function deferredFunctions(module) {
  const report = execFileSync("wasm-opt", [module, "--nm", "--print-call-graph", "-q"], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  const metrics = report.matchAll(/^ +(\S+) : (\d+)$/gm);
  const sizes = new Map(Array.from(metrics, ([, name, size]) => [name, Number(size)]));
  /** @type {Map<string, string[]>} */
  const callees = new Map(Array.from(sizes.keys(), (name) => [name, []]));
  for (const [, from, to] of report.matchAll(/^ *"(.*)" -> "(.*)";/gm)) callees.get(from)?.push(to);

  /** @param {string} name */
  const isNeededFirst = (name) =>
    !DEFERRED.test(name) ||
    DERIVED.test(name) ||
    IN_EVERY_RUN.test(name) ||
    (sizes.get(name) ?? 0) < MIN_INSTRUCTIONS_TO_TRUST_A_NAME;
  // The graph draws exports in gray, and targets of indirect calls with rounded corners.
  const roots = report.matchAll(/^ *"(.*)" \[.*(?:gray|rounded)/gm);
  const first = new Set(Array.from(roots, ([, name]) => name).filter(isNeededFirst));
  for (const caller of first)
    for (const name of callees.get(caller)?.filter(isNeededFirst) ?? []) first.add(name);
  return [...sizes.keys()].filter((name) => !first.has(name));
}
