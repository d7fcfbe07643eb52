// Draws the page's marks in CodeMirror, and keeps each on its lines while the text is edited.

import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, WidgetType } from "@codemirror/view";

/** @import { StateEffectType, Text } from "@codemirror/state" */
/** @import { Layers, Mark } from "./index.js" */
/** @typedef {{layer: string, mark: Mark, from: number, to: number}} Placed */

/** @type {StateEffectType<Layers>} */
export const setMarks = StateEffect.define();

const placed = StateField.define({
  create: () => /** @type {Placed[]} */ ([]),
  update(all, { changes, docChanged, effects, newDoc }) {
    if (docChanged) {
      const moved = all.map((it) => ({
        ...it,
        from: changes.mapPos(it.from, 1),
        to: changes.mapPos(it.to, -1),
      }));
      // A mark is removed when all its text is deleted.
      all = moved.filter(({ from, to }) => from <= to);
    }
    for (const effect of effects.filter((it) => it.is(setMarks))) {
      for (const [layer, marks] of Object.entries(/** @type {Layers} */ (effect.value))) {
        if (!marks) continue;
        const others = all.filter((it) => it.layer !== layer);
        all = [...others, ...marks.map((mark) => place(layer, mark, newDoc))];
      }
    }
    return all;
  },
});

/** @param {Parameters<typeof gutter>[0]["domEventHandlers"]} domEventHandlers For the badges. */
export function marks(domEventHandlers) {
  return [
    placed,
    EditorView.decorations.compute([placed], (state) => {
      const ranges = state.field(placed).flatMap((it) => decorate(it, state.doc));
      return Decoration.set(ranges, true);
    }),
    // The badges lie over the text, and must not hide the cursor.
    EditorView.scrollMargins.of(() => ({ right: 48 })),
    gutter({
      class: "badges",
      side: "after",
      domEventHandlers,
      markers: ({ state }) => {
        const badges = state.field(placed).filter(({ mark }) => mark.kind === "badge");
        const ranges = badges.map((it) => new Badge(it.mark).range(state.doc.lineAt(it.from).from));
        return RangeSet.of(ranges, true);
      },
    }),
  ];
}

/** @type {(layer: string, mark: Mark, doc: Text) => Placed} */
function place(layer, mark, doc) {
  // An error at the end of a file may be reported on the line after it.
  const line = (/** @type {number} */ number) => doc.line(Math.max(1, Math.min(number, doc.lines)));
  return { layer, mark, from: line(mark.first).from, to: line(mark.last).to };
}

/**
 * @param {Placed} placed
 * @param {Text} doc
 */
function decorate({ mark, from, to }, doc) {
  const [first, last] = [doc.lineAt(from), doc.lineAt(to)];
  switch (mark.kind) {
    case "current": {
      const band = Decoration.line({ class: `band ${mark.tone}` });
      const length = last.number - first.number + 1;
      return Array.from({ length }, (_, index) => band.range(doc.line(first.number + index).from));
    }
    case "underline": {
      const start = first.to - first.text.replace(/^\s*(- +)?/, "").length;
      const wave = Decoration.mark({
        class: `wave ${mark.tone}`,
        attributes: { title: mark.text },
      });
      return start < first.to ? [wave.range(start, first.to)] : [];
    }
    case "note": {
      // The note is attached above the next line. If it were attached below its own line,
      // CodeMirror would delete the line break at the next keystroke there.
      const [at, side] = last.number < doc.lines ? [last.to + 1, -1] : [last.to, 1];
      return [Decoration.widget({ widget: new Note(mark), block: true, side }).range(at)];
    }
    default:
      return [];
  }
}

class Note extends WidgetType {
  /** @param {Mark} mark */
  constructor(mark) {
    super();
    this.mark = mark;
  }

  /** @param {Note} other */
  eq(other) {
    return readAlike(this.mark, other.mark);
  }

  toDOM() {
    const note = element("div", `note ${this.mark.tone}`, "");
    note.setAttribute("role", "note");
    note.append(element("strong", "", this.mark.label), ` ${this.mark.text}`);
    // CodeMirror measures a widget without its margins, so a wrapper provides the spacing.
    const room = element("div", "note-room", "");
    room.append(note);
    return room;
  }
}

class Badge extends GutterMarker {
  /** @param {Mark} mark */
  constructor(mark) {
    super();
    this.mark = mark;
  }

  /** @param {Badge} other */
  eq(other) {
    return readAlike(this.mark, other.mark);
  }

  toDOM() {
    return Object.assign(element("span", "badge", this.mark.label), { title: this.mark.text });
  }
}

/** @type {(one: Mark, other: Mark) => boolean} */
function readAlike(one, other) {
  return one.tone === other.tone && one.label === other.label && one.text === other.text;
}

/** @type {(tag: string, className: string, textContent: string) => HTMLElement} */
function element(tag, className, textContent) {
  return Object.assign(document.createElement(tag), { className, textContent });
}
