// Reads zip archives from their central directory, which has the sizes even where an entry's own
// header leaves them to a data descriptor.

import { inflate } from "./inflate.js";
import { limitEntries, Refusal } from "./selection.js";

/** @import { Entry } from "./archive.js" */

const LOCAL_HEADER = 0x04034b50;
const DIRECTORY_HEADER = 0x02014b50;
const END = 0x06054b50;
const ZIP64_LOCATOR = 0x07064b50;
/** In place of a number that is given in a ZIP64 field. */
const SEE_ZIP64 = 0xffffffff;
const STORED = 0;
const DEFLATED = 8;
const MAX_LINK_BYTES = 4096;

const utf8 = new TextDecoder();

/**
 * @typedef {object} Header
 * @property {string} path
 * @property {boolean} isLink
 * @property {boolean} isEncrypted
 * @property {number} method
 * @property {number} checksum
 * @property {number} size
 * @property {number} packedSize
 * @property {number} offset
 */

/** @param {Uint8Array<ArrayBuffer>} bytes */
export async function zipEntries(bytes) {
  const zip = new Zip(bytes);
  /** @type {Entry[]} */
  const entries = [];
  for (const header of zip.headers()) {
    const { path, size } = header;
    if (header.isLink && size <= MAX_LINK_BYTES) {
      entries.push({ path, target: utf8.decode(await zip.read(header)) });
    } else if (!path.endsWith("/")) {
      /** Links may lead here many times. @type {Promise<Uint8Array> | undefined} */
      let content;
      entries.push({ path, size, read: () => (content ??= zip.read(header)) });
    }
  }
  return entries;
}

class Zip {
  /** @param {Uint8Array<ArrayBuffer>} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  /** @returns {Generator<Header>} */
  *headers() {
    let { at, count } = this.#directory();
    limitEntries(count);
    for (; count > 0; count--) {
      if (this.#number(at, 4) !== DIRECTORY_HEADER) throw damaged("its list of files");
      const extra = at + 46 + this.#number(at + 28, 2);
      const comment = extra + this.#number(at + 30, 2);
      let wide = this.#zip64Field(extra, comment);
      const [size, packedSize, offset] = [24, 20, 42].map((field) => {
        const number = this.#number(at + field, 4);
        if (number !== SEE_ZIP64 || wide === undefined) return number;
        wide += 8;
        return this.#number(wide - 8, 8);
      });
      yield {
        // Some Windows tools write backslashes.
        path: utf8.decode(this.bytes.subarray(at + 46, extra)).replaceAll("\\", "/"),
        isLink: (this.#number(at + 40, 2) & 0o170000) === 0o120000,
        isEncrypted: (this.#number(at + 8, 2) & 1) === 1,
        method: this.#number(at + 10, 2),
        checksum: this.#number(at + 16, 4),
        size,
        packedSize,
        offset,
      };
      at = comment + this.#number(at + 32, 2);
    }
  }

  /** @param {Header} header */
  async read({ path, isEncrypted, method, checksum, size, packedSize, offset }) {
    if (isEncrypted) throw new Refusal("needs a password. Unpack it, and open the folder.");
    if (method !== STORED && method !== DEFLATED) {
      throw new Refusal(`packs ${path} in a way that browsers cannot read. Unpack it yourself.`);
    }
    if (this.#number(offset, 4) !== LOCAL_HEADER) throw damaged(path);
    const start = offset + 30 + this.#number(offset + 26, 2) + this.#number(offset + 28, 2);
    const packed = this.bytes.subarray(start, start + packedSize);
    const isPlain = method === STORED || packedSize === 0;
    const content = isPlain ? packed : await inflate(packed, "deflate-raw", size).catch(() => null);
    if (!content || content.length !== size || crc32(content) !== checksum) throw damaged(path);
    return content;
  }

  /** The record that points to it comes last, but for a comment of up to 64 kB. */
  #directory() {
    const last = this.bytes.length - 22;
    for (let end = last; end >= Math.max(0, last - 0xffff); end--) {
      if (this.#number(end, 4) !== END || this.#number(end + 20, 2) > last - end) continue;
      if (end < 20 || this.#number(end - 20, 4) !== ZIP64_LOCATOR) {
        return { count: this.#number(end + 10, 2), at: this.#number(end + 16, 4) };
      }
      const wide = this.#number(end - 12, 8);
      return { count: this.#number(wide + 32, 8), at: this.#number(wide + 48, 8) };
    }
    throw new Refusal("is cut short: its list of files is missing. Download it again.");
  }

  /**
   * Where the 64-bit numbers start among an entry's extra fields.
   * @param {number} start
   * @param {number} end
   */
  #zip64Field(start, end) {
    for (let at = start; at + 4 <= end; at += 4 + this.#number(at + 2, 2)) {
      if (this.#number(at, 2) === 1) return at + 4;
    }
    return undefined;
  }

  /**
   * @param {number} at
   * @param {number} width In bytes, of which the lowest comes first.
   */
  #number(at, width) {
    if (at + width > this.bytes.length) throw damaged("its list of files");
    let number = 0;
    for (let byte = width - 1; byte >= 0; byte--) number = number * 256 + this.bytes[at + byte];
    return number;
  }
}

/** @param {string} where */
function damaged(where) {
  return new Refusal(`is damaged in ${where}. Download it again.`);
}

const CRC_OF_BYTE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++)
    crc = (crc >>> 8) ^ CRC_OF_BYTE[(crc ^ bytes[at]) & 255];
  return ~crc >>> 0;
}
