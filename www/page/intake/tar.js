// Reads tar archives: ustar, with the long names of pax and of GNU tar.

import { limitEntries, Refusal } from "./selection.js";

/** @import { Entry } from "./archive.js" */

const BLOCK = 512;
const utf8 = new TextDecoder();

/** @param {Uint8Array} bytes */
export function isTar(bytes) {
  return text(bytes, 257, 5) === "ustar" || (bytes.length >= BLOCK && hasChecksum(bytes));
}

/** @param {Uint8Array} bytes */
export function tarEntries(bytes) {
  /** @type {Entry[]} */
  const entries = [];
  /** @type {Map<string, Entry>} */
  const byName = new Map();
  /** What earlier headers say of the next entry. @type {Map<string, string>} */
  let extended = new Map();
  let last = "its start";
  for (let at = 0, count = 0; ; ) {
    const cut = () => new Refusal(`is cut short after ${last}. Download it again.`);
    const damaged = () => new Refusal(`is damaged after ${last}. Download it again.`);
    const header = bytes.subarray(at, at + BLOCK);
    if (header.length < BLOCK) throw cut();
    if (header.every((byte) => byte === 0)) return entries;
    const type = text(header, 156, 1);
    const size = Number(extended.get("size") ?? octal(header, 124, 12));
    if (!hasChecksum(header) || !Number.isSafeInteger(size) || size < 0) throw damaged();
    const body = bytes.subarray(at + BLOCK, at + BLOCK + size);
    if (body.length < size) throw cut();
    at += BLOCK + Math.ceil(size / BLOCK) * BLOCK;

    if (type === "x") {
      if (!readPax(body, extended)) throw damaged();
    } else if (type === "L" || type === "K") {
      extended.set(type === "L" ? "path" : "linkpath", text(body, 0, size));
    } else if (type !== "g") {
      // That one speaks of the whole archive: git puts its commit there.
      limitEntries(++count);
      const path = extended.get("path") ?? name(header);
      const target = extended.get("linkpath") ?? text(header, 157, 100);
      const entry = entryOf(type, path, target, body, byName);
      if (entry) entries.push(entry);
      if (entry) byName.set(path, entry);
      extended = new Map();
      last = path;
    }
  }
}

/**
 * Folders, devices and the like give nothing.
 * @param {string} type
 * @param {string} path
 * @param {string} target
 * @param {Uint8Array} body
 * @param {Map<string, Entry>} earlier
 * @returns {Entry | undefined}
 */
function entryOf(type, path, target, body, earlier) {
  if (type === "2") return { path, target };
  // A hard link repeats an earlier entry. If there is none, it is a link to nowhere.
  if (type === "1") return { ...(earlier.get(target) ?? { target: "/" }), path };
  const isFile = ["", "0", "7"].includes(type) && !path.endsWith("/");
  return isFile ? { path, size: body.length, read: () => body } : undefined;
}

/**
 * Each record is `LENGTH KEY=VALUE\n`, where the length counts the whole record's bytes.
 * @param {Uint8Array} body
 * @param {Map<string, string>} values
 * @returns Whether it is well formed.
 */
function readPax(body, values) {
  for (let at = 0; at < body.length; ) {
    const length = Number.parseInt(text(body, at, 20), 10);
    const record = length > 0 && utf8.decode(body.subarray(at, at + length));
    const [, key, value] = /^\d+ ([^=]+)=(.*)\n$/s.exec(record || "") ?? [];
    if (!key) return false;
    values.set(key, value);
    at += length;
  }
  return true;
}

/** @param {Uint8Array} header */
function name(header) {
  // GNU tar, whose mark ends in a space, keeps other things where the prefix would be.
  const prefix = text(header, 257, 6) === "ustar" ? text(header, 345, 155) : "";
  return (prefix && `${prefix}/`) + text(header, 0, 100);
}

/** @param {Uint8Array} header */
function hasChecksum(header) {
  let sum = 0;
  for (let at = 0; at < BLOCK; at++) sum += at >= 148 && at < 156 ? 0x20 : header[at];
  return sum === octal(header, 148, 8);
}

/** @type {(bytes: Uint8Array, at: number, length: number) => number} */
function octal(bytes, at, length) {
  return Number(`0o0${text(bytes, at, length).trim()}`);
}

/** @type {(bytes: Uint8Array, at: number, length: number) => string} */
function text(bytes, at, length) {
  const field = bytes.subarray(at, at + length);
  const end = field.indexOf(0);
  return utf8.decode(end < 0 ? field : field.subarray(0, end));
}
