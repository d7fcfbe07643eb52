// Starts the page. Trunk gives the built files new names, and writes them on this script's tag.
const tag = /** @type {HTMLElement} */ (document.querySelector("script[data-wasm]"));
const { js = "", wasm = "" } = tag.dataset;

try {
  const app = await import(js);
  await app.default({ module_or_path: wasm });
} catch (error) {
  document.body.textContent = `flushline could not start. It needs WebAssembly. (${error})`;
  throw error;
}
