// Trunk's last step. Makes the site out of the wasm module that Trunk has staged.
//
// All that pages load goes into a folder named after its contents, so that no cache can pair the
// files of two releases.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { build } from "esbuild";
import { splitWasm } from "./split-wasm.js";

/** @import { BuildOptions, Plugin } from "esbuild" */

const ENTRIES = ["playground", "embedded", "frame", "worker", "rules"];
const UNNAMED = "assets/BUILD";
/** @type {BuildOptions} */
const BUNDLING = { bundle: true, minify: true, logLevel: "warning" };

const site = process.env.TRUNK_STAGING_DIR ?? "";
if (!site) throw new Error("Trunk runs this script. Use ./x build.");

await buildAssets(join(site, UNNAMED));
const assets = `assets/${await digest(join(site, UNNAMED))}`;
await rename(join(site, UNNAMED), join(site, assets));
execFileSync("flushline-site", [site], { stdio: "inherit" });
const pages = (await filesIn(site)).filter((path) => path.endsWith(".html"));
for (const page of pages.map((name) => join(site, name))) {
  await writeFile(page, (await readFile(page, "utf8")).replaceAll(UNNAMED, assets));
}
await buildRootScript("www/embed.js", "embed.js", { assets: `${assets}/` });
await buildRootScript("www/service-worker/index.js", "service-worker.js", {
  assets: `${assets}/`,
  version: await digest(site),
  files: await filesIn(site),
});

/** @param {string} folder */
async function buildAssets(folder) {
  await mkdir(folder, { recursive: true });
  await build({
    ...BUNDLING,
    entryPoints: [
      ...ENTRIES.map((name) => ({ in: `www/entries/${name}.js`, out: name })),
      { in: "www/styles/index.css", out: "style" },
    ],
    outdir: folder,
    splitting: true,
    format: "esm",
    plugins: [wasmScripts()],
    // wasm-bindgen lists page.js once for each import from it.
    logOverride: { "duplicate-object-key": "silent" },
  });
  const { first, deferred } = await splitWasm(join(site, "app_bg.wasm"));
  const packed = execFileSync("xz-pack", { input: first, maxBuffer: first.length });
  await writeFile(join(folder, "app.wasm.xz"), packed);
  await writeFile(join(folder, "deferred.wasm"), deferred);
  await Promise.all(["app_bg.wasm", "app.js"].map((file) => rm(join(site, file))));
}

/**
 * These have addresses that never change.
 * @param {string} source
 * @param {string} name
 * @param {object} facts The script knows them as `SITE`.
 */
function buildRootScript(source, name, facts) {
  const define = { SITE: JSON.stringify(facts) };
  const files = { entryPoints: [source], outfile: join(site, name) };
  return build({ ...BUNDLING, ...files, define, bundle: false, format: "iife" });
}

/**
 * Joins our scripts to those that wasm-bindgen has written, and those to ours.
 * @returns {Plugin}
 */
function wasmScripts() {
  return {
    name: "wasm-scripts",
    setup({ onLoad, onResolve }) {
      onResolve({ filter: /^wasm:/ }, ({ path }) => ({
        path: resolve(site, `${path.slice("wasm:".length)}.js`),
      }));
      onResolve({ filter: /^\.\/page\.js$/ }, () => ({ path: resolve("www/page/index.js") }));
      // wasm-bindgen knows nothing of the split, so its list of imports lacks the placeholders.
      onLoad({ filter: /[\\/]app\.js$/ }, async ({ path }) => {
        const script = await readFile(path, "utf8");
        const deferred = JSON.stringify(resolve("www/page/deferred.js"));
        const imports = /"\.\/app_bg\.js": import0,/;
        const patched = script.replace(imports, "$& placeholder: placeholders(() => wasm),");
        return { contents: `import { placeholders } from ${deferred};\n${patched}` };
      });
    },
  };
}

/** @param {string} folder */
async function filesIn(folder) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
  return paths.map((path) => relative(folder, path).replaceAll(sep, "/")).sort();
}

/** @param {string} folder */
async function digest(folder) {
  const hash = createHash("sha256");
  for (const path of await filesIn(folder)) {
    hash.update(path).update(await readFile(join(folder, path)));
  }
  return hash.digest("hex").slice(0, 12);
}
