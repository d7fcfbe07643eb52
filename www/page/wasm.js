// Loads the wasm module.
//
// It is served as xz, a quarter smaller than the gzip that is all most static hosts offer.

import { XzReadableStream } from "xz-decompress";

export async function compile() {
  const response = await fetch(new URL("app.wasm.xz", import.meta.url));
  if (!response.ok || !response.body) throw new Error(`${response.url} is ${response.status}`);
  const headers = { "Content-Type": "application/wasm" };
  const wasm = new Response(new XzReadableStream(response.body), { headers });
  return WebAssembly.compileStreaming(wasm);
}
