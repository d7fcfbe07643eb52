// Reads files and folders from the user's disk.

import { isIgnored, limitEntries, select, wrapper } from "./selection.js";

/** @import { Opened } from "./selection.js" */
/** @typedef {{path: string, file: File}} DiskFile */

/**
 * @param {string} name
 * @param {DiskFile[]} listed
 * @returns {Promise<Opened>}
 */
export async function readFiles(name, listed) {
  const top = wrapper(listed.map(({ path }) => path));
  const files = listed
    .map(({ path, file }) => ({ path: top ? path.slice(top.length + 1) : path, file }))
    .filter(({ path }) => !isIgnored(path));
  limitEntries(files.length);
  numberNamesakes(files);
  const { wanted, leftOut } = select(files.map((it) => ({ ...it, size: it.file.size })));
  const read = await readTogether(wanted.map(({ file }) => file));

  /** @type {Opened} */
  const opened = { name, paths: [], contents: [], leftOut };
  for (const [index, { path }] of wanted.entries()) {
    const bytes = read[index];
    if (bytes) {
      opened.paths.push(path);
      opened.contents.push(bytes);
    } else {
      leftOut.push(`${path}: could not be read`);
    }
  }
  return opened;
}

/**
 * Files that are picked from several folders come with their bare names. All are kept: the second
 * `main.yml` becomes `main-2.yml`.
 * @param {DiskFile[]} files
 */
function numberNamesakes(files) {
  const taken = new Set(files.map(({ path }) => path));
  /** @type {Map<string, number>} */
  const lastNumbers = new Map();
  for (const file of files) {
    const { path } = file;
    let number = lastNumbers.get(path);
    while (number && taken.has(file.path)) {
      number++;
      file.path = path.replace(/(\.[^./]+)?$/, `-${number}$&`);
    }
    taken.add(file.path);
    lastNumbers.set(path, number ?? 1);
  }
}

/**
 * Reads all files in one call, because each read is a round trip to another process. If that fails,
 * bisection finds the unreadable files.
 * @param {File[]} files
 * @returns {Promise<Array<Uint8Array | undefined>>}
 */
async function readTogether(files) {
  try {
    const bytes = new Uint8Array(await new Blob(files).arrayBuffer());
    let end = 0;
    return files.map(({ size }) => {
      end += size;
      return bytes.subarray(end - size, end);
    });
  } catch {
    if (files.length <= 1) return [undefined];
    const halves = [files.slice(0, files.length >> 1), files.slice(files.length >> 1)];
    return (await Promise.all(halves.map(readTogether))).flat();
  }
}

/**
 * The files in and under what was dropped.
 * @param {Array<FileSystemEntry | File>} dropped
 */
export async function listDropped(dropped) {
  /** @type {DiskFile[]} */
  const files = [];
  let seen = 0;
  /** @param {FileSystemEntry | File} entry */
  const visit = async (entry) => {
    limitEntries(++seen);
    if (entry instanceof File) {
      files.push({ path: entry.name, file: entry });
    } else if (entry.isFile) {
      const file = await fileOf(/** @type {FileSystemFileEntry} */ (entry));
      files.push({ path: entry.fullPath.slice(1), file });
    } else if (!isIgnored(entry.name)) {
      const children = await childrenOf(/** @type {FileSystemDirectoryEntry} */ (entry));
      await Promise.all(children.map(visit));
    }
  };
  await Promise.all(dropped.map(visit));
  return files;
}

/**
 * @param {FileSystemFileEntry} entry
 * @returns {Promise<File>}
 */
function fileOf(entry) {
  return new Promise((resolve, reject) => entry.file(resolve, reject));
}

/** @param {FileSystemDirectoryEntry} folder */
async function childrenOf(folder) {
  const reader = folder.createReader();
  /** @type {FileSystemEntry[]} */
  const children = [];
  // A reader returns entries in batches, and an empty batch at the end.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return children;
    children.push(...batch);
  }
}
