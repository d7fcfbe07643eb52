import { expect } from "@playwright/test";
import { test } from "./playground.js";

const WEB = `-- site.yml --
- hosts: all
  vars: {flavour: lean, managed: true}
  tasks:
    - name: Write site.conf
      copy: {content: x, dest: /etc/site.conf}
      when: managed
      notify: reload nginx
      tags: config
    - name: Migrate
      command: migrate
    - name: Install extras
      command: extras
      when: flavour == 'full'
    - name: Tune Debian
      command: tune
      when: ansible_os_family == 'Debian'
  handlers:
    - {name: reload nginx, service: {name: nginx, state: reloaded}}
-- hosts --
web1
web2
-- ansible.cfg --
[defaults]
inventory = hosts
`;

const chips = (page) => page.getByRole("list", { name: "What-ifs" }).getByRole("listitem");

async function open(app) {
  await app.paste(WEB);
  await expect(app.headline).toHaveText("The one notified handler runs");
  await select(app, /Write site.conf/);
}

async function select(app, row) {
  await app.button("Every step").click();
  await app.row(row).click();
  await expect(app.selected).toHaveAccessibleName(row);
}

async function failOnWeb2(app) {
  await select(app, /Migrate/);
  await app.step.getByRole("button", { name: "web2" }).click();
  await app.step.getByRole("button", { name: "fails" }).click();
  await expect(app.headline).toHaveText("reload nginx is notified, but lost on web2");
}

test("a clean run says what it assumes", async ({ app, page }) => {
  await open(app);
  const assumptions = page.getByRole("region", { name: "Assumptions" });
  await expect(assumptions).toContainText("Every task that can change does");
  await expect(assumptions).toContainText("2 hosts: web1, web2");

  await app.choose("By default", { label: "Nothing changes" });
  await expect(app.headline).toHaveText("No handler is notified");
  await expect(assumptions).toContainText("No task changes anything");
  await select(app, /Write site.conf/);
  await app.step.getByRole("button", { name: "changes", exact: true }).click();
  await expect(app.headline).toHaveText("reload nginx is notified and runs on both hosts");
});

test("a failure on one host is a chip, until it is removed", async ({ app, page }) => {
  await open(app);
  await failOnWeb2(app);
  await expect(chips(page)).toHaveText(["Migrate fails on web2"]);
  await expect(page.getByRole("region", { name: "Services" })).toContainText(
    "nginx is left stale on web2",
  );

  await app.flip("--force-handlers");
  await expect(app.handlers).toContainText("ran on all");
  await app.flip("--force-handlers");
  await expect(app.handlers).toContainText("lost on 1 of 2");

  await app.button("Remove what-if: Migrate fails on web2").click();
  await expect(app.headline).toHaveText("The one notified handler runs");
  await expect(chips(page)).toHaveCount(0);
});

test("a what-if strikes the selected turn of a handler", async ({ app, page }) => {
  await app.paste(`-- hosts --
web1
web2
-- site.yml --
- hosts: all
  tasks:
    - {name: Config, copy: {content: x, dest: /etc/app.conf}, notify: restart app}
    - meta: flush_handlers
    - {name: Env, copy: {content: x, dest: /etc/app.env}, notify: restart app}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
`);
  const turns = app.row(/handler restart app/);
  await turns.last().click();
  await app.step.getByRole("button", { name: "web2" }).click();
  await app.step.getByRole("button", { name: "fails" }).click();
  await expect(chips(page)).toHaveText(["restart app fails on web2 the 2nd time"]);
  await expect(turns.last()).toHaveAccessibleName(/Failed on web2/);
  await expect(turns.first()).not.toHaveAccessibleName(/Failed/);

  await app.button("Remove what-if: restart app fails on web2 the 2nd time").click();
  await app.row(/task Config/).click();
  await expect(app.button("every host")).toHaveAttribute("aria-pressed", "true");
  await app.step.getByRole("button", { name: "web2" }).click();
  await app.step.getByRole("button", { name: "fails" }).click();
  await expect(app.headline).toHaveText("Config fails on web2");
});

test("a switch and a second run stay with the user's own run", async ({ app, page }) => {
  await app.paste(`-- hosts --
web1
web2
-- site.yml --
- {hosts: all, roles: [app]}
-- roles/app/defaults/main.yml --
tls: false
-- roles/app/tasks/main.yml --
- {name: Config, copy: {content: x, dest: /etc/app.conf}, notify: restart app}
- {name: TLS, copy: {content: x, dest: /etc/tls.conf}, when: tls, notify: reload proxi}
- {name: Migrate, command: migrate}
-- roles/app/handlers/main.yml --
- {name: restart app, service: {name: app, state: restarted}}
`);
  await app.button("Back to the plain run").click();
  await select(app, /Migrate/);
  await app.step.getByRole("button", { name: "web2" }).click();
  await app.step.getByRole("button", { name: "fails" }).click();
  await expect(app.handlers).toContainText("lost on 1 of 2");
  await app.flip("--force-handlers");
  await expect(app.handlers).toContainText("ran on all");
  await expect(app.whatIf).toHaveCount(0);
  await app.setUp("Run it again");
  await expect(chips(page)).toHaveText(["Migrate fails on web2", "Second run"]);
});

test("the menu names the inventory of ansible.cfg, and offers the others", async ({
  app,
  page,
}) => {
  await app.paste(`${WEB}-- inventories/staging --\nstage1\n`);
  await app.openScenario();
  const menu = app.menu("Inventory");
  const offered = ["hosts (ansible.cfg)", "inventories/staging", "None: one stand-in host"];
  await expect(menu.getByRole("option")).toHaveText(offered);
  await expect(menu.getByRole("option", { selected: true })).toHaveText(offered[0]);
  for (const [index, hosts] of [
    [1, "stage1"],
    [2, "no inventory"],
    [0, "web1, web2"],
  ]) {
    await menu.selectOption({ index });
    await expect(page.getByRole("status")).toContainText(hosts);
  }
});

test("a project with a missing role gets no tick", async ({ app }) => {
  await open(app);
  await expect(app.answer).toHaveClass(/good/);
  await expect(app.findings).toContainText(/The check reached 4 of 4 tasks/);
  await app.paste(WEB.replace("  tasks:", "  roles: [absent]\n  tasks:"));
  await expect(app.findings).toContainText("not fully checked");
  await expect(app.answer).not.toHaveClass(/good/);
});

test("a what-if is made by keyboard alone", async ({ app, page }) => {
  await open(app);
  await page.keyboard.press("w");
  await expect(app.button("every host")).toBeFocused();
  for (const key of ["Tab", "Space", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await expect(chips(page)).toHaveText(["Write site.conf does not change on web1"]);
  await expect(app.selected).toHaveAccessibleName(/Write site.conf.*Ok on web1/);
  await expect(app.timeline).toBeFocused();
});

test("a what-if stays on its task when lines are added above it", async ({ app, page }) => {
  await open(app);
  await failOnWeb2(app);
  const playbook = WEB.split(/^-- .* --\n/m)[1];
  await app.editor("site.yml").fill(playbook.replace("tasks:\n", "tasks:\n    - ping:\n"));
  await expect(app.answer).toContainText("site.yml:10");
  await expect(chips(page)).toHaveText(["Migrate fails on web2"]);
});

test("a value is flipped, and an undecided condition given", async ({ app, page }) => {
  await app.why.getByRole("button", { name: "What if true?" }).click();
  await expect(app.answer).toContainText("restart runtime is notified and runs on all 3 hosts");
  await expect(chips(page)).toHaveText(["runtime_reset = true"]);

  await open(app);
  await expect(chips(page)).toHaveCount(0);
  await app.step.getByRole("button", { name: "What if false?" }).click();
  await expect(app.headline).toHaveText("No handler is notified");

  await select(app, /Install extras/);
  await app.step.getByText("What if…").click();
  await app.step.getByRole("textbox", { name: "Value of flavour" }).fill("full");
  await page.keyboard.press("Enter");
  await expect(app.selected).toHaveAccessibleName(/Install extras.*Changed on both/);

  await select(app, /Tune Debian/);
  await app.step.getByRole("button", { name: "What if false?" }).click();
  await expect(app.selected).toHaveAccessibleName(/Tune Debian.*Skipped on both/);
  await expect(chips(page)).toHaveCount(3);
});

test("a wrong what-if is named, and can be removed", async ({ app, page }) => {
  const give = async (condition) => {
    await app.setUp("+ Add");
    await page.getByRole("textbox", { name: "Undecided condition" }).fill(condition);
    await app.button("Take it to hold").click();
  };
  await give("a ==");
  await expect(page.getByRole("alert")).toContainText(/last good run.*'a ==' is invalid/);
  await expect(chips(page)).toHaveText([/^No effect/]);
  await app.button("Remove that what-if").click();
  await expect(page.getByRole("alert")).toHaveCount(0);

  await give("moon == 'full'");
  await expect(chips(page)).toHaveText(["No effect: moon == 'full' holds"]);
  await expect(page.getByRole("region", { name: "Run" })).toContainText("has no effect");
});

test("tags, limit, check mode and the inventory reach the run and the command", async ({
  app,
  page,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(app);
  await app.setUp("Tags all");
  await page.getByRole("textbox", { name: "Skip tags" }).fill("config, slow");
  await page.getByRole("textbox", { name: "Limit" }).fill("all:!web2");
  await app.button("Apply").click();
  await expect(app.headline).toHaveText("No handler is notified");
  await expect(page.getByRole("status")).toHaveText("1 host: web1");

  await app.flip("--check");
  await app.choose("Inventory", { label: "None: one stand-in host" });
  await expect(page.getByRole("status")).toContainText("no inventory");
  await app.useTool("Copy the trace command");
  await expect(page.getByRole("dialog", { name: "Tools" })).toContainText("Copied");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    "flushline trace site.yml -l 'all:!web2' --skip-tags config --skip-tags slow --no-inventory -C",
  );
});

test("the last good run stays while the YAML is half typed", async ({ app, page }) => {
  const editor = app.editor("roles/validate/tasks/main.yml");
  await editor.fill("- ping:\n- name: one: two\n");
  await expect(page.getByRole("alert")).toContainText(
    /last good run.*roles\/validate\/tasks\/main.yml:2/,
  );
  await expect(app.selected).toHaveAccessibleName(/restart runtime.*Skipped/);
  await editor.fill("- ping:\n");
  await expect(app.headline).toHaveText(/^restart agent/);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

/** Reloads with the real worker, which first does `mischief` if a request holds `word`. */
async function sabotage(app, word, mischief) {
  await app.page.route("**/worker.js", async (route) => {
    const hook = `addEventListener("message", ({ data }) => {
      if (String(data).includes("${word}")) { ${mischief} }
    });`;
    const body = `${hook}\n${await (await route.fetch()).text()}`;
    await route.fulfill({ contentType: "text/javascript", body });
  });
  await app.page.reload();
  await expect(app.button("Apply and compare")).toBeVisible();
}

test("a new edit ends the analysis that is under way", async ({ app, page }) => {
  await sabotage(app, "Endless", 'console.log("spinning"); for (;;);');
  const editor = app.editor("roles/validate/tasks/main.yml");
  const spinning = page.waitForEvent("console", (message) => message.text() === "spinning");
  await editor.fill("- {name: Endless, ping: }\n");
  const ended = (await spinning).worker().waitForEvent("close");
  await editor.fill("- ping:\n");
  await expect(app.headline).toHaveText(/^restart agent/);
  await ended;
});

test("a crashed worker is replaced, and the text is kept", async ({ app, page }) => {
  // The page handles the crash, so it is not one of the page's own errors.
  await sabotage(app, "Fatal", 'postMessage("out of memory"); close(); for (;;);');
  await app.editor("roles/validate/tasks/main.yml").fill("- {name: Fatal, ping: }\n");
  await expect(page.getByRole("alert")).toContainText(/last good run.*crashed/);

  await page.unroute("**/worker.js");
  await expect(async () => {
    await app.button("Try again").click({ timeout: 1000 });
    await expect(app.headline).toHaveText(/^restart agent/, { timeout: 3000 });
  }).toPass();
  await select(app, /Fatal/);
});

test("the files are a drawer on a tablet, and a tab on a phone", async ({ app, page }) => {
  const editor = app.editor("roles/validate/tasks/main.yml");
  await page.setViewportSize({ width: 1024, height: 768 });
  await expect(editor).toBeHidden();
  await app.button("Files").click();
  await expect(editor).toBeVisible();
  await expect(app.why).toBeVisible();
  await app.button("Files").click();
  await expect(editor).toBeHidden();

  await page.setViewportSize({ width: 390, height: 800 });
  await expect(app.menu("Release")).toBeHidden();
  await app.openScenario();
  await expect(app.menu("Release")).toBeVisible();
  await app.button("Source").click();
  await expect(editor).toBeVisible();
  await expect(app.answer).toBeHidden();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});
