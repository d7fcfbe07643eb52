// Replaces an archive's symbolic links with copies of what they lead to inside it.

import { limitEntries, Refusal } from "./selection.js";

/** @import { ArchivedFile, Entry, Link } from "./archive.js" */

/** Linux has the same limit. */
const MAX_HOPS = 40;
const MAX_DEPTH = 100;

class Folder {
  /** @type {Map<string, Folder | Entry>} */
  children = new Map();

  /** @param {Folder} [parent] */
  constructor(parent) {
    this.parent = parent;
  }
}

/**
 * @param {Entry[]} entries
 * @param {string} [top] The folder from which the paths are given.
 */
export function followLinks(entries, top) {
  /** @type {ArchivedFile[]} */
  const files = [];
  /** Each is a path and why it was not followed. @type {string[]} */
  const broken = [];
  let seen = 0;
  /** @type {(folder: Folder, prefix: string, followed: Link[]) => void} */
  const walk = (folder, prefix, followed) => {
    for (const [name, child] of folder.children) {
      limitEntries(++seen);
      const link = "target" in child ? [child] : [];
      // A role's tests often link back to the role. One copy of it is enough.
      if (link.some((it) => followed.includes(it))) continue;
      const node = resolve(child, folder, { hops: MAX_HOPS });
      const path = prefix + name;
      if (node instanceof Folder) walk(node, `${path}/`, [...followed, ...link]);
      else if (node) files.push({ ...node, path });
      else broken.push(`${path}: a link to nothing in the archive`);
    }
  };
  const root = treeOf(entries);
  const start = top && root.children.get(top);
  walk(start instanceof Folder ? start : root, "", []);
  return { files, broken };
}

/**
 * A later entry replaces an earlier one of the same name, as it would on a disk.
 * @param {Entry[]} entries
 */
function treeOf(entries) {
  const root = new Folder();
  for (const entry of entries) {
    const names = entry.path.split("/");
    if (names.length > MAX_DEPTH) throw new Refusal(`nests folders over ${MAX_DEPTH} deep.`);
    let folder = root;
    for (const name of names.slice(0, -1)) {
      const child = folder.children.get(name);
      const next = child instanceof Folder ? child : new Folder(folder);
      folder.children.set(name, next);
      folder = next;
    }
    folder.children.set(names[names.length - 1], entry);
  }
  return root;
}

/**
 * Follows symbolic links from a child of `folder` to a file or a folder.
 * @param {Folder | Entry | undefined} node
 * @param {Folder} folder
 * @param {{hops: number}} budget
 * @returns {Folder | ArchivedFile | undefined}
 */
function resolve(node, folder, budget) {
  if (!node || !("target" in node)) return node;
  if (node.target.startsWith("/") || budget.hops-- === 0) return undefined;
  /** @type {Folder | ArchivedFile | undefined} */
  let here = folder;
  for (const name of node.target.split("/")) {
    if (!(here instanceof Folder)) return undefined;
    if (name === "..") here = here.parent;
    else if (name && name !== ".") here = resolve(here.children.get(name), here, budget);
  }
  return here;
}
