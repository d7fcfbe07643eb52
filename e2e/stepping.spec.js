import { expect } from "@playwright/test";
import { test } from "./playground.js";

test("the keys step, fold and jump without a click first", async ({ app, page }) => {
  for (const [key, row] of [
    ["ArrowUp", /handler reload proxy/],
    ["k", /flush .*in role proxy/],
    ["[", /Install binary.*restart runtime: notified/],
    ["j", /Write config.toml.*notified again/],
    ["ArrowDown", /2 tasks in runtime, nothing notified/],
    ["ArrowRight", /2 tasks in runtime/],
    ["ArrowRight", /Create the data folder/],
    ["ArrowLeft", /2 tasks in runtime/],
    ["f", /flush .*in role proxy/],
    ["Home", /play Prepare nodes/],
  ]) {
    await page.keyboard.press(key);
    await expect(app.selected).toHaveAccessibleName(row);
  }
  await expect(app.row(/2 tasks in runtime, nothing/)).toHaveAttribute("aria-expanded", "true");
});

test("a step shows its source and what is pending", async ({ app }) => {
  await app.row(/Write proxy.conf/).click();
  await expect(app.step).toContainText("dest: /etc/proxy.conf");
  await expect(app.editor("roles/proxy/tasks/main.yml")).toBeVisible();
  await expect(app.pending.getByRole("listitem")).toHaveText([
    /^restart runtime is pending on all 3 hosts/,
    /^reload proxy is pending on all 3 hosts/,
  ]);
});

test("a long run opens on its answer and draws only the rows in view", async ({ app, page }) => {
  const numbers = Array.from({ length: 400 }, (_, number) => number);
  const tasks = numbers.map((n) => `  - {name: task ${n}, command: x, notify: h${n}}`);
  const handlers = numbers.map((n) => `  - {name: h${n}, command: x, when: ${n !== 250}}`);
  await app.paste(["- hosts: all", "  tasks:", ...tasks, "  handlers:", ...handlers].join("\n"));
  await expect(app.headline).toHaveText("h250 is notified, then skipped");
  expect(await app.row(/./).count()).toBeLessThan(15);

  await app.button("Every step").click();
  await expect(app.selected).toHaveAccessibleName(/handler h250/);
  await expect(app.selected).toBeInViewport();
  expect(await app.row(/./).count()).toBeLessThan(120);
  await app.timeline.focus();
  await page.keyboard.press("Home");
  await expect(app.row(/task task 3\./)).toBeInViewport();
});
