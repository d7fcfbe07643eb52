import { expect } from "@playwright/test";
import { test } from "./playground.js";

const project = (play, task) => `-- hosts --
[staging]
n1
n2
[production]
n3
-- site.yml --
- ${play}
  gather_facts: false
  tasks:
    - {name: Write app.conf, copy: {content: x, dest: /etc/app.conf}, notify: restart app, ${task}}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
`;

test("a handler that nothing notifies has its lane and its reason", async ({ app }) => {
  await app.paste(project("hosts: staging", "changed_when: false"));
  await expect(app.handlers).toContainText(/0 of 1 notified.*restart app.*not notified/);
  await expect(app.timeline.getByRole("columnheader").last()).toContainText("restart app");
  await app.handlers.getByRole("button").click();
  await expect(app.why).toContainText("Write app.conf");
});

test("delegation shows in the step's row and details", async ({ app }) => {
  await app.paste(project("hosts: n1", "delegate_to: n3"));
  await app.row(/task Write app.conf/).click();
  await expect(app.selected).toContainText("n1 → n3");
  await expect(app.step).toContainText("Delegated: n1 → n3");
});

test("a rule of Ansible's that may surprise is explained", async ({ app, page }) => {
  await app.paste(project("hosts: staging\n  serial: 1", "tags: app"));
  await expect(page.getByRole("region", { name: "Good to know" })).toContainText(/batch/);
});

test("a variable that the run needs is asked for, with the project's values", async ({
  app,
  page,
}) => {
  await app.paste(project('hosts: "{{ env }}"', "tags: app"));
  const question = page.getByRole("region", { name: "Missing variable env" });
  await question.getByRole("button", { name: "production" }).click();
  await expect(page.getByRole("status")).toHaveText("1 host: n3");
  await expect(question).toHaveCount(0);

  await app.button(/^Remove what-if: env/).click();
  await question.getByRole("textbox").fill("staging");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("status")).toHaveText("2 hosts: n1, n2");
});

test("a mistyped variable has no effect", async ({ app, page }) => {
  await app.setUp("+ Add");
  await page.getByRole("textbox", { name: "Variable" }).fill("runtime_rest");
  await page.getByRole("textbox", { name: "Value", exact: true }).fill("true");
  await app.button("Set it").click();
  await expect(page.getByRole("list", { name: "What-ifs" })).toHaveText(/^No effect: runtime_rest/);
});

test("a Salt failure is told without a flush", async ({ app }) => {
  await app.paste(`-- app.sls --
/etc/app.conf:
  file.managed: [{contents: x}]
migrate-db:
  cmd.run: [{name: migrate}]
app:
  service.running: [{watch: [{file: /etc/app.conf}]}, {require: [{cmd: migrate-db}]}]
`);
  await app.button("Every step").click();
  await app
    .row(/migrate/)
    .first()
    .click();
  await app.step.getByRole("button", { name: "fails" }).click();
  await expect(app.answer).toContainText(/migrate.*fail/);
  await expect(app.answer).not.toContainText("flush");
});
