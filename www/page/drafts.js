// Keeps drafts in IndexedDB. What the texts mean is up to `crates/web/src/app/project/stored.rs`.
//
// A draft's original files are written once, and after that only what differs from them, so
// typing in a large project stays cheap. Users keep these records: every release must read them.

const DATABASE = "flushline";
const DRAFTS = "drafts";
const ORIGINALS = "originals";
const OPEN = "flushline.open";

/** Notifies the other tabs of each write. A channel does not receive its own messages. */
let channel = /** @type {BroadcastChannel | undefined} */ (undefined);

/**
 * The first releases did not store `changed`.
 * @typedef {{id: string, created: number, changed?: number, about: string, changes: string}} Draft
 */

/**
 * All drafts, oldest first. Those that are known come without their original files.
 * @param {string[]} known
 * @returns {Promise<Array<Omit<Draft, "created"> & {time: number, original: string | undefined}>>}
 */
export function loadDrafts(known) {
  return transact("readonly", async (drafts, originals) => {
    /** @type {Draft[]} */
    const all = await result(drafts.getAll());
    all.sort((one, other) => one.created - other.created);
    const complete = async (/** @type {Draft} */ { id, created, changed, about, changes }) => {
      const original = known.includes(id) ? undefined : `${await result(originals.get(id))}`;
      return {
        id,
        time: Number(changed ?? created),
        about: `${about}`,
        changes: `${changes}`,
        original,
      };
    };
    return Promise.all(all.map(complete));
  });
}

/**
 * Calls back when another tab may have changed the drafts. A hidden tab waits until it is shown.
 * @param {() => void} onChange
 * @returns {() => void} Stops watching.
 */
export function watchDrafts(onChange) {
  const stop = new AbortController();
  const listener = () => document.hidden || onChange();
  channel ??= new BroadcastChannel(DATABASE);
  channel.addEventListener("message", listener, { signal: stop.signal });
  document.addEventListener("visibilitychange", listener, { signal: stop.signal });
  return () => stop.abort();
}

/**
 * Writes a draft, and returns its id. The id is new if another tab has changed the files since this
 * tab read them, so that both versions are kept.
 * @param {string | undefined} id
 * @param {string | undefined} seen The changes as this tab last read or wrote them.
 * @param {string} about
 * @param {string} changes
 * @param {() => string} original Called only if it has to be written.
 */
export function saveDraft(id, seen, about, changes, original) {
  return transact("readwrite", async (drafts, originals) => {
    /** @type {Draft | undefined} */
    const stored = id === undefined ? undefined : await result(drafts.get(id));
    if (stored && (changes === seen || stored.changes === seen)) {
      const newest = changes === seen ? stored.changes : changes;
      drafts.put({ ...stored, changed: Date.now(), about, changes: newest });
      return stored.id;
    }
    const draft = { id: stored || !id ? randomId() : id, created: Date.now(), about, changes };
    drafts.put(draft);
    originals.put(original(), draft.id);
    return draft.id;
  });
}

/** @param {string[]} ids */
export function removeDrafts(ids) {
  return transact("readwrite", async (drafts, originals) => {
    for (const id of ids) {
      drafts.delete(id);
      originals.delete(id);
    }
  });
}

/**
 * A tab that is reloaded comes back to its own project, and a new tab to the latest of any.
 * @param {string} project
 */
export function rememberOpen(project) {
  try {
    sessionStorage.setItem(OPEN, project);
    // A link exists only in this tab's address, so a new tab cannot open it.
    if (project !== "link") localStorage.setItem(OPEN, project);
  } catch {
    // This loses no text, and blocked storage is reported when a draft is saved.
  }
}

/** @param {number} time */
export function formatTime(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function recallOpen() {
  try {
    return sessionStorage.getItem(OPEN) ?? localStorage.getItem(OPEN);
  } catch {
    return null;
  }
}

/**
 * Resolves once the work is committed, and rejects with a reason that can be shown.
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(drafts: IDBObjectStore, originals: IDBObjectStore) => Promise<T>} work
 */
async function transact(mode, work) {
  let database;
  try {
    database = await connect();
    const transaction = database.transaction([DRAFTS, ORIGINALS], mode);
    const committed = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const done = work(transaction.objectStore(DRAFTS), transaction.objectStore(ORIGINALS));
    // Half a draft must not be committed.
    done.catch(() => transaction.error || transaction.abort());
    const [outcome] = await Promise.all([done, committed]);
    if (mode === "readwrite") channel?.postMessage("written");
    return outcome;
  } catch (error) {
    throw new Error(explain(error));
  } finally {
    // A connection that stayed open would keep a later release from upgrading the database.
    database?.close();
  }
}

function connect() {
  const request = indexedDB.open(DATABASE, 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore(DRAFTS, { keyPath: "id" });
    request.result.createObjectStore(ORIGINALS);
  };
  return result(request);
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {unknown} error */
function explain(error) {
  switch (error instanceof Error && error.name) {
    case "QuotaExceededError":
      return "this browser's storage is full";
    case "VersionError":
      return "a newer release of this page has taken over the storage";
    default:
      return "this browser does not let the page use its storage";
  }
}

/** `crypto.randomUUID` is missing from pages that are served over plain HTTP. */
function randomId() {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (it) => it.toString(36)).join("");
}
