// Starts embeds. All embeds on a page share one wasm module and its workers.

import init, { startEmbed } from "wasm:app";
import { compile } from "../page/wasm.js";

/**
 * The attributes of an embed, as `docs/reference/integration.md` gives them.
 * @typedef {object} Options
 * @property {string} [link]
 * @property {string} text
 * @property {string} [args]
 * @property {string} [rule]
 * @property {string} [theme]
 * @property {boolean} editable
 */

const ready = Promise.all([styles(), init({ module_or_path: compile() })]);

/**
 * Replaces the content of `root` with an embed, and returns the function that destroys it.
 * @param {ShadowRoot} root
 * @param {Options} options
 */
export async function mount(root, { link, text, args, rule, theme, editable }) {
  const [sheet] = await ready;
  const stage = Object.assign(document.createElement("div"), { className: "embed", lang: "en" });
  if (theme === "light" || theme === "dark") stage.style.colorScheme = theme;
  if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.push(sheet);
  root.replaceChildren(stage);
  return startEmbed(stage, link, text, args, rule, editable);
}

async function styles() {
  const response = await fetch(new URL("style.css", import.meta.url));
  return new CSSStyleSheet().replace(await response.text());
}
