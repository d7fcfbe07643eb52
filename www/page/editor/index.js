// The editor: a plain text area at first, and CodeMirror once that has loaded.

import { PlainEditor } from "./plain.js";

/**
 * One file. The page gives its text apart from the rest.
 * @typedef {object} Document
 * @property {number} project
 * @property {string} path
 * @property {boolean} readOnly
 * @property {string | null} formerPath Before it was renamed.
 * @property {string | null} formerText Before it was changed from outside the editor.
 */

/**
 * @typedef {object} Mark
 * @property {"current" | "underline" | "note" | "badge"} kind
 * @property {number} first A line, counted from 1.
 * @property {number} last
 * @property {string} tone The class that colours it.
 * @property {string} label
 * @property {string} text
 */

/**
 * Marks by what they come from. A layer that is null is not known for the text as it is now, so
 * its old marks stay, and move with the text.
 * @typedef {Record<string, Mark[] | null>} Layers
 */

/**
 * @typedef {object} Listener
 * @property {(text: string) => void} edited
 * @property {(line: number) => void} moved
 * @property {(line: number) => void} jumped The user asks for that line's step.
 */

/** @typedef {{anchor: number, head: number, hasFocus: boolean}} Cursor */

export class Editor {
  /** @type {PlainEditor | import("./codemirror.js").RichEditor} */
  #surface;
  /** @type {Document | undefined} */
  #document;
  /** The text that the page last sent. */
  #text = "";
  /**
   * Typed texts that the page has not sent back yet. They are ignored when it does.
   * @type {string[]}
   */
  #echoes = [];
  /** @type {Layers} */
  #layers = {};
  #host;
  #listener;

  /**
   * @param {HTMLElement} host
   * @param {(path: string, text: string) => void} edited
   * @param {Listener["moved"]} moved
   * @param {Listener["jumped"]} jumped
   */
  constructor(host, edited, moved, jumped) {
    this.#host = host;
    this.#listener = {
      moved,
      jumped,
      edited: (/** @type {string} */ typed) => {
        // Both surfaces end every line in \n. The file keeps its own endings.
        const text = /^[^\n]*\r\n/.test(this.#text) ? typed.replaceAll("\n", "\r\n") : typed;
        this.#echoes.push(text);
        if (this.#document) edited(this.#document.path, text);
      },
    };
    this.#surface = new PlainEditor(host, this.#listener);
  }

  /**
   * @param {string} json A `Document`.
   * @param {string} text
   */
  show(json, text) {
    const [last, next] = [this.#document, /** @type {Document} */ (JSON.parse(json))];
    const isSame = last?.project === next.project && last.path === next.path;
    const echo = this.#echoes.indexOf(text);
    if (!isSame || (echo < 0 && text !== this.#text)) {
      this.#echoes = [];
      this.#surface.show(
        { ...next, formerText: next.formerText && unix(next.formerText) },
        unix(text),
      );
    }
    this.#echoes.splice(0, echo + 1);
    [this.#document, this.#text] = [next, text];
    if (!last) this.#upgrade();
  }

  /** @param {string} json `Layers`. */
  mark(json) {
    this.#layers = JSON.parse(json);
    this.#surface.mark(this.#layers);
  }

  /**
   * Scrolls some lines into view, and puts the cursor on the first.
   * @param {number} first
   * @param {number} last
   */
  reveal(first, last) {
    this.#surface.reveal(first, last);
  }

  focusAtEnd() {
    this.#surface.focusAtEnd();
  }

  async #upgrade() {
    // If CodeMirror does not load, the text area stays.
    const module = await import("./codemirror.js").catch(() => undefined);
    const plain = /** @type {PlainEditor} */ (this.#surface);
    await plain.whenIdle();
    if (!module || !this.#document) return;
    const { text, cursor } = plain.contents();
    const rich = new module.RichEditor(this.#host, this.#listener);
    plain.remove();
    this.#surface = rich;
    rich.show({ ...this.#document, formerText: plain.textBeforeTyping }, text);
    rich.mark(this.#layers);
    rich.restore(cursor);
  }
}

/** @param {string} text */
function unix(text) {
  return text.replace(/\r\n?/g, "\n");
}
