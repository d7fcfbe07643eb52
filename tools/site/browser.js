// Opens the built site in Chromium, for the chores that need a browser.

import { once } from "node:events";
import { createServer } from "node:http";
import { chromium } from "@playwright/test";
import sirv from "sirv";

/** @import { BrowserContextOptions, Page } from "@playwright/test" */
/** @import { AddressInfo } from "node:net" */

/**
 * Each call of `open` gives a page in a fresh profile, which shows the opening example. `prepare`
 * runs in it before its own scripts.
 * @param {(open: (options: BrowserContextOptions, prepare?: () => void) => Promise<Page>) => Promise<void>} work
 */
export async function withSite(work) {
  const server = createServer(sirv("dist")).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {AddressInfo} */ (server.address());
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  try {
    await work(async (options, prepare) => {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
      if (prepare) await page.addInitScript(prepare);
      await page.goto(`http://127.0.0.1:${port}/`);
      await page.getByRole("button", { name: "Apply and compare" }).waitFor();
      return page;
    });
  } finally {
    await browser.close();
    server.close();
  }
}
