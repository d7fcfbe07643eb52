// Inflates with the browser's own decompressor, and never past a limit.

import { MB, Refusal } from "./selection.js";

/** The decompressor inflates all that it is given at once, up to a thousandfold. */
const BYTES_AT_A_TIME = 32 << 10;

/**
 * Returns undefined if the output exceeds `limit`, and rejects if the data is damaged.
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {number} limit
 */
async function inflate(bytes, limit) {
  const { readable, writable } = new DecompressionStream("gzip");
  // Whatever goes wrong in writing reaches the reader too.
  feed(writable.getWriter(), bytes).catch(() => {});
  const reader = readable.getReader();
  const chunks = [];
  let size = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > limit) {
      await reader.cancel();
      return undefined;
    }
    chunks.push(next.value);
  }
  const whole = new Uint8Array(size);
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

/**
 * @param {WritableStreamDefaultWriter<BufferSource>} writer
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
async function feed(writer, bytes) {
  for (let at = 0; at < bytes.length; at += BYTES_AT_A_TIME) {
    await writer.write(bytes.subarray(at, at + BYTES_AT_A_TIME));
  }
  await writer.close();
}

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {number} limit
 */
export async function gunzip(bytes, limit) {
  // BSD tar pads its output with zeros, which the decompressor rejects. The data itself ends in
  // a size, of which up to three bytes are zeros too.
  let end = bytes.length;
  while (bytes[end - 1] === 0) end--;
  const ends = [bytes.length, end + 1, end + 2, end, end + 3];
  for (const length of new Set(ends.filter((it) => it <= bytes.length))) {
    const inflated = await inflate(bytes.subarray(0, length), limit).catch(() => null);
    if (inflated) return inflated;
    if (inflated === undefined) throw new Refusal(`unpacks to over ${limit / MB} MB.`);
  }
  throw new Refusal("is cut short or damaged. Download it again.");
}
