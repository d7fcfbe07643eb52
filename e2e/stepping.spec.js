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

test("a row says what becomes of a service, and the last rows what is left", async ({ app }) => {
  await expect(app.row(/Install binary/)).toHaveAccessibleName(/Service runtime becomes stale/);
  await expect(app.row(/handler reload proxy/)).toContainText("proxy reloaded");
  await expect(app.row(/^Changed on disk/).getByRole("gridcell")).toHaveText([
    "node1–3",
    "none",
    "node3",
  ]);
  await app
    .row(/^Left stale/)
    .getByRole("button", { name: "agent on node3" })
    .click();
  await expect(app.selected).toHaveAccessibleName(/Write scrape config/);
});

test("picking a host leaves only what happens there", async ({ app, page }) => {
  const agent = app.timeline.getByRole("columnheader", { name: /restart agent/ });
  await page.keyboard.press("h");
  await expect(agent).toHaveText(/ran$/);
  await expect(app.row(/^Left stale/)).not.toContainText("agent");

  await app.menu("Host shown").selectOption("Only node3");
  await expect(agent).toHaveText(/lost$/);
  await expect(app.row(/Register node/)).toHaveCount(0);
  await app.timeline.press("h");
  await expect(app.menu("Host shown")).toHaveValue("all");
  await expect(agent).toHaveText(/lost on 1 of 3$/);
});

test("the overview goes from mark to mark by key, and anywhere by a click", async ({
  app,
  page,
}) => {
  const overview = page.getByRole("slider", { name: "Overview of the run" });
  for (const [key, step] of [
    ["ArrowLeft", /flush_handlers/],
    ["ArrowLeft", /import_role: runtime/],
    ["End", /End of the play/],
    ["ArrowLeft", /end of tasks/],
  ]) {
    await overview.press(key);
    await expect(overview).toHaveAttribute("aria-valuetext", step);
    await expect(app.selected).toHaveAccessibleName(step);
  }
  await overview.getByTitle("restart agent: lost").click();
  await expect(app.selected).toHaveAccessibleName(/Check firewall zone/);
  await overview.click({ position: { x: 2, y: 15 } });
  await expect(app.selected).toHaveAccessibleName(/play Prepare nodes/);
});

test("n goes round the findings, either way", async ({ app }) => {
  await app.paste(`- hosts: all
  tasks:
    - {stat: {path: /a}, notify: one}
    - {stat: {path: /b}, notify: two}
    - {stat: {path: /c}, notify: three}
  handlers: [{name: one, command: x}, {name: two, command: x}, {name: three, command: x}]`);
  await expect(app.finding(/notify-never-fires/)).toHaveCount(3);
  for (const [key, name] of [
    ["n", "two"],
    ["Shift+N", "one"],
    ["Shift+N", "three"],
  ]) {
    await app.timeline.press(key);
    await expect(app.headline).toContainText(name);
  }
  await app.button("Next finding").click();
  await expect(app.headline).toContainText("one");
});

test("? lists the keys, and gives the focus back", async ({ app, page }) => {
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText("Next, previous flush");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog", { name: "Keys" })).toHaveCount(0);
  await expect(app.timeline).toBeFocused();
});

test("an undecided mark names what it depends on", async ({ app }) => {
  await app.paste(`- hosts: all
  tasks: [{name: Tune, command: x, notify: h, when: ansible_os_family == 'Debian'}]
  handlers: [{name: h, command: x}]`);
  await expect(app.row(/task Tune/)).toContainText("notified? if ansible_os_family == 'Debian'");
  await expect(app.row(/task Tune/)).toHaveAccessibleName(/depends on ansible_os_family/);
});

for (const [name, width, height, lanes] of [
  ["on a phone", 390, 800, 1],
  ["at 200% zoom", 720, 450, 2],
]) {
  test(`${name} the timeline needs no sideways scrolling`, async ({ app, page }) => {
    await page.setViewportSize({ width, height });
    const heads = app.timeline.getByRole("columnheader", { name: /^re(start|load)/ });
    await expect(heads).toHaveCount(lanes);
    await expect(heads.first()).toContainText("restart runtime");
    expect(await app.timeline.evaluate((grid) => grid.scrollWidth - grid.clientWidth)).toBe(0);
    await app.timeline.press("Home");
    await expect(app.selected).toBeInViewport();
  });
}

test("the arrow keys work after a click on a lane's head or a step button", async ({
  app,
  page,
}) => {
  for (const button of [
    app.timeline.getByRole("button", { name: /reload proxy/ }),
    app.button("Previous step"),
  ]) {
    const before = await app.selected.getAttribute("aria-label");
    await button.click();
    await expect(app.selected).not.toHaveAttribute("aria-label", before);
    const clicked = await app.selected.getAttribute("aria-label");
    await page.keyboard.press("ArrowUp");
    await expect(app.selected).not.toHaveAttribute("aria-label", clicked);
  }
});

test("a switch keeps the host and the rows that are shown", async ({ app }) => {
  await app.button("Every step").click();
  await app.menu("Host shown").selectOption("Only node3");
  await app.flip("--force-handlers");
  await expect(app.handlers).not.toContainText("lost");
  await expect(app.button("Every step")).toHaveAttribute("aria-pressed", "true");
  await expect(app.menu("Host shown").locator(":checked")).toHaveText("Only node3");
});
