// The main flow in a stock Firefox. Playwright needs a patched one, so Puppeteer drives it.

import { expect, test } from "@playwright/test";
import puppeteer from "puppeteer-core";

const HEADLINE = "restart app is notified, then skipped";
const PLAYBOOK = `- hosts: all
  tasks: [{name: Deploy, command: x, notify: restart app}]
  handlers: [{name: restart app, command: x, when: false}]
`;
const SELECTED = '[role="row"][aria-selected="true"]';

/** Polls a property of an element, which may not be there yet. */
function poll(page, selector, property) {
  return expect.poll(() => page.$eval(selector, (it, name) => it[name], property).catch(() => ""));
}

async function stepBackToTheFlush(page, within = "") {
  await poll(page, `${within}.headline h2`, "textContent").toBe(HEADLINE);
  await poll(page, within + SELECTED, "ariaLabel").toMatch(/handler restart app/);
  await page.click(`${within}[aria-label="Previous step"]`);
  await poll(page, within + SELECTED, "ariaLabel").toMatch(/flush/);
}

test("in Firefox, a paste is stepped through, shared and embedded", async ({
  baseURL,
  viewport,
}) => {
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX,
    defaultViewport: viewport,
  });
  try {
    const page = await browser.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    const press = (label) => page.locator(`button::-p-text(${label})`).click();
    await page.goto(baseURL);
    await page.waitForSelector(SELECTED);
    await press("Paste…");
    await page.locator("dialog[open] textarea").fill(PLAYBOOK);
    await press("Analyse");
    await stepBackToTheFlush(page);
    await page.keyboard.press("ArrowDown");
    await poll(page, SELECTED, "ariaLabel").toMatch(/handler restart app/);
    await poll(page, ".keeping", "textContent").toBe("Saved in this browser");

    await press("Share");
    const address = await page.waitForSelector('[aria-label="Address"]');
    const link = await address.evaluate((it) => it.value);

    await page.goto(`${baseURL}rules/`);
    await page.addScriptTag({ url: `${baseURL}embed.js` });
    await page.evaluate((link) => {
      const embed = document.createElement("flushline-trace");
      embed.setAttribute("link", link);
      document.body.prepend(embed);
    }, link);
    await stepBackToTheFlush(page, "flushline-trace >>> ");

    await page.goto(link);
    await stepBackToTheFlush(page);
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
