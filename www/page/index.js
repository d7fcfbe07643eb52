// What the page's Rust asks of the browser. `crates/web/src/app/browser` declares each of these.
// The wasm module's script imports it as page.js.

export { currentFragment, isReload, showFragment, siteAddress } from "./address.js";
export { saveFile } from "./download.js";
export {
  formatTime,
  loadDrafts,
  recallOpen,
  rememberOpen,
  removeDrafts,
  saveDraft,
  watchDrafts,
} from "./drafts.js";
export { Editor } from "./editor/index.js";
export { readPicked, watchDrops } from "./intake/index.js";
export { startWorker } from "./workers.js";
