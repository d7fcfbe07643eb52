import { expect } from "@playwright/test";
import { test } from "./playground.js";

/** Common screens, and both sides of each width at which the layout changes. */
const WIDTHS = [320, 360, 390, 459, 460, 559, 560, 759, 760, 768, 820, 959, 960, 1199, 1200, 1440];
const SIZES = [...WIDTHS.map((width) => ({ width, height: 800 })), { width: 844, height: 390 }];
const PROJECT = `-- playbooks/deploy-the-web-tier.yml --
- hosts: all
  tasks: [{name: Write the configuration of the web server, command: x, notify: restart}]
  handlers: [{name: restart, command: x}]
-- site.yml --
- import_playbook: playbooks/deploy-the-web-tier.yml
`;

/** Runs in the page. Names each control that is off the screen, covered, or too small to use. */
function faultsOfControls(selector) {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page is too wide"] : [];
  for (const control of document.querySelectorAll(`:is(${selector}) :is(button, select, input)`)) {
    if (!control.checkVisibility()) continue;
    control.scrollIntoView({ block: "center" });
    const { left, right, top, height, width } = control.getBoundingClientRect();
    const isOnTop = (x) => control.contains(document.elementFromPoint(x, top + height / 2));
    const name = control.ariaLabel ?? control.textContent;
    if (left < 0 || right > innerWidth) faults.push(`${name} is off the screen`);
    else if (![left + 3, left + width / 2, right - 3].every(isOnTop))
      faults.push(`${name} is covered`);
    else if (width < (control.matches("select") ? 60 : 24)) faults.push(`${name} is too narrow`);
  }
  return faults;
}

test("at every width, no control is covered or off the screen", async ({ app, page }) => {
  const faults = [];
  const sweep = async (state, selector = ".masthead, .run-bar, .timeline-tools, .step-bar") => {
    for (const size of SIZES) {
      await page.setViewportSize(size);
      await page.evaluate(() => new Promise(requestAnimationFrame));
      const found = await page.evaluate(faultsOfControls, selector);
      faults.push(...found.map((fault) => `${state}, ${size.width} px: ${fault}`));
    }
  };
  await sweep("first visit");
  await app.button("Paste…").click();
  await sweep("Paste", "dialog");
  await page.keyboard.press("Escape");

  await app.paste(PROJECT);
  await app.saved();
  await app.step.getByRole("button", { name: "fails" }).click();
  await app.flip("--force-handlers");
  await sweep("a draft with its scenario open");
  await app.openTools();
  await sweep("Tools", "[popover]");
  expect(faults).toEqual([]);
});

test("a first visit has one bar of few controls, and the scenario in one line", async ({
  app,
  page,
}) => {
  await expect(page.locator(".masthead").getByRole("button")).toHaveText([
    "Examples",
    "Paste…",
    "Share",
    "Tools",
  ]);
  await expect(app.button(/^Scenario/)).toHaveText(/site\.yml · core [\d.]+ · 3 hosts$/);
  expect((await app.answer.boundingBox()).y).toBeLessThan(100);
});

test("a phone on its side leaves room for the editor", async ({ app, page }) => {
  await page.setViewportSize({ width: 844, height: 390 });
  await app.button("Files").click();
  const editor = await app.editor("roles/validate/tasks/main.yml").boundingBox();
  expect(editor.height).toBeGreaterThan(180);
});
