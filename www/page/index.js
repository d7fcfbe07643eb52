// What the page's Rust asks of the browser. `crates/web/src/app/browser` declares each of these.
// `npm run bundle` builds it into page.js, with a chunk for each part that is loaded late.

export { loadDrafts, recallOpen, rememberOpen, removeDrafts, saveDraft } from "./drafts.js";
export { Editor } from "./editor/index.js";
export { readPicked, watchDrops } from "./intake/index.js";
