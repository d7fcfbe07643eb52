// The main flow in a stock Firefox, which Playwright drives over WebDriver BiDi.

import { expect, firefox, test } from "@playwright/test";
import { Playground } from "./playground.js";
import { address, share } from "./sharing.js";

const HEADLINE = "restart app is notified, then skipped";
const PLAYBOOK = `- hosts: all
  tasks: [{name: Deploy, command: x, notify: restart app}]
  handlers: [{name: restart app, command: x, when: false}]
`;

async function stepBackToTheFlush(app) {
  await expect(app.headline).toHaveText(HEADLINE);
  await expect(app.selected).toHaveAttribute("aria-label", /handler restart app/);
  await app.button("Previous step").click();
  await expect(app.selected).toHaveAttribute("aria-label", /flush/);
}

test("in Firefox, a paste is stepped through, shared and embedded", async ({ baseURL }) => {
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath: process.env.FIREFOX,
  });
  try {
    const page = await browser.newPage();
    const app = new Playground(page);
    await page.goto(baseURL);
    await app.paste(PLAYBOOK);
    await stepBackToTheFlush(app);
    await app.saved();
    await app.button("Next step").click();
    const link = await address(await share(app));

    await page.goto(`${baseURL}rules/`);
    await page.addScriptTag({ url: `${baseURL}embed.js` });
    await page.evaluate((link) => {
      const embed = document.createElement("flushline-trace");
      embed.setAttribute("link", link);
      document.body.prepend(embed);
    }, link);
    await stepBackToTheFlush(new Playground(page.locator("flushline-trace")));

    await page.goto(link);
    await stepBackToTheFlush(app);
  } finally {
    await browser.close();
  }
});
