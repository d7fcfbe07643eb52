// Starts the playground.

import init, { startPage } from "wasm:app";
import { keepOffline } from "../page/offline.js";
import { compile } from "../page/wasm.js";

try {
  await init({ module_or_path: compile() });
  startPage();
  keepOffline();
} catch (error) {
  document.body.textContent = `flushline could not start. It needs WebAssembly. (${error})`;
  throw error;
}
