import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { expectAccessible } from "./axe.js";
import { writeFolder } from "./disk.js";
import { Playground, test } from "./playground.js";
import { address, copy, share } from "./sharing.js";

const DEFAULTS = "roles/app/defaults/main.yml";
const TEMPLATE = "roles/app/templates/app.conf.j2";
const FILES = {
  "site.yml": "- {name: Deploy, hosts: web, serial: 1, roles: [app]}\n",
  hosts: "[web]\nweb1\nweb2\n",
  [DEFAULTS]: "app_client: Contoso\napp_workers: 4\n",
  [TEMPLATE]: "client = {{ app_client }}\nworkers = {{ app_workers }}\n",
  "roles/app/tasks/main.yml": `- {name: Install, package: {name: app}}
- {name: Configure, template: {src: app.conf.j2, dest: /etc/app/app.conf}, notify: restart app}
- {name: Announce, command: announce}
`,
  "roles/app/handlers/main.yml": "- {name: restart app, service: {name: app, state: restarted}}\n",
};
const EDITED = "app_client: Contoso\napp_workers: 8\n";
const RESTARTS = /^app restarts on .* one at a time/;
const NO_CHANGE = /^The edit changes nothing/;

const bundle = (files) =>
  Object.entries(files)
    .map(([path, text]) => `-- ${path} --\n${text}`)
    .join("");

async function edit(app, path, text) {
  await app.files.getByRole("button", { name: path, exact: true }).click();
  await app.editor(path).fill(text);
}

async function marked(app) {
  await app.paste(bundle(FILES));
  await expect(app.headline).toHaveText(/notified handler runs/);
  await app.button("Mark as deployed").click();
  await expect(app.headline).toHaveText(NO_CHANGE);
}

async function planned(app) {
  await marked(app);
  await edit(app, DEFAULTS, EDITED);
  await expect(app.headline).toHaveText(RESTARTS);
}

test("mark, edit, and the page shows what that changes and why", async ({ app }) => {
  await planned(app);
  await expect(app.answer).toContainText("assumes that the old revision was deployed to the end");
  await expect(app.plan.locator("del")).toHaveText("- workers = 4");
  await expect(app.plan.locator("ins")).toHaveText("+ workers = 8");
  await expect(app.row(/task Configure/)).toBeVisible();
  await expect(app.row(/task (Install|Announce)/)).toHaveCount(0);
  await expect(app.row(/1 changed in every run/).first()).toBeVisible();
  await expect(app.plan.getByText("Announce")).toBeHidden();
  await expect(app.deployed).toHaveText("Deployed 1 file edited");
  await expect(app.files.getByRole("button", { name: DEFAULTS, exact: true })).toHaveAttribute(
    "aria-description",
    "edited",
  );

  await edit(app, TEMPLATE, FILES[TEMPLATE]);
  const why = app.plan.getByRole("group", { name: "Why" });
  await expect(why).toContainText("app_workers: 4 → 8");
  await why.getByRole("button", { name: `${DEFAULTS}:2` }).click();
  await expect(app.editor(DEFAULTS)).toBeVisible();

  await app.button("Every step").click();
  await expect(app.row(/task Announce.*in every run/).first()).toBeVisible();
});

test("by keyboard, the deployed revision is set, updated, dropped and restored", async ({
  app,
  page,
}) => {
  await app.paste(bundle(FILES));
  await expect(app.headline).toHaveText(/notified handler runs/);
  await app.button("Mark as deployed").press("Enter");
  await expect(app.deployed).toBeFocused();
  await expect(app.deployed).toHaveText("Deployed no edits");
  const panel = page.getByRole("dialog", { name: "Deployed revision" });
  await expect(panel).toBeHidden();

  await edit(app, DEFAULTS, EDITED);
  await app.plan.getByRole("button", { name: /^\/etc\/app\/app.conf/ }).press("Enter");
  await expect(app.selected).toHaveAccessibleName(/task Configure/);
  await app.deployed.press("Enter");
  await expect(panel.getByRole("list")).toContainText(DEFAULTS);
  await app.button("Mark these edits as deployed").press("Enter");
  await expect(app.headline).toHaveText(NO_CHANGE);
  await expect(app.deployed).toBeFocused();

  await app.deployed.press("Enter");
  await app.button("Stop planning").press("Enter");
  await expect(app.headline).toHaveText(/notified handler runs/);
  await expect(app.button("Mark as deployed")).toBeFocused();
  await app.button("Undo: Dropped the deployed revision").press("Enter");
  await app.button("Undo: Marked as deployed").press("Enter");
  await expect(app.headline).toHaveText(RESTARTS);
});

test("the plan outlives a reload, and reaches another tab", async ({ app, page, context }) => {
  await planned(app);
  await app.saved();
  await page.reload();
  await expect(app.headline).toHaveText(RESTARTS);

  const other = new Playground(await context.newPage());
  await other.page.goto(".");
  await expect(other.headline).toHaveText(RESTARTS);
  await other.deployed.click();
  await other.button("Mark these edits as deployed").click();
  await expect(app.headline).toHaveText(NO_CHANGE);
});

test("an error never reads as no change", async ({ app, page }) => {
  await marked(app);
  await edit(app, TEMPLATE, "workers = {{ app_wrokers }}\n");
  await expect(app.headline).toHaveText(/Configure.* fails/);
  await expect(app.plan).toContainText("app_wrokers");

  await edit(app, TEMPLATE, FILES[TEMPLATE]);
  await expect(app.headline).toHaveText(NO_CHANGE);
  await edit(app, "site.yml", "- hosts: [");
  await expect(app.headline).toHaveText("There is no plan for these files");
  await expect(app.plan).toHaveCount(0);

  await app.deployed.click();
  await app.button("Mark these edits as deployed").click();
  await edit(app, "site.yml", FILES["site.yml"]);
  await expect(page.getByRole("alert")).toContainText("old revision");
  await app.saved();
  await page.reload();
  await expect(app.headline).toHaveText("This cannot be planned");
});

test("two folders are compared, and the scenario applies", async ({ app, page }, { outputDir }) => {
  await app.openFolder(await writeFolder(join(outputDir, "v2"), { ...FILES, [DEFAULTS]: EDITED }));
  await expect(app.headline).toHaveText(/notified handler runs/);
  const old = await writeFolder(join(outputDir, "v1"), FILES);
  const chooser = page.waitForEvent("filechooser");
  await app.useTool("Open the deployed folder…");
  await (await chooser).setFiles(old);
  await expect(app.headline).toHaveText(RESTARTS);
  await expect(app.editor(DEFAULTS)).toBeVisible();

  await app.setUp("+ Add");
  await page.getByRole("textbox", { name: "Variable of the new run" }).fill("app_workers=4");
  await app.button("Set it in the new run").click();
  await expect(app.headline).toHaveText(NO_CHANGE);
  await app.button("Remove what-if: app_workers=4 in the new run").click();
  await expect(app.headline).toHaveText(RESTARTS);
});

test("a link and an embed open on the same plan, redacted", async ({ app, context, baseURL }) => {
  await planned(app);
  const dialog = await share(app);
  await expect(dialog).toContainText(`${DEFAULTS}, as deployed`);
  await expect(dialog).not.toContainText("Contoso");
  const link = await address(dialog);

  const reader = new Playground(await context.newPage());
  await reader.page.goto(link);
  await expect(reader.headline).toHaveText(RESTARTS);
  await expect(reader.plan.locator("ins")).toHaveText("+ workers = 8");
  await expect(reader.plan).toContainText("client = Word1");
  await expect(reader.page.getByRole("alert")).toHaveCount(0);

  await reader.page.goto(`${baseURL}embed.html${new URL(link).hash}&editable`);
  await expect(reader.headline).toHaveText(RESTARTS);
  await reader.button("Plan").click();
  await reader.plan.getByRole("button", { name: /^\/etc\/app\/app.conf/ }).click();
  await expect(reader.plan.locator("ins")).toHaveText("+ workers = 8");
  await reader.plan.getByRole("button", { name: `${DEFAULTS}:2` }).click();
  await reader.editor(DEFAULTS).fill("app_client: Word1\napp_workers: 4\n");
  await expect(reader.headline).toHaveText(NO_CHANGE);
  const onward = reader.page.getByRole("link", { name: "Open in playground" });
  await reader.page.goto(await onward.getAttribute("href"));
  await expect(reader.deployed).toBeVisible();
  await expect(reader.headline).toHaveText(NO_CHANGE);
});

test("the reports have the plan, redacted", async ({ app, page, context }, { outputDir }) => {
  await planned(app);
  const dialog = await share(app);
  const reports = [await copy(dialog, "Copy as Markdown")];
  for (const format of ["SVG", "HTML"]) {
    const download = page.waitForEvent("download");
    await dialog.getByRole("button", { name: `Download ${format}` }).click();
    const path = join(outputDir, `plan.${format.toLowerCase()}`);
    await (await download).saveAs(path);
    reports.push(await readFile(path, "utf8"));
  }
  for (const report of reports) {
    expect(report).toContain("+ workers = 8");
    expect(report).not.toMatch(/Contoso|web1/);
  }
  const report = await context.newPage();
  await report.goto(pathToFileURL(join(outputDir, "plan.html")).href);
  await expect(report.getByRole("heading", { level: 2 })).toHaveText(RESTARTS);
  await expect(report.getByRole("region", { name: "Files" }).locator("ins")).toBeVisible();
  await expectAccessible(report);
});

for (const colorScheme of ["light", "dark"]) {
  test(`the gallery's version bump, in ${colorScheme} and on a phone`, async ({ app, page }) => {
    await page.emulateMedia({ colorScheme });
    await app.menu("Project").selectOption({ label: "A version bump whose restart is lost" });
    await expect(app.headline).toHaveText(/^containerd is left stale on all 3 hosts/);
    await expect(app.plan).toContainText("containerd_version: 1.5.8 → 1.6.4");
    await expect(app.editor("roles/containerd/defaults/main.yml")).toBeVisible();
    await expectAccessible(page);

    await page.setViewportSize({ width: 390, height: 800 });
    await app.button("Fixed").click();
    await expect(app.headline).toHaveText(/^containerd restarts on all 3 hosts/);
    await expect(app.headline).toBeInViewport();
    await app.deployed.click();
    await expect(app.button("Stop planning")).toBeInViewport();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    await expectAccessible(page);
  });
}
