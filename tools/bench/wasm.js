// Times one trace in the site's worker and in the CLI, turn by turn.
//
//     node tools/bench/wasm.js BINARY FOLDER PLAYBOOK
//
// Each is given the files and answers with JSON. The worker is a new one each time.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { withSite } from "../site/browser.js";

const ROUNDS = 15;

const [binary, folder, entry] = process.argv.slice(2);
if (!entry) throw new Error("usage: node tools/bench/wasm.js BINARY FOLDER PLAYBOOK");

const call = ["trace", entry, "--format", "json"];
const traceNatively = () =>
  execFileSync(resolve(binary), call, { cwd: folder, maxBuffer: 1 << 30 });
/** @type {{files: string[], events: unknown[]}} */
const { files, events } = JSON.parse(traceNatively().toString());
const texts = files.map((path) => [path, readFileSync(join(folder, path), "utf8")]);
const request = JSON.stringify({ Replay: [Object.fromEntries(texts), { entry, scenario: {} }] });

/** @type {Record<string, number[]>} */
const times = { native: [], wasm: [] };
await withSite(async (open) => {
  const page = await open({}, keepHowWorkersStart);
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    traceNatively();
    times.native.push(performance.now() - start);
    const { ms, answer } = await page.evaluate(askNewWorker, request);
    const count = JSON.parse(answer).Replayed.Ok.events.length;
    if (count !== events.length) throw new Error(`${count} events, and not ${events.length}`);
    times.wasm.push(ms);
  }
});
const [native, wasm] = Object.values(times).map(
  (all) => all.toSorted((a, b) => a - b)[ROUNDS >> 1],
);
console.log(
  `native ${native.toFixed(0)} ms, wasm ${wasm.toFixed(0)} ms: ${(wasm / native).toFixed(1)}`,
);

function keepHowWorkersStart() {
  globalThis.Worker = class extends Worker {
    /** @param {string | URL} address @param {WorkerOptions} [options] */
    constructor(address, options) {
      super(address, options);
      this.address = address;
    }

    /** @param {unknown} message */
    postMessage(message) {
      if (message instanceof WebAssembly.Module)
        Reflect.set(globalThis, "start", [this.address, message]);
      super.postMessage(message);
    }
  };
}

/** @param {string} request */
async function askNewWorker(request) {
  const [address, module] = Reflect.get(globalThis, "start");
  const worker = new Worker(address, { type: "module" });
  /** @type {(message: string) => Promise<string>} */
  const ask = (message) =>
    new Promise((then) => {
      worker.onmessage = ({ data }) => then(data);
      worker.postMessage(message);
    });
  worker.postMessage(module);
  await ask(JSON.stringify({ Unpack: "" }));
  const start = performance.now();
  const answer = await ask(request);
  const ms = performance.now() - start;
  worker.terminate();
  return { ms, answer };
}
