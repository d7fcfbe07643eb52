// A worker is sent the wasm module and requests, in any order.

import { answer, initSync } from "wasm:app";

/** @type {string[]} */
const requests = [];
let isReady = false;

/** @param {MessageEvent<string | WebAssembly.Module>} message */
self.onmessage = ({ data }) => {
  if (typeof data === "string") requests.push(data);
  else isReady = Boolean(initSync({ module: data }));
  if (isReady) for (const request of requests.splice(0)) answer(request);
};
