// Opens files, folders and archives that the user picks or drops.

import { listDropped, readFiles } from "./disk.js";
import { Refusal } from "./selection.js";

/** @import { DiskFile } from "./disk.js" */
/** @import { Opened } from "./selection.js" */

/** This includes unsupported formats, so that `readArchive` can report them. */
const ARCHIVE = /\.(zip|tar|t[gx]z|tbz2?|gz|bz2|xz|zst|7z|rar)$/i;

/**
 * Reads what a file input holds, and empties it so that the same can be picked again.
 * @param {HTMLInputElement} input
 */
export function readPicked(input) {
  const files = Array.from(input.files ?? [], (file) => ({
    path: file.webkitRelativePath || file.name,
    file,
  }));
  input.value = "";
  const names = new Set(files.map(({ path }) => path.split("/")[0]));
  return open([...names], async () => files);
}

/**
 * Takes files that are dropped anywhere on the page, which has the class `dropping` meanwhile.
 * @param {(reading: Promise<Opened>) => void} onDrop
 * @returns {() => void} Stops watching.
 */
export function watchDrops(onDrop) {
  const stop = new AbortController();
  // Each element that the pointer crosses is entered before the last one is left.
  let depth = 0;
  /**
   * @param {"dragenter" | "dragover" | "dragleave" | "drop"} type
   * @param {(data: DataTransfer) => void} [handle]
   */
  const on = (type, handle) => {
    const listener = (/** @type {DragEvent} */ event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // Otherwise the browser would navigate to the file, or the editor would insert it.
      event.preventDefault();
      event.stopPropagation();
      handle?.(event.dataTransfer);
      document.body.classList.toggle("dropping", depth > 0);
    };
    addEventListener(type, listener, { capture: true, signal: stop.signal });
  };
  on("dragenter", () => depth++);
  on("dragleave", () => depth--);
  on("dragover");
  on("drop", (data) => {
    depth = 0;
    // The items can be read only during the event.
    const items = Array.from(data.items, (item) => item.webkitGetAsEntry() ?? item.getAsFile());
    const dropped = items.filter((item) => item !== null);
    const names = dropped.map(({ name }) => name);
    onDrop(open(names, () => listDropped(dropped)));
  });
  // An element that is removed during a drag fires no `dragleave`. A `pointermove` means that the
  // drag has ended.
  const end = () => {
    depth = 0;
    document.body.classList.remove("dropping");
  };
  addEventListener("pointermove", () => depth > 0 && end(), { signal: stop.signal });
  return () => stop.abort();
}

/**
 * Rejects with a sentence that can be shown.
 * @param {string[]} names What the user chose.
 * @param {() => Promise<DiskFile[]>} list
 * @returns {Promise<Opened>}
 */
async function open(names, list) {
  const [first = "That folder"] = names;
  const name = names.length > 1 ? `${first} and ${names.length - 1} more` : first;
  try {
    const files = await list();
    if (files.length === 1 && files[0].path === first && ARCHIVE.test(first)) {
      const { readArchive } = await import("./archive.js");
      return await readArchive(files[0].file);
    }
    return await readFiles(name, files);
  } catch (error) {
    const why = error instanceof Refusal ? error.message : `could not be read. (${error})`;
    throw new Error(`${name} ${why}`);
  }
}
