import { join } from "node:path";
import { expect } from "@playwright/test";
import { writeFolder } from "./disk.js";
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

const DEPLOY = {
  "site.yml": "- hosts: all\n  roles: [app]\n",
  "ping.yml": "- hosts: all\n  tasks:\n    - ping:\n",
  hosts: "web1\nweb2\n",
  "roles/app/tasks/main.yml": "- {name: Deploy, command: x, notify: restart app}\n",
  "roles/app/handlers/main.yml": "- {name: restart app, command: x}\n",
  "logo.png": Buffer.from([0x89, 0x50, 0, 0xff]),
  ".git/config": "[core]\n",
};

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
  await app.openFolder(await writeFolder(info.outputPath("deploy"), DEPLOY));
  await expect(app.files).toContainText("5 files");
  await expect(app.files).toContainText("1 file left out");

  await app.choose("Playbook", "site.yml");
  await app.choose("Inventory", "hosts");
  await expect(app.row(/handler restart app/)).toHaveAccessibleName(/ on both hosts/);
  await app.choose("Inventory", { label: "None: one stand-in host" });
  await expect(page.getByRole("status")).toContainText("no inventory");
  await app.choose("Playbook", "ping.yml");
  await expect(app.headline).toHaveText("No handler is notified");
});

test("the other playbooks of a project are offered", async ({ app }, info) => {
  await expect(app.menu("Playbook")).toBeHidden();
  await app.openFolder(await writeFolder(info.outputPath("deploy"), DEPLOY));
  await expect(app.menu("Playbook")).toBeVisible();
  await expect(app.menu("Playbook")).toHaveValue("site.yml");
  await app.menu("Playbook").selectOption("ping.yml");
  await expect(app.headline).toHaveText("No handler is notified");

  await app.button("site.yml").click();
  await app.button("Run this playbook").click();
  await expect(app.row(/handler restart app/)).toBeVisible();
});

test("a dropped folder opens, however many files it has", async ({ app }, info) => {
  const many = Array.from({ length: 150 }, (_, number) => [`host_vars/n${number}.yml`, "a: 1\n"]);
  const latin = Buffer.from("a: 1\nb: caf\xe9\n", "latin1");
  const files = { ...DEPLOY, ...Object.fromEntries(many), "notes.yml": latin };
  await app.drop(await writeFolder(info.outputPath("deploy"), files));
  await expect(app.row(/handler restart app/)).toBeVisible();
  await expect(app.files).toContainText("155 files");
  await expect(app.files).toContainText("notes.yml: line 2 is not UTF-8");
});

test("files and folders that are dropped together make one project", async ({ app }, info) => {
  const folder = await writeFolder(info.outputPath("deploy"), DEPLOY);
  await app.drop(join(folder, "site.yml"), join(folder, "roles"));
  await expect(app.row(/handler restart app/)).toBeVisible();
  await expect(app.files).toContainText("3 files · no missing roles");
});

test("a dropped text of several files is split as a paste is", async ({ app }, info) => {
  const folder = await writeFolder(info.outputPath("case"), { "role.txt": ROLE });
  await app.drop(join(folder, "role.txt"));
  await expect(app.headline).toHaveText("restart app is notified, then skipped");
});

test("a drop with no text in it is refused, and the project stays", async ({ app, page }, info) => {
  const folder = await writeFolder(info.outputPath("deploy"), DEPLOY);
  await app.drop(join(folder, "logo.png"));
  await expect(page.getByRole("alert")).toContainText("logo.png holds no text files");
  await expect(app.headline).toHaveText(/^restart runtime/);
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

  await app.choose("Release", "2.19");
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
