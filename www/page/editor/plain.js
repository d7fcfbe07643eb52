// The text area that is used until CodeMirror has loaded.

/** @import { Cursor, Document, Listener } from "./index.js" */

export class PlainEditor {
  /** Lets the editor that takes over undo what was typed here. */
  textBeforeTyping = "";
  #area = document.createElement("textarea");
  #isComposing = false;
  #listener;

  /**
   * @param {HTMLElement} host
   * @param {Listener} listener
   */
  constructor(host, listener) {
    const area = this.#area;
    this.#listener = listener;
    Object.assign(area, { wrap: "off", spellcheck: false, autocapitalize: "off" });
    area.addEventListener("input", () => listener.edited(area.value));
    area.addEventListener("selectionchange", () => listener.moved(this.#line()));
    area.addEventListener("keydown", (key) => {
      if (key.key === "Enter" && (key.ctrlKey || key.metaKey)) listener.jumped(this.#line());
    });
    for (const type of ["compositionstart", "compositionend"]) {
      area.addEventListener(type, () => {
        this.#isComposing = type === "compositionstart";
      });
    }
    host.append(area);
  }

  /**
   * @param {Document} file
   * @param {string} text
   */
  show(file, text) {
    this.textBeforeTyping = file.formerText ?? text;
    Object.assign(this.#area, { value: text, readOnly: file.readOnly });
    this.#area.setAttribute("aria-label", `Text of ${file.path}`);
    this.reveal(1);
  }

  /** A text area has no marks. The page shows the error below it. @param {unknown} _layers */
  mark(_layers) {}

  /**
   * @param {number} first
   * @param {number} [_last]
   */
  reveal(first, _last) {
    const area = this.#area;
    const lines = area.value.split("\n");
    const start = lines.slice(0, first - 1).reduce((at, line) => at + line.length + 1, 0);
    area.setSelectionRange(start, start);
    area.scrollTop = ((first - 1) / lines.length) * area.scrollHeight - area.clientHeight / 3;
    this.#listener.moved(first);
  }

  focusAtEnd() {
    this.#area.selectionStart = this.#area.value.length;
    this.#area.focus();
  }

  /** Waits until an input method has finished composing, because the swap would lose that text. */
  async whenIdle() {
    if (!this.#isComposing) return;
    await new Promise((resolve) => this.#area.addEventListener("compositionend", resolve));
    // Some browsers report the last input after the end.
    await new Promise((resolve) => setTimeout(resolve));
  }

  /** @returns {{text: string, cursor: Cursor}} */
  contents() {
    const { value, selectionStart: anchor, selectionEnd: head } = this.#area;
    return {
      text: value,
      cursor: { anchor, head, hasFocus: document.activeElement === this.#area },
    };
  }

  remove() {
    this.#area.remove();
  }

  #line() {
    return this.#area.value.slice(0, this.#area.selectionEnd).split("\n").length;
  }
}
