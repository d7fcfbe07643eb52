// Reads tar archives.

import { unpackTar } from "modern-tar";
import { limitEntries, Refusal } from "./selection.js";

/** @import { TarHeader } from "modern-tar" */
/** @import { Entry } from "./archive.js" */

/**
 * Returns undefined if the bytes are not a tar archive.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
export async function tarEntries(bytes) {
  /** @type {string[]} */
  const names = [];
  const filter = (/** @type {TarHeader} */ { name }) => {
    limitEntries(names.push(name));
    return true;
  };
  try {
    return entriesOf(await unpackTar(bytes, { strict: true, filter }));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const hasMark = String.fromCharCode(...bytes.subarray(257, 262)) === "ustar";
    if (names.length === 0 && !hasMark) return undefined;
    // If the archive is truncated, the last listed entry is probably incomplete.
    const [fault, last] = /truncated/.test(`${error}`) ? ["cut short", -2] : ["damaged", -1];
    throw new Refusal(`is ${fault} after ${names.at(last) ?? "its start"}. Download it again.`);
  }
}

/**
 * Keeps the files and links, and skips folders and devices.
 * @param {Array<{header: TarHeader, data?: Uint8Array}>} members
 */
function entriesOf(members) {
  /** @type {Map<string, Entry>} */
  const entries = new Map();
  for (const { header, data = new Uint8Array() } of members) {
    const { type, name: path, linkname: target = "" } = header;
    if (type === "file") entries.set(path, { path, size: data.length, read: () => data });
    if (type === "symlink") entries.set(path, { path, target });
    // A hard link repeats an earlier entry. If there is none, it is a link to nowhere.
    if (type === "link") entries.set(path, { ...(entries.get(target) ?? { target: "/" }), path });
  }
  return [...entries.values()];
}
