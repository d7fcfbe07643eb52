import { expect } from "@playwright/test";
import { test } from "./playground.js";

const region = (page, name) => page.getByRole("region", { name, exact: true });
const shifts = (page) =>
  page.getByRole("list", { name: "Handlers that differ" }).getByRole("listitem");

test("a fix is shown with its replay, and its patch is copied", async ({ app, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const fix = region(page, "Fix");
  await expect(fix.getByRole("deletion")).toHaveText("- import_role:");
  await expect(fix.getByRole("insertion")).toHaveText("+ include_role:");
  await expect(fix).toContainText("Replayed: skipped on all → ran on all");
  await app.button("Copy patch").click();
  await expect(fix).toContainText("Copied");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
    /^--- a\/roles\/validate\/tasks\/main.yml\n.*\n- {2}import_role:\n\+ {2}include_role:\n/s,
  );
});

test("applying a fix compares the runs, and can be undone", async ({ app, page }) => {
  await app.button("Apply and compare").click();
  await expect(app.headline).toHaveText("1 fixed, 0 new");
  await expect(shifts(page).first()).toContainText(/restart runtime.*skipped on all → ran on all/);
  await expect(region(page, "Comparison")).toContainText("now comes before reload proxy");
  await expect(app.findings).not.toContainText("inherited-condition");

  await app.button("Undo the fix").click();
  await expect(app.headline).toHaveText("restart runtime is notified but never runs");
  await expect(region(page, "Comparison")).toHaveCount(0);
});

test("a fix is compared in the witness of its finding", async ({ app, page }) => {
  await app.paste(`-- site.yml --
- {hosts: all, roles: [web]}
-- roles/web/defaults/main.yml --
web_tls: false
-- roles/web/tasks/main.yml --
- name: Install the certificate
  copy: {content: x, dest: /etc/site.pem}
  when: web_tls
  notify: reload ngnix
-- roles/web/handlers/main.yml --
- {name: reload nginx, service: {name: nginx, state: reloaded}}
`);
  await expect(app.headline).toHaveText(/'reload ngnix'/);
  await expect(region(page, "Fix")).toContainText("Only a suggestion");
  await app.button("Apply and compare").click();
  await expect(app.headline).toHaveText(/^\d fixed, 0 new/);
  await expect(app.whatIf).toContainText("web_tls is set to true");
  await expect(shifts(page).filter({ hasText: "not notified → ran" })).toHaveText(/^reload nginx/);
});

test("a pinned run is compared with another scenario", async ({ app, page }) => {
  await app.useTool("Pin this run");
  await expect(app.headline).toHaveText("0 fixed, 0 new");
  await expect(region(page, "Comparison")).toContainText("Nothing differs yet");

  await app.flip("--force-handlers");
  await expect(app.headline).toHaveText("1 fixed, 0 new");
  await expect(shifts(page)).toHaveText([/restart agent.*lost on 1 of 3.* → ran on all/]);

  await app.finding(/inherited-condition/).click();
  await expect(app.headline).toHaveText(/^restart runtime/);
  await app.button("Back to the comparison").click();
  await expect(app.headline).toHaveText("1 fixed, 0 new");
  await app.button("Stop comparing").click();
  await expect(app.headline).toHaveText(/^restart runtime/);
});

test("edits are compared with the run before them, pinned or not", async ({ app, page }) => {
  await app.why.getByRole("button", { name: "roles/runtime/handlers/main.yml:1" }).click();
  await app.editor("roles/runtime/handlers/main.yml").fill("- {name: other, ping: }\n");
  await expect(app.headline).toHaveText(/no handler matches/);
  await app.useTool("Compare with the run before my edits");
  await expect(page.getByRole("list", { name: "New", exact: true })).toContainText(
    "no handler matches",
  );
  await expect(page.getByRole("list", { name: "Fixed" })).toHaveCount(0);
});

test("another release is compared", async ({ app, page }) => {
  await app.paste(`-- site.yml --
- hosts: all
  tasks: [{include: a.yml}]
  handlers: [{name: restart, command: x}]
-- a.yml --
- {command: x, notify: restart}
`);
  await expect(app.handlers).toContainText("restart");
  await expect(region(page, "Run")).toContainText("ansible-core 2.15");
  await app.useTool("ansible-core 2.16");
  await expect(app.headline).toHaveText("0 fixed, 1 new");
  await expect(region(page, "Comparison")).toContainText("Release: 2.15 → 2.16");
  await expect(app.answer).toContainText("aborted");
  await app.button("Stop comparing").click();
  await expect(app.button(/^Scenario.*core 2\.15/)).toBeVisible();
  await expect(app.menu("Release")).toHaveValue("");
});

test("a run that no longer gets to the fault fixes nothing", async ({ app, page }) => {
  await app.useTool("Pin this run");
  await app.choose("By default", { label: "Nothing changes" });
  await expect(page.getByRole("list", { name: "Unproven" })).toContainText("restart runtime");
  await expect(app.headline).toHaveText("0 fixed, 0 new");
  await expect(app.answer).not.toHaveClass(/good/);

  await app.choose("By default", { index: 0 });
  await expect(page.getByRole("list", { name: "Unproven" })).toHaveCount(0);
  await app.row(/Install binary/).click();
  await app.step.getByRole("button", { name: "fails" }).click();
  await expect(app.headline).toHaveText("0 fixed, 1 new");
  await expect(app.answer).toContainText("Install binary fails on all 3 hosts");
});

test("a Salt witness names its pillar, and a comparison keeps it", async ({ app }) => {
  await app.paste(`-- app.sls --
/etc/app/app.conf:
  file.managed:
    - contents: x
{% if salt['pillar.get']('app:tls', False) %}
/etc/app/tls.conf:
  file.managed:
    - contents: x
{% endif %}
app:
  service.running:
    - watch:
      - file: /etc/app/app.conf
`);
  await expect(app.whatIf).toContainText(/Not the plain run.*the pillar is {"app": {"tls": true}}/);
  await app.useTool("Pin this run");
  await expect(app.whatIf).toContainText(/Like the baseline.*the pillar is/);
});

test("no arrow shows through a label", async ({ app, page }) => {
  await app.button("Apply and compare").click();
  await expect(page.locator(".before .labels").first()).toBeVisible();
  const backgrounds = await page
    .locator(".labels")
    .evaluateAll((labels) => labels.map((it) => getComputedStyle(it).backgroundColor));
  expect(backgrounds.filter((colour) => /rgba|\//.test(colour))).toEqual([]);
});
