// CodeMirror, with one state for each file so that undo survives a visit to another.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorSelection, EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";
import css from "./editor.css" with { type: "text" };
import { marks, setMarks } from "./marks.js";

/** @import { BlockInfo, ViewUpdate } from "@codemirror/view" */
/** @import { Cursor, Document, Layers, Listener } from "./index.js" */

/** Marks a change that came from the page, so that it is not reported back. */
const fromPage = Annotation.define();
/** The extensions that depend on the file's name. */
const naming = new Compartment();
/** The margin that stays in view around revealed lines. */
const CONTEXT_PIXELS = 80;

const colours = tagHighlighter([
  { tag: tags.propertyName, class: "key" },
  { tag: [tags.string, tags.attributeValue], class: "string" },
  { tag: tags.comment, class: "comment" },
  { tag: [tags.labelName, tags.typeName, tags.keyword, tags.special(tags.string)], class: "sigil" },
  { tag: [tags.punctuation, tags.meta], class: "punctuation" },
]);

export class RichEditor {
  /** @type {Map<string, {state: EditorState, scroll: ReturnType<EditorView["scrollSnapshot"]>}>} */
  #others = new Map();
  #key = "";
  #view;
  #listener;

  /**
   * @param {HTMLElement} host
   * @param {Listener} listener
   */
  constructor(host, listener) {
    // In a shadow root CodeMirror adopts its style sheet. Elsewhere it would add a style element,
    // which the Content-Security-Policy forbids.
    const frame = Object.assign(document.createElement("div"), { className: "rich" });
    const root = frame.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    root.adoptedStyleSheets = [sheet];
    host.append(frame);
    this.#listener = listener;
    this.#view = new EditorView({ parent: root, root });
  }

  /**
   * @param {Document} file
   * @param {string} text
   */
  show(file, text) {
    const view = this.#view;
    const keyOf = (/** @type {string | null} */ path) => `${file.project}:${path}`;
    if (keyOf(file.path) !== this.#key) {
      this.#others.set(this.#key, { state: view.state, scroll: view.scrollSnapshot() });
      this.#key = keyOf(file.path);
      const kept = this.#others.get(this.#key) ?? this.#others.get(keyOf(file.formerPath));
      view.setState(kept?.state ?? this.#newState(file.formerText ?? text));
      const scroll = kept?.scroll ?? EditorView.scrollIntoView(0, { y: "start", yMargin: 20 });
      view.dispatch({ effects: [naming.reconfigure(byName(file)), scroll] });
    }
    const changes = difference(view.state.doc.toString(), text);
    if (changes)
      view.dispatch({ changes, annotations: [fromPage.of(true), isolateHistory.of("full")] });
    this.#listener.moved(cursorLine(view.state));
  }

  /** @param {Layers} layers */
  mark(layers) {
    this.#view.dispatch({ effects: setMarks.of(layers) });
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  reveal(first, last) {
    const { doc } = this.#view.state;
    const start = (/** @type {number} */ line) =>
      doc.line(Math.max(1, Math.min(line, doc.lines))).from;
    const isThere = first <= cursorLine(this.#view.state) && cursorLine(this.#view.state) <= last;
    // The head of a range is the end that stays in view if both do not fit.
    const lines = EditorSelection.range(start(last), start(first));
    this.#view.dispatch({
      selection: isThere ? undefined : { anchor: start(first) },
      effects: EditorView.scrollIntoView(lines, { yMargin: CONTEXT_PIXELS }),
    });
  }

  focusAtEnd() {
    const end = this.#view.state.doc.length;
    this.restore({ anchor: end, head: end, hasFocus: true });
  }

  /** @param {Cursor} cursor */
  restore({ anchor, head, hasFocus }) {
    const effects = EditorView.scrollIntoView(head, { yMargin: CONTEXT_PIXELS });
    this.#view.dispatch({ selection: { anchor, head }, effects });
    if (hasFocus) this.#view.focus();
  }

  /** @param {string} doc */
  #newState(doc) {
    const jumpFrom = (/** @type {EditorView} */ view, /** @type {number} */ position) => {
      this.#listener.jumped(view.state.doc.lineAt(position).number);
      return true;
    };
    const inGutter = {
      click: (/** @type {EditorView} */ view, /** @type {BlockInfo} */ line) =>
        jumpFrom(view, line.from),
    };
    const extensions = [
      naming.of([]),
      history(),
      lineNumbers({ domEventHandlers: inGutter }),
      marks(inGutter),
      highlightSpecialChars(),
      bracketMatching(),
      search({ top: true }),
      syntaxHighlighting(colours),
      // Tab is left alone, so that it leaves the editor.
      keymap.of([
        { key: "Mod-Enter", run: (view) => jumpFrom(view, view.state.selection.main.head) },
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
      ]),
      EditorView.updateListener.of((update) => this.#report(update)),
    ];
    return EditorState.create({ doc, extensions });
  }

  /** @param {ViewUpdate} update */
  #report({ state, transactions, docChanged, selectionSet }) {
    if (transactions.some((it) => it.docChanged && !it.annotation(fromPage))) {
      this.#listener.edited(state.doc.toString());
    }
    if (docChanged || selectionSet) this.#listener.moved(cursorLine(state));
  }
}

/** @param {Document} file */
function byName({ path, readOnly }) {
  // Vars files need no extension, and `.yamllint` and `.ansible-lint` have none.
  const isYaml = /\.(ya?ml|json|sls)$|(^|\/)(group|host)_vars\/|^\.(yaml|ansible-)lint$/.test(path);
  return [
    isYaml ? yaml() : [],
    EditorState.readOnly.of(readOnly),
    EditorView.contentAttributes.of({ "aria-label": `Text of ${path}`, tabindex: "0" }),
  ];
}

/** @param {EditorState} state */
function cursorLine(state) {
  return state.doc.lineAt(state.selection.main.head).number;
}

/**
 * The one change that turns a text into another and leaves their common start and end alone.
 * @param {string} old
 * @param {string} text
 */
function difference(old, text) {
  if (old === text) return undefined;
  const shared = Math.min(old.length, text.length);
  let from = 0;
  while (from < shared && old[from] === text[from]) from++;
  let tail = 0;
  while (tail < shared - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
}
