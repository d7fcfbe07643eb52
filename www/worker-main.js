import init, { answer } from "./worker.js";

const ready = init();

/** @param {MessageEvent<string>} request */
self.onmessage = async (request) => {
  try {
    await ready;
    answer(request.data);
  } catch (error) {
    // A rejected promise would never reach the page. This arrives as the worker's error event.
    self.reportError(error);
  }
};
