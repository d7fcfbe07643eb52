// Decides which of a project's files are read, and limits their size.

export const MB = 1 << 20;
export const MAX_ENTRIES = 50_000;
const MAX_FILE_BYTES = 2 * MB;
const MAX_PROJECT_BYTES = 128 * MB;

/** Tools keep thousands of files in these, and Ansible reads none of them. */
const IGNORED = /(^|\/)(\.(git|hg|terraform|tox|venv)|__pycache__|node_modules)(\/|$)/;
/** What macOS adds to folders and archives. */
const FINDER_DATA = /(^|\/)(__MACOSX|\.DS_Store|\._[^/]*)(\/|$)/;
const BINARY = /\.(png|jpe?g|gif|ico|pdf|zip|t?gz|bz2|xz|jar|deb|rpm|whl|pyc|so|exe|woff2?|ttf)$/i;

/**
 * Files as they are handed to the page, which decodes them.
 * @typedef {object} Opened
 * @property {string} name
 * @property {string[]} paths
 * @property {Uint8Array[]} contents One for each path.
 * @property {string[]} leftOut Each is a path and the reason.
 */

/** A reason not to open something, worded to follow its name. */
export class Refusal extends Error {}

/** @param {string} path */
export function isIgnored(path) {
  return IGNORED.test(path) || FINDER_DATA.test(path);
}

/** @param {number} count */
export function limitEntries(count) {
  if (count > MAX_ENTRIES) {
    throw new Refusal(`holds over ${MAX_ENTRIES.toLocaleString("en")} files and folders.`);
  }
}

/**
 * Separates the files that are worth reading from the rest.
 * @template {{path: string, size: number}} T
 * @param {T[]} files
 */
export function select(files) {
  const wanted = [];
  const leftOut = [];
  for (const file of files) {
    if (BINARY.test(file.path)) leftOut.push(`${file.path}: not text`);
    else if (file.size > MAX_FILE_BYTES)
      leftOut.push(`${file.path}: over ${MAX_FILE_BYTES / MB} MB`);
    else wanted.push(file);
  }
  if (wanted.reduce((bytes, file) => bytes + file.size, 0) > MAX_PROJECT_BYTES) {
    throw new Refusal(
      `holds over ${MAX_PROJECT_BYTES / MB} MB. Open only your playbooks and roles.`,
    );
  }
  return { wanted, leftOut };
}

/** These mean something to Ansible, so they stay in the paths even if they hold everything. */
const MEANINGFUL = new Set(["roles", "tasks", "handlers", "collections", "ansible_collections"]);

/**
 * The folder that only wraps these paths, if there is one.
 * @param {string[]} paths
 */
export function wrapper(paths) {
  const top = paths[0]?.split("/")[0];
  const holdsAll = paths.every((path) => path.startsWith(`${top}/`));
  return top && holdsAll && !MEANINGFUL.has(top) ? top : undefined;
}
