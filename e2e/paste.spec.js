import { expect } from "@playwright/test";
import { expectAccessible } from "./axe.js";
import { test } from "./playground.js";

const TASKS = `- name: Write app.conf
  copy: {content: x, dest: /etc/app.conf}
  notify: restart app
- name: Migrate
  command: migrate
`;
const HANDLERS = `- name: restart app
  service: {name: app, state: restarted}
`;
const LOG = `PLAY [all] ***
TASK [Write app.conf] ***
changed: [web1]
TASK [Migrate] ***
fatal: [web1]: FAILED! => {"rc": 1}
PLAY RECAP ***
`;
const RUNS = "The one notified handler runs";

const fenced = (text) => `\`\`\`\n${text}\`\`\`\n`;
const QUESTION = `My service is not restarted. I have this:

${fenced(TASKS)}
and this:

${fenced(HANDLERS)}`;

const region = (page, name) => page.getByRole("region", { name });
const project = (app) => app.menu("Project").locator(":checked");

test("tasks ask for their handlers, and a second paste joins them", async ({ app, page }) => {
  await app.paste(TASKS);
  await expect(region(page, "Missing handlers")).toContainText("restart app");
  await expect(app.answer).not.toHaveClass(/bad/);
  await app.button("Paste the handlers…").click();
  await page.getByRole("textbox", { name: "Text to analyse" }).fill(HANDLERS);
  await app.button("Analyse").click();
  await expect(app.headline).toHaveText(RUNS);
  await expect(project(app)).toHaveText("Paste");

  await app.button("Open it as a new draft instead").click();
  await expect(project(app)).toHaveText("Paste 2");
  await app.button("Add it to “Paste” instead").click();
  await expect(app.headline).toHaveText(RUNS);
  await expect.poll(async () => (await app.stored()).length).toBe(1);
  await app.button("Undo: Added a paste").click();
  await expect(region(page, "Missing handlers")).toBeVisible();
});

test("placeholders stand in for handlers that were not pasted", async ({ app, page }) => {
  await app.paste(TASKS.replace("restart app", '"app: restart"'));
  await app.button("Add placeholders").click();
  await expect(app.headline).toHaveText(RUNS);
  await expect(region(page, "Missing handlers")).toHaveCount(0);
});

test("a question is shown part by part, and one click corrects a part", async ({ app, page }) => {
  await app.paste(QUESTION);
  await expect(app.headline).toHaveText(RUNS);
  await expect(region(page, "Your paste")).toContainText(
    /restart app.*handlers.*another part notifies it/,
  );
  await expectAccessible(page);

  await app
    .button(/^Use lines .* as notes$/)
    .last()
    .click();
  await expect(region(page, "Missing handlers")).toBeVisible();
  await app
    .button(/^Use lines .* as .*handlers/)
    .last()
    .click();
  await expect(app.headline).toHaveText(RUNS);
  await expect.poll(async () => (await app.stored()).length).toBe(1);
});

test("an edit ends the corrections, which would discard it", async ({ app, page }) => {
  await app.paste(QUESTION);
  await expect(app.headline).toHaveText(RUNS);
  await app.editor("").fill(HANDLERS.replace("restarted", "reloaded"));
  await expect(region(page, "Your paste")).toHaveCount(0);
});

test("the log in a question is used", async ({ app }) => {
  const indented = (text) => text.replace(/^(?=.)/gm, "    ");
  const playbook = `- hosts: all\n  tasks:\n${indented(TASKS)}  handlers:\n${indented(HANDLERS)}`;
  await app.paste(`I run this:\n\n${fenced(playbook)}\nIt prints:\n\n${fenced(LOG)}`);
  await expect(app.button("Remove what-if: As in your log")).toBeVisible();
  await expect(app.headline).toHaveText(/^restart app is notified, but never runs/);
});

test("the flags of a pasted command apply to the run", async ({ app }) => {
  await app.paste(`${QUESTION}\nI run \`ansible-playbook site.yml --tags other\`.`);
  await expect(app.headline).toHaveText(/^No handler is notified/);
  await expect(app.answer).toContainText("left out by the tags");
});
