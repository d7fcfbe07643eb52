// Loads the wasm modules.
//
// They are served as xz, a quarter smaller than the gzip that is all most static hosts offer.

import { XzReadableStream } from "xz-decompress";

/** @param {string} name */
export async function compile(name) {
  const response = await fetch(new URL(`${name}.wasm.xz`, import.meta.url));
  if (!response.ok || !response.body) throw new Error(`${response.url} is ${response.status}`);
  const headers = { "Content-Type": "application/wasm" };
  const wasm = new Response(new XzReadableStream(response.body), { headers });
  return WebAssembly.compileStreaming(wasm);
}
