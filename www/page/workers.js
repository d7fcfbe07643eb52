// Starts the workers that run the engine.

/**
 * @param {WebAssembly.Module} module The page's own, which need not be loaded or compiled again.
 * @returns {Worker}
 */
export function startWorker(module) {
  const worker = new Worker(workerAddress(), { type: "module" });
  worker.postMessage(module);
  return worker;
}

/** @type {string | undefined} */
let relay;

/** A worker's script must have the page's origin. In an embed, a blob script imports ours. */
function workerAddress() {
  const script = new URL("worker.js", import.meta.url);
  if (script.origin === location.origin) return script;
  const importer = `import ${JSON.stringify(script)};`;
  relay ??= URL.createObjectURL(new Blob([importer], { type: "text/javascript" }));
  return relay;
}
