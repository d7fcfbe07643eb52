import { expect } from "@playwright/test";
import { writeFolder } from "./disk.js";
import { EDITOR_SCRIPT, test } from "./playground.js";

const TASKS = "roles/app/tasks/main.yml";
const PROJECT = `-- site.yml --
- hosts: all
  roles: [app]
-- ${TASKS} --
# Looks, and then acts.
- name: Look
  stat: {path: "/a"}
  notify: restart app

- name: Act
  command: x
-- roles/app/handlers/main.yml --
- {name: restart app, command: x}
`;

const line = (app, text) => app.files.locator(".cm-line", { hasText: text });
const notes = (app) => app.files.getByRole("note");

test.describe("with CodeMirror", () => {
  test.use({ codeMirror: true });
  test.beforeEach(async ({ app }) => {
    await app.paste(PROJECT);
    await expect(notes(app)).toHaveText(/^warning .*never notifies/);
  });

  test("YAML is coloured in both themes", async ({ app, page }) => {
    const seen = new Set();
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      for (const token of ["command", '"/a"', "# Looks, and then acts."]) {
        const span = app.editor(TASKS).getByText(token, { exact: true });
        seen.add(await span.evaluate((it) => getComputedStyle(it).color));
      }
    }
    expect(seen.size).toBe(6);
  });

  test("a finding is underlined, and its chain is numbered in the gutter", async ({ app }) => {
    const underlined = app.editor(TASKS).getByTitle(/never notifies/);
    await expect(underlined).toHaveText("name: Look");
    await expect(underlined).toHaveCSS("text-decoration-style", "wavy");
    const badge = app.files.locator(".cm-gutter .badge").first();
    await expect(badge).toHaveText("1");
    await expect(app.why.getByRole("listitem").first()).toContainText(
      (await badge.getAttribute("title")).replaceAll("`", ""),
    );
  });

  test("half-typed YAML has its error under its line", async ({ app, page }) => {
    await line(app, "name: Act").click();
    await page.keyboard.press("End");
    await page.keyboard.type(":");
    const error = notes(app).filter({ hasText: /^error/ });
    await expect(error).toBeVisible();
    const top = async (part) => (await part.boundingBox()).y;
    expect(await top(error)).toBeGreaterThan(await top(line(app, "name: Act")));
    expect(await top(error)).toBeLessThan(await top(line(app, "command: x")));
    await page.keyboard.press("ControlOrMeta+z");
    await expect(error).toHaveCount(0);
  });

  test("typing on either side of a note keeps the lines apart", async ({ app, page }) => {
    await line(app, "notify").click();
    await page.keyboard.press("End");
    await page.keyboard.type(" # a");
    await page.keyboard.press("ArrowRight");
    await page.keyboard.type("# b");
    await expect(line(app, "# a")).toHaveText("  notify: restart app # a");
    await expect(line(app, "# b")).toHaveText("# b");
    await expect(notes(app)).toHaveCount(1);
  });

  test("a line leads to its step, and a step to its line", async ({ app, page }) => {
    await line(app, "Looks, and then").click();
    await expect(app.button("Show step")).toBeDisabled();
    await line(app, "command: x").click();
    await app.button("Show step").click();
    await expect(app.selected).toHaveAccessibleName(/Act/);
    await line(app, "notify").click();
    await page.keyboard.press("ControlOrMeta+Enter");
    await expect(app.selected).toHaveAccessibleName(/Look/);

    await app.button("site.yml").click();
    await app.row(/Act/).click();
    await expect(app.editor(TASKS).locator(".band")).toHaveText(["- name: Act", "  command: x"]);
  });

  test("Tab leaves it, either way", async ({ app, page }) => {
    const before = await app.text(TASKS);
    for (const key of ["Tab", "Shift+Tab"]) {
      await app.editor(TASKS).focus();
      await page.keyboard.press(key);
      await expect(app.editor(TASKS)).not.toBeFocused();
    }
    expect(await app.text(TASKS)).toBe(before);
  });

  test("undo survives a visit to another file, and a rename", async ({ app, page }) => {
    const before = await app.text(TASKS);
    await line(app, "command: x").click();
    await page.keyboard.type("yz");
    await app.button("site.yml").click();
    await app.editor("site.yml").press("ControlOrMeta+z");
    expect(await app.text("site.yml")).toBe("- hosts: all\n  roles: [app]\n");

    await app.button(TASKS).click();
    await page.keyboard.press("F2");
    await page.keyboard.press("End");
    await page.keyboard.type("x\n");
    await expect.poll(() => app.text(`${TASKS}x`)).toContain("xyz");
    await app.editor(`${TASKS}x`).press("ControlOrMeta+z");
    expect(await app.text(`${TASKS}x`)).toBe(before);
  });

  test("quick typing arrives whole, in a file that keeps its line endings", async ({
    app,
    page,
  }, info) => {
    const site = "- hosts: all\r\n  tasks:\r\n    - command: x\r\n";
    await app.openFolder(await writeFolder(info.outputPath("windows"), { "site.yml": site }));
    await app.editor("site.yml").press("ControlOrMeta+End");
    await page.keyboard.type("# the quick brown fox\n");
    await app.saved();
    const changes = JSON.parse((await app.stored()).at(-1).changes);
    expect(changes).toEqual([
      ["site.yml", expect.stringMatching(/x\r\n# the quick brown fox\r\n/)],
    ]);
  });

  test("markup in a message stays text", async ({ app }) => {
    const name = "<img src=x onerror=alert(1)>";
    await app.paste(PROJECT.replaceAll("restart app", name));
    await expect(notes(app)).toContainText(name);
    await expect(app.files.locator("img[src=x]")).toHaveCount(0);
  });

  test("what is typed before it loads is kept, with the cursor", async ({ app, page }) => {
    await app.saved();
    const held = new Promise((resolve) => page.route(EDITOR_SCRIPT, resolve));
    await page.reload();
    await app.editor(TASKS).press("ControlOrMeta+Home");
    await page.keyboard.type("# before ");
    await expect(app.editor(TASKS)).toHaveValue(/^# before # Looks/);

    await (await held).continue();
    await expect(line(app, "before")).toBeVisible();
    await page.keyboard.type("after ");
    expect(await app.text(TASKS)).toMatch(/^# before after # Looks/);
  });
});

test.describe("a fix that is applied", () => {
  test.use({ codeMirror: true });
  const source = "roles/validate/tasks/main.yml";

  for (const [way, undo] of [
    ["in the editor", (app) => app.editor(source).press("ControlOrMeta+z")],
    ["from the files", (app) => app.button(`Undo: Changed ${source}`).click()],
  ]) {
    test(`is undone ${way}`, async ({ app }) => {
      await app.button("Apply and compare").click();
      await expect.poll(() => app.text(source)).toContain("include_role");
      await undo(app);
      await expect.poll(() => app.text(source)).toContain("import_role");
      await expect(app.findings).toContainText("inherited-condition");
    });
  }
});

test.describe("on a phone", () => {
  test.use({
    codeMirror: true,
    viewport: { width: 390, height: 800 },
    isMobile: true,
    hasTouch: true,
  });

  test("the source can be edited, and leads back to the timeline", async ({ app, page }) => {
    await app.paste(PROJECT);
    await expect(app.headline).toHaveText(/never notifies/);
    await app.button("Source").tap();
    await line(app, "name: Act").tap();
    await page.keyboard.press("End");
    await page.keyboard.insertText(" now");
    await expect(app.editor(TASKS)).toHaveCSS("font-size", "16px");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    await app.button("Show step").tap();
    await expect(app.selected).toHaveAccessibleName(/Act now/);
  });
});

test("without CodeMirror the text area serves, with the error below it", async ({ app }) => {
  await app.paste(PROJECT);
  await app.editor(TASKS).fill("- name: a\n  command: b: c\n");
  await expect(app.files).toContainText("Line 2:");
});
