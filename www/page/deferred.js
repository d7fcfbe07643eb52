// Loads the second part of the wasm module when one of its functions is first called.
// `tools/site/split-wasm.js` makes the two parts.

/**
 * The imports that stand in for the deferred functions. Each is named after its place in a table.
 * @param {() => WebAssembly.Exports} exportsOfFirstPart
 */
export function placeholders(exportsOfFirstPart) {
  /** @type {(place: number, ...values: unknown[]) => unknown} */
  const loadAndCall = (place, ...values) => {
    const primary = exportsOfFirstPart();
    // The instance writes its functions over the placeholders, so this happens only once.
    new WebAssembly.Instance(new WebAssembly.Module(download()), { primary });
    const table = Object.values(primary).findLast((it) => it instanceof WebAssembly.Table);
    return table?.get(place)(...values);
  };
  return new Proxy({}, { get: (_, name) => loadAndCall.bind(null, Number(name)) });
}

/** Downloads synchronously, because the caller is inside a wasm call. This runs in a worker. */
function download() {
  const request = new XMLHttpRequest();
  request.open("GET", new URL("deferred.wasm", import.meta.url), false);
  request.responseType = "arraybuffer";
  try {
    request.send();
    if (request.status === 200) return request.response;
  } catch {
    // The browser's message for a network error says nothing that helps.
  }
  throw new Error("a part of this site could not be loaded; go online, or reload the page");
}
