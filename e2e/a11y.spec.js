import { expect } from "@playwright/test";
import { expectAccessible } from "./axe.js";
import { test } from "./playground.js";
import { share } from "./sharing.js";

const LOG = "PLAY [Prepare nodes] ***\nTASK [runtime : Install binary] ***\nok: [node1]\n";
const LONG_RUN = `- hosts: all
  roles: [missing]
  tasks:
${"    - {command: x, notify: restart, when: ansible_distribution == 'Debian'}\n".repeat(80)}
  handlers: [{name: restart, service: {name: app, state: restarted}}]`;

/** Each brings the page into a state that shows something which the others do not. */
const STATES = {
  "a finding": (app) => expect(app.button("Apply and compare")).toBeVisible(),
  "a comparison": async (app) => {
    await app.button("Apply and compare").click();
    await expect(app.headline).toHaveText(/fixed/);
  },
  "a clean run": async (app) => {
    await app.menu("Project").selectOption({ label: "A rolling update that works" });
    await expect(app.headline).toHaveText("Both notified handlers run");
  },
  "a broken paste": async (app) => {
    await app.paste("-- site.yml --\n- hosts: all\n  tasks:\n    - name: a: b\n");
    await expect(app.answer).toContainText("site.yml:3");
    await expect(app.page.getByRole("region", { name: "The line at fault" })).toContainText("a: b");
  },
  "a long undecided run with a gap": async (app) => {
    await app.paste(LONG_RUN);
    await expect(app.files).toContainText("1 missing role");
    await app.button("Every step").click();
  },
  "a log that disagrees": async (app) => {
    await app.useTool("Explain my run…");
    await app.page.getByRole("textbox", { name: "Log of the run" }).fill(LOG);
    await expectAccessible(app.page);
    await app.button("Explain").click();
    await expect(app.button("Remove what-if: As in your log")).toBeVisible();
  },
  "each dialog": async (app) => {
    await app.paste("- {command: x, notify: restart app}");
    await app.openScenario();
    for (const opener of ["Examples", "Drafts", "Paste…", "Tools", "Table", "Keys"]) {
      await app.button(opener).click();
      await expect(app.page.getByRole("dialog")).toBeVisible();
      await expectAccessible(app.page);
      await app.page.keyboard.press("Escape");
    }
  },
  "the Share dialog": (app) => share(app),
  "a phone": async (app) => {
    await app.page.setViewportSize({ width: 390, height: 800 });
    await expectAccessible(app.page);
    await app.button("Source").click();
  },
};

for (const colorScheme of ["light", "dark"]) {
  test.describe(`in ${colorScheme} colours`, () => {
    test.use({ colorScheme, codeMirror: true });
    for (const [name, reach] of Object.entries(STATES)) {
      test(`${name} is accessible`, async ({ app, page }) => {
        await expect(page.locator(".cm-editor")).toBeVisible();
        await reach(app);
        await expectAccessible(page);
      });
    }
  });
}
