// A worker is first sent the page's wasm module, and then requests.

import { answer, initSync } from "wasm:app";

/** @param {MessageEvent<string | WebAssembly.Module>} message */
self.onmessage = ({ data }) => {
  if (typeof data === "string") answer(data);
  else initSync({ module: data });
};
