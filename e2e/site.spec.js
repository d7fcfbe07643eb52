import { cp, readFile, writeFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { DIST, host } from "./hosts.js";
import { EDITOR_SCRIPT, Playground, test } from "./playground.js";
import { share } from "./sharing.js";

const BUDGET = 1_650_000;
const HEADLINE = "restart runtime is notified but never runs";

function keptOffline(page) {
  return page.waitForFunction(() => navigator.serviceWorker.controller);
}

test("all that a first visit and a paste load, but the editor, is within the budget", async ({
  page,
}) => {
  const bodies = new Map();
  page.context().on("response", (it) => bodies.set(it.url(), it));
  await page.route(EDITOR_SCRIPT, (route) => route.abort());
  await page.goto(".");
  const app = new Playground(page);
  await expect(app.button("Apply and compare")).toBeVisible();
  await app.paste("- {command: x, notify: restart app}");
  await expect(app.headline).toHaveText(/restart app/);

  let total = 0;
  for (const url of bodies.keys())
    total += gzipSync(await (await page.request.get(url)).body()).length;
  console.log(`A first visit loads ${total} bytes gzipped, of ${BUDGET}.`);
  expect([...bodies.keys()].join()).toMatch(/app\.wasm/);
  expect([...bodies.keys()].join()).not.toMatch(/deferred\.wasm/);
  expect(total).toBeLessThanOrEqual(BUDGET);
});

test("a script that finds its way into the page is not run", async ({ page }) => {
  for (const path of [".", "embed.html", "rules/inherited-condition/"]) {
    await page.goto(path);
    await expect(page.addScriptTag({ content: "window.ran = true" })).rejects.toThrow(/Policy/);
  }
});

test("each rule has a page with its live examples", async ({ app, page }) => {
  await app.answer
    .getByRole("link", { name: "inherited-condition" })
    .evaluate((it) => (it.target = ""));
  await app.answer.getByRole("link", { name: "inherited-condition" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("inherited-condition");
  for (const [index, headline] of [/never runs/, /handler runs/].entries()) {
    const example = page.locator("flushline-trace").nth(index);
    await example.scrollIntoViewIfNeeded();
    await expect(example.getByRole("region", { name: "Answer" })).toContainText(headline);
  }
});

test.describe("with its service worker", () => {
  test.use({ serviceWorkers: "allow" });

  test("after one visit, all of the site works with its server gone", async ({ page }) => {
    const site = await host(DIST, { path: "/a/b/" });
    await page.goto(site.url);
    await keptOffline(page);
    await site.close();

    await page.goto(`${site.url}rules/unknown-handler/`);
    await expect(page.getByRole("heading", { level: 1 })).toContainText("unknown-handler");
    await page.goto(site.url);
    const app = new Playground(page);
    await expect(app.headline).toHaveText(HEADLINE);
    await expect(page.locator(".cm-editor")).toBeVisible();
    await share(app);
  });

  test("a first visit to a rule's page sets up offline use", async ({ page }) => {
    const site = await host(DIST);
    await page.goto(`${site.url}rules/unknown-handler/`);
    await keptOffline(page);
    await site.close();
    await page.goto(site.url);
    await expect(new Playground(page).headline).toHaveText(HEADLINE);
  });

  test("the very next visit gets a new release, which is then the one kept", async ({ page }, {
    outputDir,
  }) => {
    await cp(DIST, outputDir, { recursive: true });
    const site = await host(outputDir);
    await page.goto(site.url);
    await keptOffline(page);
    const kept = () => page.evaluate(() => caches.keys());
    const [old] = await kept();

    const rewrite = async (file, from, to) =>
      writeFile(
        `${outputDir}/${file}`,
        (await readFile(`${outputDir}/${file}`, "utf8")).replace(from, to),
      );
    await rewrite("index.html", "<title>", "<title>Newer ");
    await rewrite("service-worker.js", old.split(" ").at(-1), "newer");
    await page.reload();
    await expect(page).toHaveTitle(/^Newer /);
    // A tab that is still open may need the previous release, but no older one is kept.
    await expect.poll(kept).toEqual([old, expect.stringMatching(/newer$/)]);
    await rewrite("service-worker.js", "newer", "newest");
    await expect(async () => {
      await page.evaluate(async () => (await navigator.serviceWorker.ready).update());
      expect(await kept()).toEqual([/newer$/, /newest$/].map((it) => expect.stringMatching(it)));
    }).toPass();
    // The old cache is deleted while the new worker is still activating.
    const state = () => page.evaluate(() => navigator.serviceWorker.controller.state);
    await expect.poll(state).toBe("activated");

    await site.close();
    await page.reload();
    await expect(page).toHaveTitle(/^Newer /);
    await expect(new Playground(page).headline).toHaveText(HEADLINE);
  });
});
