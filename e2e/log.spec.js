import { expect } from "@playwright/test";
import { test } from "./playground.js";

const PROJECT = `-- site.yml --
- hosts: web
  gather_facts: false
  tasks:
    - name: Write site.conf
      copy: {content: x, dest: /etc/nginx/site.conf}
      notify: reload nginx
    - {name: Migrate, command: migrate}
  handlers:
    - {name: reload nginx, service: {name: nginx, state: reloaded}}
`;

const LOG = `PLAY [web] *********************************************************************

TASK [Write site.conf] *********************************************************
changed: [web1]
changed: [web2]

TASK [Migrate] *****************************************************************
changed: [web1]
fatal: [web2]: FAILED! => {"changed": true, "rc": 1}

RUNNING HANDLER [reload nginx] *************************************************
changed: [web1]

PLAY RECAP *********************************************************************
`;

const chips = (page) => page.getByRole("list", { name: "What-ifs" }).getByRole("listitem");
const logField = (page) => page.getByRole("textbox", { name: "Log of the run" });

test.beforeEach(async ({ app }) => {
  await app.paste(PROJECT);
  await expect(app.handlers).toContainText("reload nginx");
});

async function explain(app, log) {
  await app.useTool("Explain my run…");
  await logField(app.page).fill(log);
  await app.button("Explain").click();
}

test("a log says why a handler did not run, and a retry does not mend it", async ({
  app,
  page,
}) => {
  await explain(app, LOG);
  await expect(app.headline).toHaveText("reload nginx is notified, but lost on web2");
  await expect(app.selected).toHaveAccessibleName(/Migrate.*Failed on web2/);
  await expect(page.getByRole("region", { name: "Run", exact: true })).toContainText("log agrees");

  await app.setUp("Run it again");
  await expect(app.headline).toHaveText(/^Running it again still leaves .*1 handler unrun/);
  await expect(page.getByRole("region", { name: "Second run" })).toContainText(
    "reload nginx on web2",
  );
  await expect(chips(page)).toHaveText(["As in your log", "Second run"]);
  await app.openTools();
  await expect(page.getByRole("dialog")).toContainText("site.yml --from-log ansible.log --again");
  await page.keyboard.press("Escape");

  await app.button("Remove what-if: Second run").click();
  await app.button("Remove what-if: As in your log").click();
  await expect(app.headline).toHaveText("The one notified handler runs");
});

test("a handler that the logged run never notifies is explained too", async ({ app }) => {
  await explain(app, "PLAY [web] ***\nTASK [Write site.conf] ***\nok: [web1]\n");
  await expect(app.headline).toHaveText("No handler is notified");
  await expect(app.answer).toContainText(
    "reload nginx is not notified. “Write site.conf” is ok, and only a task that reports a change notifies.",
  );
  await expect(app.selected).toHaveAccessibleName(/Write site.conf/);
});

test("where log and simulation disagree, that is listed", async ({ app, page }) => {
  await explain(app, LOG.replace(/RUNNING HANDLER.*\n.*\n/, ""));
  await expect(page.getByRole("main")).toContainText("differs from the simulation in 1 place");
  const list = page.getByRole("list", { name: "Disagreements" });
  await expect(list).toContainText(/reload nginx on web1.*Line \d+ of the log/);
  await list.getByRole("button", { name: /^step/ }).click();
  await expect(app.selected).toHaveAccessibleName(/handler reload nginx/);
});

test("the log of another playbook is refused, and kept", async ({ app, page }) => {
  const other = "PLAY [db] ***\nTASK [Vacuum] ***\nok: [db1]\n";
  await explain(app, other);
  await expect(page.getByRole("alert")).toContainText("The log is not used");
  await expect(chips(page)).toHaveText([/^No effect/]);
  await app.button("Show the log").click();
  await expect(logField(page)).toHaveValue(other);
});

test("a log in the dialog for projects is taken to its own", async ({ app, page }) => {
  await app.paste(LOG);
  await expect(logField(page)).toHaveValue(LOG);
  await app.button("Explain").click();
  await expect(app.headline).toHaveText("reload nginx is notified, but lost on web2");
});

test("the release menu names the release of the log", async ({ app }) => {
  await explain(app, `ansible-playbook [core 2.19.1]\n${LOG}`);
  await expect(app.menu("Release").locator(":checked")).toHaveText("core 2.19 (from the log)");
});
