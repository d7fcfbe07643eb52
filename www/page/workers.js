// Starts the workers that run the engine.

import { compile } from "./wasm.js";

/**
 * @param {WebAssembly.Module} module The page's own, which need not be loaded or compiled again.
 * @returns {Worker}
 */
export function startWorker(module) {
  const worker = new Worker(workerAddress("worker-main.js"), { type: "module" });
  worker.postMessage(module);
  return worker;
}

/** @type {Promise<WebAssembly.Module> | undefined} */
let extras;

/** Starts one that runs the second module, which is loaded now if it has not been. */
export function startExtrasWorker() {
  const worker = new Worker(workerAddress("worker-extras.js"), { type: "module" });
  extras ??= compile("extras");
  extras.then(
    (module) => worker.postMessage(module),
    () => {
      extras = undefined;
      worker.dispatchEvent(new Event("error"));
    },
  );
  return worker;
}

/** @type {Map<string, string>} */
const relays = new Map();

/**
 * A worker's script must be of the page's origin, which in an embed ours is not. It may import ours.
 * @param {string} name
 */
function workerAddress(name) {
  const script = new URL(name, import.meta.url);
  if (script.origin === location.origin) return script;
  const relay = () => new Blob([`import ${JSON.stringify(script)};`], { type: "text/javascript" });
  const address = relays.get(name) ?? URL.createObjectURL(relay());
  relays.set(name, address);
  return address;
}
