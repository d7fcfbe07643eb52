// Moves the selection through a report. All that it shows is in the markup already.

const PAGE = 12;
const runs = [...document.querySelectorAll("article")];
/** @typedef {HTMLDetailsElement} Row */

/** @param {Element} run */
const rowsOf = (run) => /** @type {Row[]} */ ([...run.querySelectorAll(".rows details")]);
/** @param {Element} run */
const selectedIn = (run) => rowsOf(run).find((row) => row.matches(".selected"));
/** @param {Element} row */
const foldOf = (row) => /** @type {Row | null} */ (row.parentElement?.closest(".fold"));
/** @param {Row} row */
const summaryOf = (row) => /** @type {HTMLElement} */ (row.firstElementChild);

/**
 * The rows of the cause chain, in the order of its numbers.
 * @param {Element} run
 */
function chainOf(run) {
  const links = [...run.querySelectorAll(".why a")];
  const rows = links.map((link) => run.querySelector(link.getAttribute("href") ?? ""));
  return [...new Set(rows)].filter((row) => row instanceof HTMLDetailsElement);
}

/**
 * The row that a key leads to, if any.
 * @param {Element} run
 * @param {string} key
 */
function target(run, key) {
  const [all, here] = [rowsOf(run), selectedIn(run)];
  if (!here) return;
  const shown = all.filter((row) => !row.parentElement?.closest(".fold:not([open])"));
  const by = (/** @type {number} */ rows) =>
    shown[Math.max(0, Math.min(shown.length - 1, shown.indexOf(here) + rows))];
  const [before, after] = [all.slice(0, all.indexOf(here)), all.slice(all.indexOf(here) + 1)];
  const flush = (/** @type {Row[]} */ rows) => rows.find((row) => row.matches(".at-flush")) ?? here;
  const chain = chainOf(run);
  const along = (/** @type {Row[]} */ rows) => rows[rows.indexOf(here) + 1] ?? here;
  /** @type {Record<string, (() => Row | undefined) | undefined>} */
  const moves = {
    j: () => by(1),
    k: () => by(-1),
    ArrowDown: () => by(1),
    ArrowUp: () => by(-1),
    ArrowRight: () => (here.matches(".fold[open]") ? by(1) : here),
    ArrowLeft: () => (here.matches(".fold[open]") ? here : (foldOf(here) ?? here)),
    PageDown: () => by(PAGE),
    PageUp: () => by(-PAGE),
    Home: () => shown.at(0),
    End: () => shown.at(-1),
    f: () => flush(after),
    F: () => flush(before.reverse()),
    "]": () => along(chain),
    "[": () => along(chain.reverse()),
  };
  return moves[key]?.();
}

/**
 * @param {Element} run
 * @param {Row} row
 */
function select(run, row) {
  for (const other of rowsOf(run)) {
    other.classList.toggle("selected", other === row);
    summaryOf(other).tabIndex = other === row ? 0 : -1;
    if (other.matches(".step")) other.open = other === row;
  }
  for (let fold = foldOf(row); fold; fold = foldOf(fold)) fold.open = true;
  const about = row.querySelector(".about");
  if (about) run.querySelector(".selection")?.replaceChildren(about.cloneNode(true));
  run.querySelector("output")?.replaceChildren(about?.firstChild?.textContent ?? "");
  for (const button of run.querySelectorAll("button")) {
    const key = button.dataset.key ?? "";
    button.hidden = key === "n" ? runs.length < 2 : key === "]" && chainOf(run).length === 0;
    button.ariaDisabled = String(target(run, key) === row);
  }
}

/** @param {Element} run */
function show(run) {
  for (const other of runs) other.hidden = other !== run;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${run.id}` ? "true" : null;
    if (link.ariaCurrent) link.scrollIntoView({ block: "nearest" });
  }
  const timeline = run.querySelector(".timeline");
  if (timeline instanceof HTMLElement) {
    timeline.style.setProperty("--above", `${timeline.getBoundingClientRect().top + scrollY}px`);
  }
  const row = selectedIn(run) ?? rowsOf(run)[0];
  if (row) select(run, row);
}

/** @param {Element} run */
function focusSelection(run) {
  const row = selectedIn(run);
  if (!row) return;
  summaryOf(row).focus({ preventScroll: true });
  summaryOf(row).scrollIntoView({ block: "nearest" });
}

/**
 * Whether the key means anything here.
 * @param {HTMLElement} run
 * @param {string} key
 */
function press(run, key) {
  if (key === "n" || key === "N") {
    const next = runs.at((runs.indexOf(run) + (key === "n" ? 1 : -1)) % runs.length) ?? run;
    show(next);
    focusSelection(next);
    return true;
  }
  if (key === "?") {
    run.querySelector(".keys")?.toggleAttribute("open");
    return true;
  }
  const row = target(run, key);
  if (!row) return false;
  if (row.matches(".fold.selected") && (key === "ArrowLeft" || key === "ArrowRight")) {
    row.open = key === "ArrowRight";
  }
  select(run, row);
  summaryOf(row).scrollIntoView({ block: "nearest" });
  return true;
}

/** Goes to a finding or a step. @param {string} hash */
function follow(hash) {
  const element = document.getElementById(hash.slice(1));
  const run = element?.closest("article");
  if (!run) return;
  show(run);
  if (element instanceof HTMLDetailsElement) select(run, element);
  focusSelection(run);
}

addEventListener("keydown", (event) => {
  // Many layouts type a bracket with AltGr or Option.
  const isBracket = "[]".includes(event.key) && event.altKey;
  if (event.metaKey || ((event.ctrlKey || event.altKey) && !isBracket)) return;
  const run = runs.find((run) => !run.hidden);
  const isInTimeline = event.target instanceof Element && event.target.closest(".timeline");
  if (!run || !isInTimeline || !press(run, event.key)) return;
  event.preventDefault();
  focusSelection(run);
});

addEventListener("click", (event) => {
  const control = event.target instanceof Element && event.target.closest("a, button, summary");
  if (!(control instanceof HTMLElement)) return;
  const [run, row] = [control.closest("article"), control.parentElement];
  const href = control.getAttribute("href");
  // The address may be there already, and then it does not change.
  if (href?.startsWith("#")) setTimeout(follow, 0, href);
  if (run && control.dataset.key) press(run, control.dataset.key);
  if (run && row instanceof HTMLDetailsElement && row.closest(".rows")) {
    if (row.matches(".step")) event.preventDefault();
    select(run, row);
  }
});

addEventListener("hashchange", () => follow(location.hash));
document.body.classList.add("live");
if (runs[0]) {
  show(runs[0]);
  focusSelection(runs[0]);
}
follow(location.hash);
