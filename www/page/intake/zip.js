// Reads zip archives.

import {
  ERR_EOCDR_NOT_FOUND,
  Uint8ArrayReader,
  ZipReader,
} from "@zip.js/zip.js/lib/zip-core-custom.js";
import { limitEntries, Refusal } from "./selection.js";

/** @import { FileEntry } from "@zip.js/zip.js/lib/zip-core-custom.js" */
/** @import { Entry } from "./archive.js" */

const STORED = 0;
const DEFLATED = 8;
const MAX_LINK_BYTES = 4096;
/** Names are left to `readArchive`, which checks those of every format. */
const OPTIONS = /** @type {const} */ ({
  checkCrc32: true,
  strictness: "tolerant",
  useWebWorkers: false,
});

/** @param {Uint8Array<ArrayBuffer>} bytes */
export async function zipEntries(bytes) {
  /** @type {Entry[]} */
  const entries = [];
  for (const file of await list(bytes)) {
    // Some Windows tools write backslashes.
    const [path, size] = [file.filename.replaceAll("\\", "/"), file.uncompressedSize];
    if (file.directory || path.endsWith("/")) continue;
    if (file.symlink && size <= MAX_LINK_BYTES) {
      entries.push({ path, target: new TextDecoder().decode(await read(file, path)) });
    } else {
      /** Links may lead here many times. @type {Promise<Uint8Array> | undefined} */
      let content;
      entries.push({ path, size, read: () => (content ??= read(file, path)) });
    }
  }
  return entries;
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function list(bytes) {
  const reader = new ZipReader(new Uint8ArrayReader(bytes), OPTIONS);
  const files = [];
  try {
    for await (const file of reader.getEntriesGenerator()) limitEntries(files.push(file));
    return files;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const isCut = error instanceof Error && error.message === ERR_EOCDR_NOT_FOUND;
    const fault = isCut
      ? "cut short: its list of files is missing"
      : "damaged in its list of files";
    throw new Refusal(`is ${fault}. Download it again.`);
  }
}

/**
 * The library stops inflating at the size that the entry states, which `select` has limited.
 * @param {FileEntry} file
 * @param {string} path
 */
async function read(file, path) {
  if (file.encrypted) throw new Refusal("needs a password. Unpack it, and open the folder.");
  if (file.compressionMethod !== STORED && file.compressionMethod !== DEFLATED) {
    throw new Refusal(`packs ${path} in a way that browsers cannot read. Unpack it yourself.`);
  }
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Refusal(`is damaged in ${path}. Download it again.`);
  }
}
