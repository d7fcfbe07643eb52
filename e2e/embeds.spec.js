import { execFileSync } from "node:child_process";
import { cp, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "@playwright/test";
import { expectAccessible } from "./axe.js";
import { DIST, host } from "./hosts.js";
import { test as base, Playground } from "./playground.js";
import { copy, share } from "./sharing.js";

/** Where the examples expect `./x serve`. */
const SERVED = "http://127.0.0.1:8080/";
const MISSPELT = "- {name: Deploy, command: x, notify: restart bd}";
const HOSTILE = [
  "<script>window.ran=1</script>",
  '"><img src=x onerror=window.ran=1>',
  "]]>",
  "`a`",
];

const test = base.extend({
  /** Serves a folder of docs from an origin of its own. */
  publish: async ({ page }, use) => {
    const [hosts, errors] = [[], []];
    page.on("pageerror", (error) => errors.push(error.message));
    await use(async (folder, options) => {
      hosts.push(await host(folder, { cors: false, ...options }));
      return hosts.at(-1).url;
    });
    await Promise.all(hosts.map((it) => it.close()));
    expect(errors).toEqual([]);
  },
  /** Opens a page of docs with this body. */
  visit: async ({ page, publish }, use, { outputDir }) => {
    await use(async (body) => {
      await mkdir(outputDir, { recursive: true });
      const head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Docs</title>';
      await writeFile(
        join(outputDir, "index.html"),
        `${head}<link rel="icon" href="data:,"><main>${body}</main>`,
      );
      await page.goto(await publish(outputDir));
    });
  },
  /** Builds an example with its own tool, and opens it. */
  build: async ({ page, baseURL, publish }, use, { outputDir }) => {
    await use(async (tool, output) => {
      await cp(fileURLToPath(new URL(`../examples/${tool}`, import.meta.url)), outputDir, {
        recursive: true,
      });
      const files = await readdir(outputDir, { recursive: true });
      for (const file of files
        .filter((it) => /\.(md|yml)$/.test(it))
        .map((it) => join(outputDir, it))) {
        await writeFile(file, (await readFile(file, "utf8")).replaceAll(SERVED, baseURL));
      }
      execFileSync(tool, ["build"], { cwd: outputDir, stdio: "pipe" });
      await page.goto(await publish(join(outputDir, output)));
    });
  },
});

const element = (page, index = 0) => new Playground(page.locator("flushline-trace").nth(index));

/** By key and by button. The docs round it must not take the keys for theirs. */
async function stepThrough(embed, page) {
  const address = page.url();
  await embed.timeline.press("Home");
  const first = await embed.selected.getAttribute("aria-label");
  await embed.button("Next step").click();
  await expect(embed.selected).not.toHaveAttribute("aria-label", first);
  await embed.timeline.press("ArrowUp");
  await expect(embed.selected).toHaveAttribute("aria-label", first);
  for (const key of ["ArrowRight", "n", "End"]) await embed.timeline.press(key);
  await expect(embed.timeline).toBeFocused();
  expect(page.url()).toBe(address);
}

async function openInPlayground(embed, page) {
  const opened = page.context().waitForEvent("page");
  await embed.page.getByRole("link", { name: "Open in playground" }).click();
  return new Playground(await opened);
}

test("mdBook embeds the text inside the tag", async ({ page, build }) => {
  await build("mdbook", "book");
  const embed = element(page);
  await expect(embed.headline).toHaveText(/^restart app is .*lost/);
  await stepThrough(embed, page);
  await embed.button("Why").click();
  await expect(embed.why).toContainText("Migrate");

  await page
    .getByRole("link", { name: /Renewing certificates/ })
    .first()
    .click();
  await expect(embed.headline).toHaveText(/reload ngnix/);
  await embed.button("Edit").click();
  const editor = embed.editor("tasks/main.yml");
  await editor.fill((await embed.text("tasks/main.yml")).replace("ngnix", "nginx"));
  await expect(embed.headline).toHaveText("The one notified handler runs");
  await expect((await openInPlayground(embed, page)).headline).toHaveText(
    "The one notified handler runs",
  );
});

test("MkDocs embeds a file, and a link in a frame", async ({ page, build }) => {
  await build("mkdocs", "site");
  await expect(element(page).headline).toHaveText(/Wait for the new port|notified handler/);
  await stepThrough(element(page), page);

  await page.locator("iframe").scrollIntoViewIfNeeded();
  const framed = new Playground(page.frameLocator("iframe"));
  await expect(framed.headline).toHaveText(/never runs/);
  await stepThrough(framed, page);
  const step = await framed.selected.getAttribute("aria-label");
  await expect((await openInPlayground(framed, page)).selected).toHaveAttribute("aria-label", step);
});

test("embeds share one module, start when scrolled near, and move nothing", async ({
  page,
  visit,
  baseURL,
}) => {
  const modules = [];
  page.on("request", (request) => request.url().includes(".wasm") && modules.push(request.url()));
  const embed = `<flushline-trace>${MISSPELT}</flushline-trace>`;
  const gap = '<p style="height: 3000px">Text</p>';
  await visit(
    `<script type="module" src="${baseURL}embed.js"></script>${gap}${embed}${embed}${gap}${embed}`,
  );
  const height = () => page.evaluate(() => document.documentElement.scrollHeight);
  const before = await height();
  await page.waitForLoadState("networkidle");
  expect(modules).toEqual([]);

  await page.locator("flushline-trace").nth(1).scrollIntoViewIfNeeded();
  for (const index of [0, 1]) await expect(element(page, index).headline).toHaveText(/restart bd/);
  await expect(element(page, 2).headline).toHaveCount(0);
  expect(modules).toHaveLength(1);
  expect(await height()).toBe(before);
  expect(await page.evaluate(() => document.activeElement.tagName)).toBe("BODY");
  await expectAccessible(page);
});

test("the docs' styles do not leak in", async ({ page, visit, baseURL }) => {
  await visit(
    `<script src="${baseURL}embed.js"></script><flushline-trace>${MISSPELT}</flushline-trace>`,
  );
  const embed = page.locator("flushline-trace");
  await expect(embed.getByRole("link", { name: "Open in playground" })).toBeVisible();
  const content = `* { color: red; font: italic 30px/3 serif; letter-spacing: 4px; text-align: right;
    text-transform: uppercase; --ink: red; --tone: red; --size: 50px } h2, button { display: none }`;
  // The findings may arrive between the two pictures, so this tries again until both have them.
  await expect(async () => {
    const plain = await embed.screenshot();
    const style = await page.addStyleTag({ content });
    const styled = await embed.screenshot();
    await style.evaluate((it) => it.remove());
    expect(styled.equals(plain)).toBe(true);
  }).toPass({ timeout: 20_000 });
});

test("text with a YAML error goes to the playground as it is", async ({ page, visit, baseURL }) => {
  await visit(`<script src="${baseURL}embed.js"></script>
    <flushline-trace editable>-- site.yml --\n- hosts: all\n  tasks: [ping:]</flushline-trace>`);
  const embed = element(page);
  await embed.button("Edit").click();
  const broken = "- hosts: all\n  tasks: a: b\n";
  await embed.editor("site.yml").fill(broken);
  await expect(embed.page.getByRole("alert")).toContainText("last good run");
  const playground = await openInPlayground(embed, page);
  await expect.poll(() => playground.text("site.yml")).toBe(broken);
  await expect(playground.page.getByText("The answer has changed")).toHaveCount(0);
});

test("a site that sends no CORS header is shown in a frame", async ({ page, visit, publish }) => {
  const site = await publish(DIST);
  await visit(
    `<style>:root { color-scheme: dark }</style><script defer src="${site}embed.js"></script>
    <flushline-trace>${MISSPELT}</flushline-trace>`,
  );
  const frame = page.frameLocator("iframe");
  await expect(new Playground(frame).headline).toHaveText(/restart bd/);
  await expect(frame.locator(".embed")).toHaveCSS("color-scheme", "dark");
});

test("what cannot be shown says why", async ({ page, visit, baseURL }) => {
  await visit(`<script src="${baseURL}embed.js"></script>
    <flushline-trace height="150" src="gone.txt"></flushline-trace>
    <flushline-trace height="150" link="#v1.AAAA"></flushline-trace>
    <flushline-trace height="150" args="--limt a">${MISSPELT}</flushline-trace>`);
  await expect(page.getByRole("alert")).toContainText("gone.txt could not be loaded (404)");
  await expect(element(page, 1).answer).toContainText("the link is");
  await expect(element(page, 2).answer).toContainText("there is no flag --limt");
});

test("the snippets work, and names stay text in the page and in both embeds", async ({
  app,
  context,
  publish,
}, { outputDir }) => {
  const tasks = HOSTILE.map((name) => ({ name, command: "x", notify: HOSTILE[1] }));
  await app.paste(JSON.stringify(tasks, null, 1));
  await expect(app.headline).toContainText(HOSTILE[1]);
  const dialog = await share(app);
  const snippets = [await copy(dialog, "Copy the element"), await copy(dialog, "Copy the iframe")];
  await mkdir(outputDir, { recursive: true });
  const listener = "<script>onmessage = ({ data }) => { window.wanted = data.height; };</script>";
  await writeFile(
    join(outputDir, "index.html"),
    `<!doctype html>${listener}${snippets.join("\n")}`,
  );

  const docs = await context.newPage();
  await docs.goto(await publish(outputDir));
  for (const embed of [element(docs), new Playground(docs.frameLocator("iframe"))]) {
    await expect(embed.headline).toContainText(HOSTILE[1]);
    await expect(embed.timeline).toContainText(HOSTILE[0]);
  }
  await expect.poll(() => docs.evaluate(() => window.wanted)).toBeGreaterThan(200);
  for (const frame of [app.page, ...docs.frames()]) {
    expect(await frame.evaluate(() => window.ran)).toBeUndefined();
    await expect(frame.locator('img[src="x"]')).toHaveCount(0);
  }
});
