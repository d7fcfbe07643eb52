import { expect } from "@playwright/test";
import format1 from "./draft-format-1.json" with { type: "json" };
import { Playground, test } from "./playground.js";

const SOURCE = "roles/validate/tasks/main.yml";
const site = (handler) => `- hosts: all
  tasks: [{command: x, notify: ${handler}}]
  handlers: [{name: ${handler}, command: x, when: false}]
`;
const skipped = (handler) => `${handler} is notified, then skipped`;

async function start(app, handler) {
  await app.paste(`-- site.yml --\n${site(handler)}`);
  await expect(app.headline).toHaveText(skipped(handler));
}

async function edit(app, handler) {
  await app.editor("site.yml").fill(site(handler));
  await expect(app.headline).toHaveText(skipped(handler));
}

async function anotherTab(app) {
  const page = await app.page.context().newPage();
  await page.goto(".");
  return new Playground(page);
}

const listed = (app) => app.page.getByRole("dialog", { name: "Drafts" }).getByRole("listitem");

/** Whether the browser would ask before leaving. */
function warns(page) {
  return page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
}

/** Writes a record as the first release with drafts did, using none of today's code. */
function store(page, { draft, original }) {
  return page.evaluate(
    async ([draft, original]) => {
      const when = (target, type) => new Promise((done) => target.addEventListener(type, done));
      await when(indexedDB.deleteDatabase("flushline"), "success");
      const opening = indexedDB.open("flushline", 1);
      opening.onupgradeneeded = () => {
        opening.result.createObjectStore("drafts", { keyPath: "id" }).put(draft);
        opening.result.createObjectStore("originals").put(original, draft.id);
      };
      await when(opening, "success");
      opening.result.close();
      sessionStorage.setItem("flushline.open", `draft ${draft.id}`);
    },
    [draft, original],
  );
}

test.use({ codeMirror: true });

test("a draft comes back after a reload, with its edits and choices", async ({ app, page }) => {
  await start(app, "first");
  await start(app, "second");
  await app.menu("Project").selectOption({ label: "Paste" });
  await edit(app, "edited");
  await app.choose("Release", "2.14");
  await app.saved();
  expect(await warns(page)).toBe(false);

  await page.reload();
  await expect(app.headline).toHaveText(skipped("edited"));
  await expect(app.menu("Release")).toHaveValue("2.14");
  await app.button("Drafts").click();
  await app.button("Paste 2").click();
  await expect(app.headline).toHaveText(skipped("second"));
});

test("a draft has its date, and keeps a new name", async ({ app, page }) => {
  await expect(app.button("Drafts")).toBeHidden();
  await start(app, "first");
  await app.saved();
  await app.button("Drafts").click();
  await expect(listed(app)).toContainText(new RegExp(`saved .*${new Date().getFullYear()}`));
  await app.button("Rename Paste").click();
  await page.getByRole("textbox", { name: "Name" }).fill("Web tier");
  await page.keyboard.press("Enter");
  await expect(app.button("Rename Web tier")).toBeFocused();
  await expect.poll(async () => (await app.stored())[0].about).toContain("Web tier");
  await page.reload();
  await expect(app.menu("Project").locator(":checked")).toHaveText("Web tier");
});

test("a draft stored in format 1 opens", async ({ app, page }) => {
  await store(page, format1);
  await page.reload();
  await expect(app.headline).toHaveText(`${skipped("restart café")} on both hosts`);
  await expect(app.menu("Release")).toHaveValue("2.16");
  await expect(app.button("ping.yml")).toBeVisible();
  await expect(app.button("old.yml")).toHaveCount(0);
});

test("a draft from a newer release is reported and left alone", async ({ app, page }) => {
  await store(page, { ...format1, draft: { ...format1.draft, about: '{"format":99}' } });
  for (const _ of ["once", "again"]) {
    await page.reload();
    await expect(page.getByRole("alert")).toContainText("cannot read 1 draft");
    await expect(app.headline).toHaveText(/^restart runtime/);
  }
});

test("editing an example makes a draft, and opening one destroys none", async ({ app, page }) => {
  const [example] = await app.menu("Project").getByRole("option").allTextContents();
  await app.editor(SOURCE).press("ControlOrMeta+Home");
  await page.keyboard.type("# Mine.\n");
  await app.saved();
  await app.button("Examples").click();
  await app.button(example).click();
  await expect.poll(() => app.text(SOURCE)).not.toContain("Mine");

  await page.reload();
  await expect(app.headline).toHaveText(/^restart runtime/);
  await app.menu("Project").selectOption({ label: `${example} (edited)` });
  await expect.poll(() => app.text(SOURCE)).toMatch(/^# Mine.\n/);
});

test("drafts are deleted, singly or all at once, only after a question", async ({ app, page }) => {
  for (const handler of ["one", "two", "three"]) await start(app, handler);
  await app.saved();
  await app.button("Drafts").click();
  await app.button("Delete Paste 2").click();
  await app.button("Delete for good").click();
  await app.button("Clear all drafts…").click();
  await expect(page.getByRole("dialog")).toContainText("Delete 2 drafts?");
  await expect(app.button("Keep")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(listed(app)).toHaveText([/^Paste 3/, /^Paste1 file/]);

  await app.button("Clear all drafts…").click();
  await app.button("Delete for good").click();
  await app.button("Close").click();
  await expect(app.headline).toHaveText(/^restart runtime/);
  await expect.poll(() => app.stored()).toEqual([]);
});

test("two tabs keep their own drafts, and each reloads to its own", async ({ app, page }) => {
  const other = await anotherTab(app);
  await start(app, "here");
  await app.saved();
  await start(other, "there");
  await other.saved();
  await app.button("Drafts").click();
  await expect(listed(app)).toHaveCount(2);
  await page.reload();
  await expect(app.headline).toHaveText(skipped("here"));
});

test("a draft follows the edits and the deletion of another tab", async ({ app, page }) => {
  await start(app, "first");
  await start(app, "second");
  await app.saved();
  const other = await anotherTab(app);
  await edit(other, "second-edited");
  await expect(app.headline).toHaveText(skipped("second-edited"));
  await other.menu("Project").selectOption({ label: "Paste" });
  await edit(other, "first-edited");
  await other.saved();
  await app.menu("Project").selectOption({ label: "Paste" });
  await expect.poll(() => app.text("site.yml")).toBe(site("first-edited"));

  await other.button("Drafts").click();
  await other.button("Clear all drafts…").click();
  await other.button("Delete for good").click();
  await expect(page.getByRole("alert")).toContainText("another tab has deleted it");
  await expect(page.getByRole("banner")).toContainText("Not saved");
  await expect(app.menu("Project")).not.toContainText("Paste 2");
  expect(await app.stored()).toEqual([]);
});

test("a double click does not confirm a deletion", async ({ app, page }) => {
  await start(app, "kept");
  await app.button("Drafts").click();
  await app.button("Clear all drafts…").dblclick();
  await expect(page.getByRole("dialog")).toContainText("Delete 1 draft?");
  await expect(listed(app)).toHaveCount(1);
});

test("a draft that two tabs change at once is kept twice", async ({ app, page }) => {
  await start(app, "shared");
  await app.saved();
  const other = await anotherTab(app);
  // This tab then writes before it has heard of the other's edit.
  await other.page.evaluate(() => {
    BroadcastChannel.prototype.postMessage = () => undefined;
  });
  await edit(other, "there");
  await other.saved();
  // A choice alone is no reason for a copy, and must not bring the old text back.
  await app.choose("Release", "2.14");
  await app.saved();
  await expect(page.getByRole("alert")).toHaveCount(0);

  await edit(app, "here");
  await expect(page.getByRole("alert")).toContainText("Both are kept");
  await app.saved();
  await Promise.all([page.reload(), other.page.reload()]);
  await expect(app.headline).toHaveText(skipped("here"));
  await expect(other.headline).toHaveText(skipped("there"));
});

test("a draft that another tab deletes is saved whole at its next edit", async ({ app, page }) => {
  await app.paste(`-- site.yml --\n${site("shared")}-- hosts --\nweb1\n`);
  await app.saved();
  const other = await anotherTab(app);
  await other.button("Drafts").click();
  await other.button("Clear all drafts…").click();
  await other.button("Delete for good").click();
  await expect(listed(other)).toHaveCount(0);
  await app.button("site.yml").click();
  await edit(app, "kept");
  await app.saved();
  await page.reload();
  await expect(app.headline).toHaveText(skipped("kept"));
  await expect(app.button("hosts")).toBeVisible();
});

test("full storage gets a notice and a warning, until there is room", async ({ page, baseURL }) => {
  const browser = await page.context().newCDPSession(page);
  const origin = new URL(baseURL).origin;
  await browser.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
  await page.goto(".");
  const app = new Playground(page);
  await start(app, "unsaved");
  await expect(page.getByRole("alert")).toContainText("storage is full");
  expect(await warns(page)).toBe(true);

  await browser.send("Storage.overrideQuotaForOrigin", { origin });
  await app.button("Try again").click();
  await app.saved();
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("blocked storage gets a notice once there is something to save", async ({ app, page }) => {
  await page.addInitScript(() => {
    const get = () => {
      throw new DOMException("Access is denied.", "SecurityError");
    };
    for (const name of ["indexedDB", "localStorage", "sessionStorage"]) {
      Object.defineProperty(window, name, { get });
    }
  });
  await page.reload();
  await expect(app.selected).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await start(app, "unsaved");
  await expect(page.getByRole("alert")).toContainText("“Paste” is not saved");
  expect(await warns(page)).toBe(true);
});
