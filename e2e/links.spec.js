import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { test as base, Playground } from "./playground.js";
import { address, copy, share } from "./sharing.js";

const HEADLINE = "restart runtime is notified but never runs";
const PRIVATE = `-- site.yml --
# Ask Ops before touching this: COMMENT-SECRET
- hosts: db
  vars:
    db_password: VALUE-SECRET
  tasks:
    - {name: Write the settings, copy: {content: "{{ db_password }}", dest: /etc/db.conf}, notify: restart bd}
  handlers:
    - {name: restart db, service: {name: db, state: restarted}}
-- hosts --
[db]
vault7.corp.example ansible_password=INVENTORY-SECRET
`;
const SECRETS = /COMMENT-SECRET|VALUE-SECRET|INVENTORY-SECRET|vault7/;

const test = base.extend({
  /** Opens an address in a profile that has never seen the site. */
  asStranger: async ({ browser }, use) => {
    const page = await browser.newPage();
    await use((link) => page.goto(link).then(() => new Playground(page)));
    await page.close();
  },
});

async function download(dialog, button) {
  const started = dialog.page().waitForEvent("download");
  await dialog.getByRole("button", { name: button }).click();
  return readFile(await (await started).path(), "utf8");
}

test("a link shows the same finding to a stranger, in fewer files", async ({ app, asStranger }) => {
  const link = await address(await share(app));
  expect(link.length).toBeLessThan(2000);
  const stranger = await asStranger(link);
  await expect(stranger.headline).toHaveText(HEADLINE);
  await expect(stranger.files).not.toContainText("metrics");
  await expect(stranger.page.getByRole("alert")).toHaveCount(0);
  await expect(stranger.page.getByText("cut down to one finding")).toBeVisible();
});

test("a report has the real run, though the link is cut down", async ({ app }) => {
  const [report] = (await copy(await share(app), "Copy as Markdown")).split("<details>");
  expect(report).toContain("main.yml:14");
  expect(report).toContain("on all 3 hosts");
});

test("a second run keeps its verdict in a link and in a report", async ({ app, asStranger }) => {
  await app.setUp("Run it again");
  await expect(app.headline).toHaveText(/stale/);
  const verdict = await app.headline.innerText();
  const dialog = await share(app);
  expect(await copy(dialog, "Copy as Markdown")).toContain(`### ${verdict}`);
  await expect((await asStranger(await address(dialog))).headline).toHaveText(verdict);
});

test("a link that has lost its last characters says so", async ({ app, asStranger }) => {
  const link = await address(await share(app));
  const stranger = await asStranger(link.slice(0, -2));
  await expect(stranger.page.getByText("The end of this link is cut off")).toBeVisible();
  await expect(stranger.headline).toHaveText(HEADLINE);
  await stranger.page.goto(link.slice(0, link.indexOf("#v1") + 3));
  await expect(stranger.page.getByRole("alert")).toContainText("the link is cut short");
});

test("a link restores the scenario and the step", async ({ app, asStranger }) => {
  await app.menu("Project").selectOption({ label: "A rolling update that works" });
  await app.choose("Release", "2.14");
  await app.flip("--force-handlers");
  await expect(app.page.getByRole("region", { name: "Run" })).toHaveAttribute("aria-busy", "false");
  await app.button("Every step").click();
  await app.timeline.press("End");
  await app.timeline.press("ArrowUp");
  const step = await app.selected.locator(".name").innerText();

  const stranger = await asStranger(await address(await share(app)));
  await expect(stranger.selected).toContainText(step);
  await expect(stranger.menu("Release")).toHaveValue("2.14");
  await expect(stranger.button(/^Scenario.*--force-handlers/)).toBeVisible();
});

test("secrets stay behind in every form, unless the sender says otherwise", async ({
  app,
  asStranger,
}) => {
  await app.paste(PRIVATE);
  await expect(app.headline).toHaveText(/restart bd/);
  const dialog = await share(app);
  await dialog.getByRole("button", { name: "The whole run" }).click();
  const preview = dialog.getByRole("group", { name: "The shared text" });
  await expect(preview).toContainText("restart bd");
  await expect(preview).not.toContainText(SECRETS);
  const forms = [
    await copy(dialog, "Copy as Markdown"),
    await download(dialog, "Download HTML"),
    await download(dialog, "Download SVG"),
  ];
  for (const form of forms) {
    expect(form).toContain("restart bd");
    expect(form).not.toMatch(SECRETS);
  }
  const stranger = await asStranger(await copy(dialog, "Copy the link"));
  await expect(stranger.headline).toHaveText(/restart bd/);
  await stranger.files.getByRole("button", { name: "site.yml", exact: true }).click();
  const shown = await preview
    .locator("details", { hasText: "site.yml" })
    .locator("pre")
    .textContent();
  await expect.poll(() => stranger.text("site.yml")).toBe(shown);

  await expect(dialog).toContainText("The names of tasks, handlers");
  await dialog.getByRole("switch", { name: "Replace names too" }).click();
  await expect(preview).toContainText(/restart word\d/);

  await dialog.getByRole("switch", { name: "Redact" }).click();
  await expect(preview).toContainText("COMMENT-SECRET");
});

test("a cut link says so, and offers what can be saved", async ({ app, page }) => {
  const dialog = await share(app);
  await dialog.getByRole("button", { name: "The whole run" }).click();
  const [link] = (await address(dialog)).split("&");
  await dialog.getByRole("button", { name: "Close" }).click();

  await page.goto(link.slice(0, -60));
  await expect(page.getByRole("alert")).toContainText("the link is cut short");
  await page.getByRole("button", { name: /^Open the \d+ files that can be saved/ }).click();
  await expect(app.menu("Project").locator(":checked")).toHaveText("Saved from a link");

  const swapped = link.at(-30) === "A" ? "B" : "A";
  await page.goto(link.slice(0, -30) + swapped + link.slice(-29));
  await expect(page.getByRole("alert")).toContainText("the link is damaged");
  await page.goto(link.replace("#v1.", "#v9."));
  await expect(page.getByRole("alert")).toContainText("a newer flushline");
});

test("a link leaves drafts alone, and typing leaves the address alone", async ({ app, page }) => {
  const link = await address(await share(app));
  await page.keyboard.press("Escape");
  await app.paste("- {name: Mine, command: x, notify: my handler}");
  await app.saved();

  await page.goto(link);
  await expect(app.headline).toHaveText(HEADLINE);
  await page.reload();
  await expect(app.headline).toHaveText(HEADLINE);
  const editor = app.editor("roles/validate/tasks/main.yml");
  await editor.fill((await editor.inputValue()).replace("import_role", "include_role"));
  await app.saved();
  expect(page.url()).toBe(link);
  expect(await app.stored()).toHaveLength(2);

  await page.reload();
  await expect(app.menu("Project").locator(":checked")).toHaveText("Link: site.yml (edited)");
  await app.menu("Project").selectOption({ label: "Paste" });
  await expect(app.headline).toHaveText(/my handler/);
  expect(page.url()).not.toContain("#");

  await app.paste(link);
  await expect(app.headline).toHaveText(HEADLINE);
});

test("every link that was ever released opens", async ({ app, page }) => {
  const released = new URL("../crates/view/tests/link/released.txt", import.meta.url);
  for (const line of (await readFile(released, "utf8")).trim().split("\n")) {
    await page.goto(`#${line.split(" ")[1]}`);
    await expect(app.menu("Project").locator(":checked")).toHaveText(/^Link: /);
    await app.menu("Project").selectOption({ label: "A rolling update that works" });
    await expect(page).not.toHaveURL(/#/);
  }
});

test("a link inside a pasted sentence is opened", async ({ app, page }) => {
  const link = await address(await share(app));
  await page.keyboard.press("Escape");
  await app.paste(`Can you look at [this](${link}), please? It fails since Monday.`);
  await expect(app.menu("Project").locator(":checked")).toHaveText(/^Link: /);
  await expect(app.headline).toHaveText(HEADLINE);
  await expect(page.getByRole("main")).not.toContainText("damaged");
});

test("on a phone, the notice of a cut link has the whole width", async ({ app, page }) => {
  const link = await address(await share(app));
  await page.setViewportSize({ width: 360, height: 700 });
  await page.goto(link.split("&")[0].slice(0, -40));
  expect((await page.getByRole("alert").boundingBox()).width).toBeGreaterThan(300);
});
