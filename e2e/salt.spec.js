import { expect } from "@playwright/test";
import { expectAccessible } from "./axe.js";
import { test } from "./playground.js";
import { address, share } from "./sharing.js";

const STATES = `/etc/nginx/nginx.conf:
  file.managed:
    - source: salt://nginx.conf
{% if pillar.get('watch', true) %}
nginx:
  service.running:
    - watch:
      - file: /etc/nginx/nginx.conf
{% endif %}
`;

test("a pasted SLS file is run in Salt's words, with Salt's inputs", async ({ app, page }) => {
  await app.paste(STATES);
  await expect(app.headline).toHaveText("The one triggered reaction runs");
  await expect(app.timeline.getByRole("columnheader").first()).toHaveText("State");
  await expect(app.menu("Inventory")).toHaveCount(0);
  await expectAccessible(page);

  await app.choose("Release", "Salt 3006");
  await app.setUp("Pillar and grains");
  await page.getByRole("textbox", { name: "Pillar", exact: true }).fill("{watch: false}");
  await app.button("Apply").click();
  await expect(app.headline).toHaveText(/^No reaction is triggered/);
  await app.openTools();
  await expect(page.getByRole("dialog")).toContainText(
    "flushline trace pasted.sls --salt-version 3006 --pillar '{watch: false}'",
  );
});

test("settings may name a rule of Salt's in an Ansible project", async ({ app, page }) => {
  await app.paste(`-- flushline.yml --
rules: {unknown-target: off, unknown-handler: warning}
-- site.yml --
- {hosts: all, tasks: [{command: x, notify: restart bd}]}`);
  await expect(app.answer).toContainText("warning unknown-handler");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a failed step strands a flag, and that travels in a link", async ({ app, page }) => {
  await app.menu("Project").selectOption("A failed bootstrap leaves its flag behind");
  await expect(app.answer).toContainText("warning cleanup-skipped-on-failure");
  await expect(app.row("reaction not run: clear-flag")).toBeVisible();
  await expect(page.getByRole("complementary")).not.toContainText("TASK [");
  const headline = await app.headline.innerText();

  await page.goto(await address(await share(app)));
  await expect(app.menu("Project").locator(":checked")).toHaveText(/^Link: /);
  await expect(app.headline).toHaveText(headline.replace("bootstrapping", "word1"));
});

test("a Salt run has none of Ansible's words, and no what-if that does nothing", async ({
  app,
  page,
}) => {
  await app.paste(`${STATES}ready:\n  test.succeed_with_changes: []\n`);
  await expect(app.headline).toHaveText(/reaction/);
  await app.button("Every step").click();
  await app.row(/ready/).click();
  await expect(app.step).toContainText("ready");
  await expect(app.button("fails")).toHaveCount(0);
  expect(await page.getByRole("main").ariaSnapshot()).not.toMatch(/Next flush|Handlers|in role/);
  await app.button("Table").click();
  await expect(page.getByRole("dialog", { name: "Reactions by host" })).toBeVisible();
});
