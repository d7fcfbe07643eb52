// Times the built site in Chromium: a large project as a folder and as an archive, an edit, a plan
// and a step. Without arguments, it times only the edit and the plan, which use the examples.
//
//     node tools/bench/page.js [FOLDER ARCHIVE PLAYBOOK]
//
// Each time is taken inside the page, from the event to the frame that shows its result.

import { withSite } from "../site/browser.js";

/** @import { Locator, Page } from "@playwright/test" */

const ROUNDS = 3;
const EDITS = 21;
const STEPS = 201;
const HEADLINE = '[aria-label="Run"][aria-busy="false"] h2';
const FINDING = '[aria-label="Run"][aria-busy="false"] .headline .rule';
const PROGRESS = "p.progress";

const [folder, archive, playbook] = process.argv.slice(2);
if (folder && !playbook)
  throw new Error("usage: node tools/bench/page.js [FOLDER ARCHIVE PLAYBOOK]");

/** @type {Map<string, number[]>} */
const times = new Map();
/** @type {(what: string, ...ms: number[]) => void} */
const record = (what, ...ms) => void times.set(what, [...(times.get(what) ?? []), ...ms]);

await withSite(async (open) => {
  await edit(await open({}));
  await plan(await open({}));
  for (const [way, path] of folder ? Object.entries({ folder, archive }) : []) {
    for (let round = 0; round < ROUNDS; round++) {
      const page = await open({});
      await openProject(page, way, path);
      if (round === 0) await describe(page);
      if (round === 0 && way === "folder") await step(page);
      await page.context().close();
    }
  }
});
for (const [what, all] of times) {
  const sorted = all.toSorted((one, other) => one - other);
  const [median, worst] = [sorted[sorted.length >> 1], Math.max(...all)];
  console.log(`${what}: median ${median.toFixed(1)} ms, worst ${worst.toFixed(1)} ms`);
}

/**
 * Choosing a playbook starts from the files alone, in a fresh worker, as opening them does.
 * @param {Page} page
 * @param {string} way
 * @param {string} path
 */
async function openProject(page, way, path) {
  await page.getByRole("button", { name: "Paste…" }).click();
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: `Open ${way}…` }).click();
  await (await chooser).setFiles(path);
  const menu = page.getByRole("combobox", { name: "Playbook", exact: true });
  await menu.locator(`option[value="${playbook}"]`).waitFor({ state: "attached" });
  const [headline, finding, warnings, hints] = await timeChoice(menu, playbook, [
    [HEADLINE, ""],
    [FINDING, ""],
    [PROGRESS, "^(?!Checking…)"],
    [PROGRESS, "^(?!Checking)"],
  ]);
  record(`${way}, files read to headline`, headline);
  record(`${way}, files read to the proven finding`, finding);
  record(`${way}, files read to all errors and warnings`, warnings);
  record(`${way}, files read to all hints`, hints);
}

/** @param {Page} page */
async function describe(page) {
  const rows = await page.getByRole("treegrid").locator('.rows [role="row"]').count();
  console.log(`${await page.locator(HEADLINE).first().innerText()} (${rows} rows)`);
}

/** @param {Page} page */
async function edit(page) {
  await page.getByRole("button", { name: "roles/runtime/tasks/main.yml", exact: true }).click();
  const taken = await timeKeys(page, "Install binary", '[role="treegrid"]', "Install binary");
  record("a key in a small project to the new timeline", ...taken);
}

/** @param {Page} page */
async function plan(page) {
  const label = "A version bump whose restart is lost";
  await page.getByRole("combobox", { name: "Project" }).selectOption({ label });
  await page.getByRole("region", { name: "Plan" }).waitFor();
  const taken = await timeKeys(page, "containerd_version: 1.6.4", '[aria-label="Plan"]', "→ 1.6.4");
  record("a key in a small project to its plan", ...taken);
}

/**
 * Types zeros at the end of a line, each as soon as the one before it has shown.
 * @param {Page} page
 * @param {string} line
 * @param {string} selector The element that shows the result.
 * @param {string} lead The text in it that the zeros follow.
 */
async function timeKeys(page, line, selector, lead) {
  await page.locator(".cm-line", { hasText: line }).click();
  await page.getByRole("textbox", { name: /^Text of / }).press("End");
  const taken = [];
  for (let count = 1; count <= EDITS; count++) {
    const shown = page.evaluate(
      async ([selector, wanted]) => {
        /** @type {Event} */
        const key = await new Promise((then) =>
          addEventListener("keydown", then, { capture: true }),
        );
        do await new Promise(requestAnimationFrame);
        while (!document.querySelector(selector)?.textContent?.includes(wanted));
        return performance.now() - key.timeStamp;
      },
      [selector, lead + "0".repeat(count)],
    );
    // The listener is in place once a later call has come back.
    await page.evaluate(() => 0);
    await page.keyboard.press("0");
    taken.push(await shown);
  }
  return taken;
}

/**
 * With every step unfolded, and layout included.
 * @param {Page} page
 */
async function step(page) {
  await page.getByRole("button", { name: "Every step" }).click();
  await page.getByRole("button", { name: "Every step", pressed: true }).waitFor();
  const taken = await page.getByRole("treegrid").evaluate(async (grid, steps) => {
    const taken = [];
    for (let count = 0; count < steps; count++) {
      await new Promise(requestAnimationFrame);
      const moved = new Promise((then) => {
        new MutationObserver((_, watcher) => then(watcher.disconnect())).observe(grid, {
          attributeFilter: ["aria-activedescendant"],
        });
      });
      const start = performance.now();
      grid.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowUp", bubbles: true }));
      await moved;
      grid.getBoundingClientRect();
      taken.push(performance.now() - start);
    }
    return taken;
  }, STEPS);
  record("a step in the large project", ...taken);
}

/**
 * Chooses an option, and gives the time until each selector has matched its pattern in turn.
 * @param {Locator} field
 * @param {string} value
 * @param {[string, string][]} selectors
 */
function timeChoice(field, value, selectors) {
  return field.evaluate(
    async (/** @type {HTMLSelectElement} */ field, { value, selectors }) => {
      const [start, taken] = [performance.now(), /** @type {number[]} */ ([])];
      field.value = value;
      field.dispatchEvent(new Event("change", { bubbles: true }));
      for (const [selector, pattern] of selectors) {
        do await new Promise(requestAnimationFrame);
        while (!document.querySelector(selector)?.textContent?.match(pattern));
        taken.push(performance.now() - start);
      }
      return taken;
    },
    { value, selectors },
  );
}
