// Defines <flushline-trace>. It is small, and loads the rest when an element comes near the screen.
// It runs as a module or as a classic script.

/** @import { Options } from "./entries/embedded.js" */

const DEFAULT_HEIGHT = 480;
const STYLE = `
  :host { display: block; margin-block: 16px; height: var(--flushline-height); }
  :host([hidden]) { display: none; }
  slot, iframe { display: block; width: 100%; height: 100%; border: 0; overflow: auto; }
  ::slotted(img) { max-width: 100%; max-height: 100%; }
`;
/** This is null in a module, which needs no fallback: it only loads where CORS works. */
const script = /** @type {HTMLScriptElement | null} */ (document.currentScript);

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      if (target instanceof TraceElement) target.start();
    }
  },
  { rootMargin: "400px" },
);

class TraceElement extends HTMLElement {
  #root = this.attachShadow({ mode: "open" });
  #sheet = new CSSStyleSheet();
  /** @type {Promise<() => void> | undefined} Gives the function that ends it. */
  #live;

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [this.#sheet];
    this.#root.append(document.createElement("slot"));
    // Documentation sites often use the same keys to turn their pages.
    for (const type of ["keydown", "keypress", "keyup"]) {
      this.#root.addEventListener(type, (event) => event.stopPropagation());
    }
  }

  connectedCallback() {
    const height = Number(this.getAttribute("height")) || DEFAULT_HEIGHT;
    this.#sheet.replaceSync(`:host { --flushline-height: ${height}px; } ${STYLE}`);
    watcher.observe(this);
  }

  async disconnectedCallback() {
    watcher.unobserve(this);
    const end = await this.#live;
    // An element that is connected again has only been moved.
    if (this.isConnected || !this.#live) return;
    this.#live = undefined;
    end?.();
    this.#root.replaceChildren(document.createElement("slot"));
  }

  start() {
    this.#live ??= this.#options()
      .then((options) => this.#show(options))
      .catch((error) => this.#refuse(error));
  }

  /** @returns {Promise<Options>} */
  async #options() {
    // Text inside the tag may not have been parsed yet.
    if (document.readyState === "loading") {
      await new Promise((then) => document.addEventListener("DOMContentLoaded", then));
    }
    const [link, src, args, rule, theme] = ["link", "src", "args", "rule", "theme"].map(
      (name) => this.getAttribute(name) ?? undefined,
    );
    const inside =
      (this.querySelector("script, code") ?? this.querySelector("pre") ?? this).textContent ?? "";
    const text = link ? "" : src ? await download(src) : inside;
    return { link, text, args, rule, theme, editable: this.hasAttribute("editable") };
  }

  /** @param {Options} options */
  async #show(options) {
    try {
      // A classic script from another origin cannot import by a relative address.
      const path = `./${SITE.assets}embedded.js`;
      const { mount } = await import(script?.src ? new URL(path, script.src).href : path);
      return await mount(this.#root, options);
    } catch (error) {
      // The site may send no CORS header, or this page's policy may forbid wasm.
      if (!script?.src) throw error;
      const theme = options.theme ?? themeOf(this);
      this.#root.replaceChildren(frame(new URL("embed.html", script.src), { ...options, theme }));
      return () => {};
    }
  }

  /**
   * Shows an error above the tag's own content.
   * @param {unknown} error
   */
  #refuse(error) {
    const why = error instanceof Error ? error.message : error;
    const alert = { role: "alert", textContent: `This timeline cannot be shown: ${why}` };
    const slot = document.createElement("slot");
    this.#root.replaceChildren(Object.assign(document.createElement("p"), alert), slot);
    slot.style.height = "80%";
    return () => {};
  }
}

/** @param {string} address */
async function download(address) {
  const response = await fetch(address).catch(() => undefined);
  if (response?.ok) return response.text();
  throw new Error(`${address} could not be loaded${response ? ` (${response.status})` : ""}`);
}

/**
 * The theme that the page has set, which a frame does not inherit. A page that allows both has none.
 * @param {Element} element
 */
function themeOf(element) {
  const schemes = getComputedStyle(element).colorScheme.split(" ");
  if (!schemes.includes("dark")) return "light";
  return schemes.includes("light") ? undefined : "dark";
}

/**
 * @param {URL} page
 * @param {Options} options
 */
function frame(page, options) {
  const given = Object.entries(options).filter(([, value]) => value);
  page.hash = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return Object.assign(document.createElement("iframe"), { title: "Timeline", src: page.href });
}

if (!customElements.get("flushline-trace")) customElements.define("flushline-trace", TraceElement);
