// What a worker does: it is sent a wasm module and requests, in any order.

/** @param {Omit<typeof import("wasm:extras"), "default">} bindings */
export function serve({ answer, initSync }) {
  /** @type {string[]} */
  const requests = [];
  let isReady = false;
  /** @param {MessageEvent<string | WebAssembly.Module>} message */
  self.onmessage = ({ data }) => {
    if (typeof data === "string") requests.push(data);
    else isReady = Boolean(initSync({ module: data }));
    if (isReady) for (const request of requests.splice(0)) answer(request);
  };
}
