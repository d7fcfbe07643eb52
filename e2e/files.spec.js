import { expect } from "@playwright/test";
import { test } from "./playground.js";

const HANDLERS = "roles/app/handlers/main.yml";
const PROJECT = `-- site.yml --
- hosts: all
  roles: [app]
-- roles/app/tasks/main.yml --
- {name: Deploy, command: x, notify: restart app}
-- ${HANDLERS} --
- {name: restart app, command: x}
`;

test.use({ codeMirror: true });
test.beforeEach(async ({ app }) => {
  await app.paste(PROJECT);
  await expect(app.files).toContainText("3 files · no missing roles · no unknown values");
});

test("a new file takes the focus, and never the place of another", async ({ app, page }) => {
  await app.button("New file").click();
  const path = page.getByRole("textbox", { name: "Path of the new file" });
  await path.fill("site.yml");
  await app.files.getByRole("button", { name: "Add", exact: true }).click();
  await expect(app.files.getByRole("alert")).toHaveText("site.yml is there already.");
  await path.fill("roles/app/meta/main.yml");
  await path.press("Enter");
  await expect(app.editor("roles/app/meta/main.yml")).toBeFocused();
  await page.keyboard.type("dependencies: [ntp]");
  await expect(app.files).toContainText("4 files · 1 missing role");
});

test("a deletion is analysed, undone and redone", async ({ app }) => {
  await app.button(HANDLERS).click();
  await app.button(`Delete ${HANDLERS}`).click();
  await expect(app.headline).toHaveText(/no handler matches/);
  await app.button(`Undo: Deleted ${HANDLERS}`).click();
  await expect(app.row(/handler restart app/)).toBeVisible();
  expect(await app.text(HANDLERS)).toBe("- {name: restart app, command: x}\n");
  await app.button(`Redo: Deleted ${HANDLERS}`).click();
  await expect(app.button(HANDLERS)).toHaveCount(0);
});

test("the list is worked by keys, and a folder is renamed whole", async ({ app, page }) => {
  await app.button("site.yml").click();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowLeft");
  await expect(app.button("roles/app")).toHaveAttribute("aria-expanded", "false");
  await page.keyboard.press("F2");
  await page.keyboard.press("Escape");
  await expect(app.button("roles/app")).toBeFocused();

  await page.keyboard.press("F2");
  await page.getByRole("textbox", { name: "New path of roles/app" }).fill("roles/web");
  await page.keyboard.press("Enter");
  await expect(app.button("roles/web")).toBeFocused();
  await expect(app.files).toContainText("app is missing");
  await page.keyboard.press("Delete");
  await expect(app.files).toContainText("1 file ·");
  await expect(app.button("site.yml")).toBeFocused();
});

test("a project can be emptied, and filled again", async ({ app }) => {
  await app.button("roles/app").click();
  await app.button("Delete roles/app").click();
  await app.button("Delete site.yml").click();
  await expect(app.files).toContainText("0 files");
  await app.button("Undo: Deleted site.yml").click();
  await expect(app.editor("site.yml")).toBeVisible();
});

test("a missing role is added where Ansible finds it", async ({ app, page }) => {
  await app.paste(`${PROJECT}-- plays/time.yml --\n- hosts: all\n  roles: [app, ntp]\n`);
  await app.choose("Playbook", "plays/time.yml");
  const missing = page.getByRole("list", { name: "Missing roles" });
  await expect(missing).toContainText("ntp is missing plays/time.yml:2");
  await app.button("Add role ntp").click();
  await expect(app.editor("roles/ntp/tasks/main.yml")).toBeFocused();
  await page.keyboard.type("- {name: Set the clock, command: x, notify: restart app}");
  await expect(app.row(/Set the clock/)).toBeVisible();
  await expect(missing).toHaveCount(0);
});

test("undoing the deletion of the playbook runs it again", async ({ app, page }) => {
  const generated = page.getByText("There is no playbook here");
  await app.button("site.yml").click();
  await app.button("Delete site.yml").click();
  await expect(generated).toBeVisible();
  await app.button("Undo: Deleted site.yml").click();
  await expect(app.menu("Playbook")).toHaveValue("site.yml");
  await expect(generated).toHaveCount(0);
});

test("a double click deletes one file", async ({ app }) => {
  await app.button(HANDLERS).click();
  await app.button(`Delete ${HANDLERS}`).dblclick();
  await expect(app.headline).toHaveText(/no handler matches/);
  await expect(app.files).toContainText("2 files");
});

test("the run follows a renamed inventory", async ({ app, page }) => {
  await app.paste(`${PROJECT}-- inventory-sample.yml --\nall: {hosts: {web1: }}\n`);
  await app.button("inventory-sample.yml").click();
  await app.button("Rename inventory-sample.yml").click();
  await page.getByRole("textbox", { name: "New path of inventory-sample.yml" }).fill("live.yml");
  await page.keyboard.press("Enter");
  await expect(app.menu("Inventory")).toHaveValue("live.yml");
  await expect(page.getByRole("status")).toHaveText("1 host: web1");
});

test("loose files of one name are all kept", async ({ app }) => {
  const file = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  const names = ["main.yml", "main.yml", "main-2.yml"];
  await app.openArchive(names.map((name, index) => file(name, `- command: c${index}\n`)));
  await app.button("main-3.yml").click();
  await expect.poll(() => app.text("main-3.yml")).toBe("- command: c1\n");
  await expect(app.files).toContainText("3 files");
});
