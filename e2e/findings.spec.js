import { expect } from "@playwright/test";
import { test } from "./playground.js";

/** With its defaults this role is sound. */
const OVERRIDES = `-- site.yml --
- {hosts: all, roles: [web]}
-- roles/web/defaults/main.yml --
web_tls: false
web_cache: false
-- roles/web/tasks/main.yml --
- name: Write site.conf
  copy: {content: x, dest: /etc/site.conf}
  notify: reload nginx
- name: Install the certificate
  copy: {content: x, dest: /etc/site.pem}
  when: web_tls
  notify: reload ngnix
- name: Size the cache
  copy: {content: x, dest: /etc/cache.conf}
  when: web_cache
  notify: purge cache
-- roles/web/handlers/main.yml --
- name: reload nginx
  service: {name: nginx, state: reloaded}
`;

/** The hint comes first in the file, and the warning before the error. */
const THREE_LEVELS = `-- site.yml --
- hosts: all
  handlers:
    - {name: rotate logs, command: logrotate}
    - {name: restart app, service: {name: app, state: restarted}}
  tasks:
    - {name: Look for the lock, stat: {path: /run/lock}, notify: restart app}
    - {name: Deploy, command: deploy, notify: restart db}
`;

test("the worst finding is the headline, and its chain leads to the source", async ({ app }) => {
  await app.paste(THREE_LEVELS);
  await expect(app.headline).toHaveText(/^no handler matches 'restart db'/);
  await expect(app.answer).toContainText("error unknown-handler");
  await expect(app.answer).toContainText(/To fix it: .*site\.yml:7/);
  await expect(app.findings.getByRole("listitem")).toHaveText([
    /error · unknown-handler/,
    /warning · notify-never-fires/,
    /hint · unused-handler/,
  ]);
  await expect(app.selected).toHaveAccessibleName(/restart db: no such handler/);
  await expect(app.whatIf).toHaveCount(0);

  await app.menu("Project").selectOption({ label: "A restart that never runs" });
  await expect(app.why.getByRole("listitem").first()).toHaveText(/^1'Install binary' notifies/);
  await app.why.getByRole("button", { name: "roles/runtime/handlers/main.yml:1" }).click();
  await expect(app.editor("roles/runtime/handlers/main.yml")).toBeVisible();
});

test("the answer names the hosts, and the lines to look for in a log", async ({ app, page }) => {
  await expect(app.answer).toContainText("never runs on all 3 hosts");
  await expect(page.getByRole("region", { name: "Look for this in your log" })).toContainText(
    "RUNNING HANDLER [runtime : restart runtime] skipping: [node1]",
  );
});

test("a witness can be kept as what-ifs", async ({ app, page }) => {
  await app.paste(OVERRIDES);
  await app.button("Keep as what-ifs").click();
  await expect(page.getByRole("list", { name: "What-ifs" })).toHaveText("web_tls = true");
  await expect(app.whatIf).toHaveCount(0);
  await expect(app.headline).toHaveText(/'reload ngnix'/);
});

test("a fault that takes an override is shown in its witness", async ({ app }) => {
  await app.paste(OVERRIDES);
  await expect(app.headline).toHaveText(/'reload ngnix'/);
  await expect(app.whatIf.getByRole("listitem")).toHaveText(["web_tls is set to true"]);
  await expect(app.selected).toHaveAccessibleName(/reload ngnix: no such handler/);

  await app.button("Back to the plain run").click();
  await expect(app.headline).toHaveText("The one notified handler runs");
  await expect(app.whatIf).toHaveCount(0);
  await expect(app.row(/no such handler/)).toHaveCount(0);
  await expect(app.timeline).toBeFocused();
});

test("choosing another finding replays its own witness", async ({ app }) => {
  await app.paste(OVERRIDES);
  await app.finding(/purge cache/).click();
  await expect(app.headline).toHaveText(/'purge cache'/);
  await expect(app.finding(/purge cache/)).toHaveAttribute("aria-pressed", "true");
  await expect(app.whatIf.getByRole("listitem")).toHaveText(["web_cache is set to true"]);
  await expect(app.selected).toHaveAccessibleName(/purge cache: no such handler/);
});

test("a hint waits behind a handler that is really skipped", async ({ app }) => {
  await app.paste(`- hosts: all
  tasks: [{command: deploy, notify: restart app}]
  handlers:
    - {name: restart app, command: restart, when: false}
    - {name: rotate logs, command: logrotate}`);
  await expect(app.headline).toHaveText("restart app is notified, then skipped");
  await app.finding(/unused-handler/).click();
  await expect(app.headline).toHaveText("rotate logs never runs, because nothing notifies it");
  await app.button("Back to the run's headline").click();
  await expect(app.headline).toHaveText("restart app is notified, then skipped");
});

test("a mistake in flushline.yml is shown with its line, and can be mended", async ({
  app,
  page,
}) => {
  await app.paste(`${THREE_LEVELS}-- flushline.yml --\n# Ours.\nrulez: {}\n`);
  await expect(app.headline).toHaveText(/'restart db'/);
  await page.getByRole("alert").getByRole("button", { name: "flushline.yml:2" }).click();
  await app.editor("flushline.yml").fill("rules: {unused-handler: off}\n");
  await expect(app.findings.getByRole("listitem")).toHaveCount(2);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a check that never ends holds up neither the timeline nor an edit", async ({ app, page }) => {
  // The real worker, which spins where it would post its first findings.
  await page.route(
    "**/worker.js",
    async (route) => {
      const script = await (await route.fetch()).text();
      const stall = `const post = self.postMessage.bind(self);
        self.postMessage = (json) => { while (json.startsWith('{"Checked"')); post(json); };`;
      await route.fulfill({ contentType: "text/javascript", body: `${script}\n${stall}` });
    },
    { times: 1 },
  );
  await page.reload();
  await expect(app.selected).toHaveAccessibleName(/restart runtime/);
  await expect(page.getByRole("status")).toHaveText("Checking…");

  const editor = app.editor("roles/validate/tasks/main.yml");
  await editor.fill(`${await editor.inputValue()}\n`);
  await expect(app.answer).toContainText("error inherited-condition");
});

test("markup in a finding stays text", async ({ app, page }) => {
  const name = "<img src=x onerror=alert(1)><script>alert(1)</script>";
  const tasks = OVERRIDES.replace("reload ngnix", name).replace("Install the certificate", name);
  await app.paste(tasks.replace("when: web_tls", `when: ansible_os_family == '${name}'`));
  for (const part of [app.headline, app.findings, app.why, app.whatIf]) {
    await expect(part).toContainText(name);
  }
  await expect(page.locator("main script, main img")).toHaveCount(0);
});
