// Splits the wasm module in two, so that a first answer about Ansible loads less.
//
// The functions of the crates in DEFERRED move to a second file. `www/page/deferred.js` loads that
// file when one of them is first called. No function is in both files.

import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const DEFERRED = /^<?flushline_(report|runlog|salt|share)::/;
/** The page itself copies and deserialises these crates' types. */
const DERIVED = /::_::|as\\20core::/;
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
  const map = execFileSync("wasm-opt", [whole, "--print-function-map", "--quiet"], {
    encoding: "utf8",
    maxBuffer: 1 << 26,
  });
  const names = map.split("\n").map((line) => line.slice(line.indexOf(":") + 1));
  await writeFile(list, names.filter((it) => DEFERRED.test(it) && !DERIVED.test(it)).join("\n"));
  const outputs = ["-o1", first, "-o2", deferred];
  execFileSync("wasm-split", [whole, `--split-funcs=@${list}`, "--export-prefix=%", ...outputs]);
  const modules = { first: await readFile(first), deferred: await readFile(deferred) };
  await rm(folder, { recursive: true });
  return modules;
}
