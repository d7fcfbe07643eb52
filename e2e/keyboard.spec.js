// The main flows once more, with no pointer and no scripted focus.

import { expect } from "@playwright/test";
import { writeFolder } from "./disk.js";
import { test } from "./playground.js";

const MAX_TAB_STOPS = 150;
const PLAYBOOK = `- hosts: web
  gather_facts: false
  tasks:
    - {name: Write site.conf, copy: {content: x, dest: /etc/nginx/a.conf}, notify: reload nginx}
    - {name: Migrate, command: migrate}
  handlers:
    - {name: reload nginx, service: {name: nginx, state: reloaded}}
`;
const LOG = `PLAY [web] ***
TASK [Write site.conf] ***
changed: [web1]
TASK [Migrate] ***
fatal: [web1]: FAILED! => {"rc": 1}
PLAY RECAP ***
`;

test.use({ codeMirror: true });

function keyToward(target) {
  if (target.matches(":focus")) return undefined;
  const place = document.activeElement.compareDocumentPosition(target.getRootNode().host ?? target);
  return place & Node.DOCUMENT_POSITION_PRECEDING ? "Shift+Tab" : "Tab";
}

async function tabTo(target) {
  await expect(target).toBeVisible();
  const handle = await target.elementHandle();
  for (let stops = 0; stops < MAX_TAB_STOPS; stops++) {
    const key = await handle.evaluate(keyToward);
    if (!key) break;
    await target.page().keyboard.press(key);
  }
  await expect(target).toBeFocused();
}

async function press(target, key = "Enter") {
  await tabTo(target);
  await target.page().keyboard.press(key);
}

test("from a finding to its source, its fix and back", async ({ app, page }) => {
  await expect(page.locator(".cm-editor")).toBeVisible();
  await press(app.timeline, "[");
  await page.keyboard.press("[");
  await expect(app.selected).toHaveAccessibleName(/import_role/);
  await page.keyboard.press("Enter");
  await expect(app.editor("roles/validate/tasks/main.yml")).toBeVisible();
  await press(app.handlers.getByRole("button", { name: /restart agent/ }));
  await expect(app.headline).toHaveText(/^restart agent/);
  await press(app.finding(/inherited-condition/));

  await press(app.button("Apply and compare"));
  await expect(app.headline).toHaveText("1 fixed, 0 new");
  await press(app.button("Undo the fix"));
  await expect(app.headline).toHaveText("restart runtime is notified but never runs");

  await press(app.why.getByRole("button", { name: "What if true?" }));
  await expect(app.answer).toContainText("restart runtime is notified and runs on all 3 hosts");
  await press(app.button("Tools"));
  await expect(page.getByRole("dialog")).toContainText("runtime_reset");
  await page.keyboard.press("Escape");
  await press(app.button("Remove what-if: runtime_reset = true"));
  await expect(app.headline).toHaveText("restart runtime is notified but never runs");
});

test("a paste is explained by its log, run again, edited and cleared", async ({ app, page }) => {
  await press(app.button("Paste…"));
  await page.keyboard.insertText(PLAYBOOK);
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(app.headline).toHaveText("The one notified handler runs");

  await press(app.button("Tools"));
  await press(app.button("Explain my run…"));
  await tabTo(page.getByRole("textbox", { name: "Log of the run" }));
  await page.keyboard.insertText(LOG);
  await press(app.button("Explain"));
  await expect(app.headline).toHaveText(/^reload nginx is notified, but never runs/);
  await press(app.button(/^Scenario/));
  await press(app.button("Run it again"));
  await expect(app.headline).toHaveText(/^Running it again still leaves/);
  await press(app.button("Remove what-if: Second run"));

  await press(app.button("Tools"));
  await press(app.button("Pin this run"));
  await press(page.getByRole("textbox", { name: /^Text of / }), "ControlOrMeta+End");
  await page.keyboard.insertText("  force_handlers: true\n");
  await expect(app.headline).toHaveText(/^\d fixed, 0 new/);
  await expect(page.getByRole("list", { name: "Handlers that differ" })).toContainText("→ ran");

  await press(app.button("Drafts"));
  await press(app.button("Clear all drafts…"));
  await press(app.button("Delete for good"));
  await expect.poll(() => app.stored()).toEqual([]);
});

test("a folder is opened, searched and given a file", async ({ app, page }, { outputDir }) => {
  const files = { "site.yml": PLAYBOOK, "time.yml": "- {hosts: all, roles: [ntp]}\n" };
  const chooser = page.waitForEvent("filechooser");
  await press(app.button("Paste…"));
  await press(app.button("Open folder…"));
  await (await chooser).setFiles(await writeFolder(`${outputDir}/deploy`, files));
  await press(app.menu("Playbook"), "s");
  await expect(app.headline).toHaveText("The one notified handler runs");

  await press(app.timeline, "/");
  await page.keyboard.type("migrate\n");
  await expect(app.selected).toHaveAccessibleName(/Migrate/);

  await press(app.menu("Playbook"), "ArrowDown");
  await press(app.button("Add role ntp"));
  await expect(app.editor("roles/ntp/tasks/main.yml")).toBeFocused();
  await page.keyboard.insertText("- {command: x, notify: restart ntp}");
  await expect(app.headline).toHaveText(/^no handler matches 'restart ntp'/);
});

test("the gallery is searched, and an example seen broken and fixed", async ({ app, page }) => {
  await press(app.button("Examples"));
  await tabTo(page.getByRole("searchbox", { name: "Search the examples" }));
  await page.keyboard.type("drop-in");
  await press(app.button("missing-daemon-reload"));
  await expect(app.answer).toContainText("missing-daemon-reload");
  await press(app.button("Fixed"));
  await expect(app.headline).toHaveText("The one notified handler runs");
});
