// Opens a .zip, .tar or .tar.gz as a project. This module is loaded on first use.

import { gunzip } from "./gzip.js";
import { followLinks } from "./links.js";
import { isIgnored, MB, Refusal, select, wrapper } from "./selection.js";
import { tarEntries } from "./tar.js";
import { zipEntries } from "./zip.js";

/** @import { Opened } from "./selection.js" */

/**
 * @typedef {{path: string, size: number, read: () => Uint8Array | Promise<Uint8Array>}} ArchivedFile
 * @typedef {{path: string, target: string}} Link Its target is as seen from its folder.
 * @typedef {ArchivedFile | Link} Entry
 */

const MAX_ARCHIVE_BYTES = 256 * MB;

/**
 * @param {File} file
 * @returns {Promise<Opened>}
 */
export async function readArchive(file) {
  if (file.size > MAX_ARCHIVE_BYTES) throw new Refusal(`is over ${MAX_ARCHIVE_BYTES / MB} MB.`);
  const entries = (await entriesOf(new Uint8Array(await file.arrayBuffer())))
    .map((entry) => ({ ...entry, path: safePath(entry.path) }))
    .filter(({ path }) => path && !isIgnored(path));

  const top = wrapper(entries.map(({ path }) => path));
  const { files, broken } = followLinks(entries, top);
  const { wanted, leftOut } = select(files);
  const contents = [];
  for (const { read } of wanted) contents.push(await read());
  return {
    name: top ?? file.name.replace(/(\.tar)?\.\w+$/i, ""),
    paths: wanted.map(({ path }) => path),
    contents,
    leftOut: [...leftOut, ...broken],
  };
}

/**
 * Detects the format from the content, because browsers unpack some downloads and keep their names.
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @returns {Promise<Entry[]>}
 */
async function entriesOf(bytes) {
  const startsWith = (/** @type {number[]} */ ...mark) => mark.every((it, at) => bytes[at] === it);
  if (bytes.length === 0) throw new Refusal("is empty. Download it again.");
  const tar = startsWith(0x1f, 0x8b) ? await gunzip(bytes, MAX_ARCHIVE_BYTES) : bytes;
  const entries = await tarEntries(tar);
  if (entries) return entries;
  if (startsWith(0x50, 0x4b)) return zipEntries(bytes);
  throw new Refusal("is not a zip, tar or tar.gz archive. Unpack it, and open the folder.");
}

/** @param {string} name */
function safePath(name) {
  const parts = name.split("/").filter((part) => part !== "" && part !== ".");
  if (/^(\/|[a-z]:\/)/i.test(name) || parts.includes("..")) {
    throw new Refusal(`is refused, because the name ${name} leads out of it.`);
  }
  return parts.join("/");
}
