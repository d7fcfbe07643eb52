import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./playground.js";

const ROLE = `-- tasks/main.yml --
- name: Write app.conf
  copy: {content: x, dest: /etc/app.conf}
  notify: restart app
-- handlers/main.yml --
- name: restart app
  service: {name: app, state: restarted}
  when: app_may_restart
-- defaults/main.yml --
app_may_restart: false
`;

test("paste a role, step to its skipped handler and read the reason", async ({ app, page }) => {
  await app.paste(ROLE);
  await expect(app.headline).toHaveText("restart app is notified, then skipped");
  await expect(page.getByRole("group", { name: "Generated playbook" })).toContainText("hosts:");

  await app.row(/Write app.conf/).click();
  await expect(app.pending).toContainText("restart app is pending");
  await app.button("Next step").click();
  await expect(app.selected).toHaveAccessibleName(/flush/);
  await app.button("Next step").click();
  await expect(app.selected).toHaveAccessibleName(/handler restart app.*Skipped/);
  await expect(app.step).toContainText("when: app_may_restart is false");
  await expect(app.step).toContainText("handlers/main.yml:3");
  await expect(app.step).toContainText("app_may_restart = false", { ignoreCase: true });
  await expect(app.step).toContainText("role defaults");
});

test("a bare task list runs", async ({ app }) => {
  await app.paste("- name: Say hello\n  command: echo hello\n");
  await expect(app.headline).toHaveText("No handler is notified");
  await app.button("Every step").click();
  await expect(app.row(/Say hello/)).toHaveAccessibleName(/Changed/);
});

test("broken YAML is reported at its line, and can be mended", async ({ app }) => {
  const playbook = (name) => `- hosts: all\n  tasks:\n    - name: ${name}\n      command: x\n`;
  await app.paste(`-- site.yml --\n${playbook("one: two")}`);
  await expect(app.answer).toContainText("site.yml:3");
  await expect(app.editor("site.yml")).toHaveValue(playbook("one: two"));
  await app.editor("site.yml").fill(playbook("one"));
  await expect(app.headline).toHaveText("No handler is notified");
});

test("a paste that is refused keeps its text", async ({ app, page }) => {
  const twice = "-- a.yml --\n- command: one\n-- a.yml --\n- command: two\n";
  await app.paste(twice);
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("a.yml");
  await expect(page.getByRole("textbox", { name: "Text to analyse" })).toHaveValue(twice);
});

test("a missing role is named with its line", async ({ app, page }) => {
  await app.paste("-- site.yml --\n- hosts: all\n  roles:\n    - ntp\n");
  const run = page.getByRole("region", { name: "Run" });
  await expect(run).toContainText(/ntp.*site\.yml:3/);
});

test("a folder opens, and its playbook and inventory can be chosen", async ({
  app,
  page,
}, info) => {
  const folder = info.outputPath("deploy");
  for (const [path, content] of Object.entries({
    "site.yml": "- hosts: all\n  roles: [app]\n",
    "ping.yml": "- hosts: all\n  tasks:\n    - ping:\n",
    hosts: "web1\nweb2\n",
    "roles/app/tasks/main.yml": "- {name: Deploy, command: x, notify: restart app}\n",
    "roles/app/handlers/main.yml": "- {name: restart app, command: x}\n",
    "logo.png": Buffer.from([0x89, 0x50, 0, 0xff]),
    ".git/config": "[core]\n",
  })) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  await app.openFolder(folder);
  const files = page.getByRole("region", { name: "Files" });
  await expect(files).toContainText("5 files");
  await expect(files).toContainText("1 file left out");

  await app.menu("Playbook").selectOption("site.yml");
  await app.menu("Inventory").selectOption("hosts");
  await expect(app.row(/handler restart app/)).toHaveAccessibleName(/ on both hosts/);
  await app.menu("Inventory").selectOption({ label: "None: one stand-in host" });
  await expect(page.getByRole("status")).toContainText("no inventory");
  await app.menu("Playbook").selectOption("ping.yml");
  await expect(app.headline).toHaveText("No handler is notified");
});

test("the release is the newest that accepts the project, until one is chosen", async ({
  app,
  page,
}) => {
  await app.paste(
    "-- site.yml --\n- hosts: all\n  tasks:\n    - include: a.yml\n-- a.yml --\n- command: x\n",
  );
  const run = page.getByRole("region", { name: "Run" });
  await expect(run).toContainText(/ansible-core 2\.15, the newest that accepts.*site\.yml:3/);
  await expect(app.headline).toHaveText("No handler is notified");

  await app.menu("Release").selectOption("2.19");
  await expect(app.headline).toHaveText("ansible-core refuses to start this run");
  await expect(app.answer).toContainText("site.yml:3");
});

test("markup in names stays text", async ({ app, page }) => {
  const name = '<script>alert(1)</script>"><img src=x onerror=alert(1)>';
  await app.paste(ROLE.replaceAll("restart app", `'${name}'`));
  await expect(app.headline).toHaveText(`${name} is notified, then skipped`);
  await expect(app.selected).toContainText(name);
  await expect(page.locator("main script, main img")).toHaveCount(0);
});
