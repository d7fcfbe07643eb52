import { expect } from "@playwright/test";
import { test } from "./playground.js";

test("the page opens on a broken example with its answer showing", async ({ app }) => {
  await expect(app.headline).toHaveText("restart runtime is notified but never runs");
  await expect(app.answer).toContainText("error inherited-condition");
  await expect(app.answer).toContainText("when: runtime_reset");
  await expect(app.selected).toHaveAccessibleName(/restart runtime.*Skipped on all 3 hosts/);
  await expect(app.why).toContainText("the import of runtime");
  await expect(app.why).toContainText("runtime_reset = false", { ignoreCase: true });
  await expect(app.editor("roles/validate/tasks/main.yml")).toHaveValue(/when: runtime_reset/);
});

for (const [example, headline] of [
  ["A health check passes against the old process", /checks the old crio/],
  ["Removing a package masks the unit that replaces it", /^containerd /],
  ["A release waits for a pod that cannot start", /Install|wait/i],
  ["One setting restarts every database at once", /^postgresql restarts on .*all at once/],
  ["A failure drops a pending reload", /^reload nginx is lost when .*Check the owner/],
  ["A misspelt handler stops the run", /^no handler matches 'restart postgresql'/],
  ["A role that depends on facts", "restart chrony may be skipped"],
  ["A rolling update that works", "Both notified handlers run"],
]) {
  test(`the example "${example}" shows what it promises`, async ({ app }) => {
    await app.menu("Project").selectOption({ label: example });
    await expect(app.headline).toHaveText(headline);
  });
}

test("choosing another handler tells its story", async ({ app }) => {
  await app.handlers.getByRole("button", { name: /restart agent/ }).click();
  await expect(app.headline).toHaveText("restart agent is notified, but lost on node3");
  await expect(app.selected).toHaveAccessibleName(/Check firewall zone.*Failed on node3/);
});

test("an edit is analysed, and outlives a visit to another project", async ({ app }) => {
  const editor = app.editor("roles/validate/tasks/main.yml");
  await editor.fill((await editor.inputValue()).replace("import_role", "include_role"));
  await expect(app.row(/handler restart runtime/)).toHaveAccessibleName(/Changed on all 3 hosts/);
  await expect(editor).toBeFocused();

  await app.menu("Project").selectOption({ label: "A rolling update that works" });
  await app.menu("Project").selectOption({ label: "A restart that never runs (edited)" });
  await expect(app.headline).toHaveText(/^restart agent/);
});

test("a worker that crashes is reported, and replaced", async ({ page }) => {
  const crash = { contentType: "text/javascript", body: "onmessage = () => { throw 'boom'; };" };
  await page.route("**/worker.js", (route) => route.fulfill(crash), { times: 1 });
  await page.goto(".");
  const answer = page.getByRole("region", { name: "Answer" });
  await expect(answer).toContainText(/crashed.*boom/);
  await page
    .getByRole("combobox", { name: "Project" })
    .selectOption("A failure drops a pending reload");
  await expect(answer).toContainText("reload nginx");
});

test("on a phone the answer fits, and the source is one tap away", async ({ app, page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await expect(app.headline).toBeInViewport();
  await expect(app.timeline.getByRole("columnheader")).toHaveText([/Task/, /restart runtime/]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await app.answer.getByRole("button", { name: "roles/validate/tasks/main.yml:14" }).click();
  await expect(app.editor("roles/validate/tasks/main.yml")).toBeVisible();
});

test("the gallery is one list, and finds what it suggests", async ({ app, page }) => {
  await app.button("Examples").click();
  const gallery = page.getByRole("dialog", { name: "Examples" });
  const hidden = (lists) => lists.map((list) => list.scrollHeight - list.clientHeight);
  expect(await gallery.getByRole("list").evaluateAll(hidden)).toEqual([0, 0, 0, 0]);
  await gallery.getByRole("searchbox").fill("serial");
  await expect(app.button("A rolling update that works")).toBeVisible();
  await expect(app.button("A restart that never runs")).toHaveCount(0);
});

test("on a phone, the fixed form opens in the same pane", async ({ app, page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await app.button("Source").click();
  await app.button("Fixed").click();
  await expect(app.button("Fixed")).toHaveAttribute("aria-pressed", "true");
  await expect(app.files).toBeVisible();
});

test("after a second run, the editor shows the selected step", async ({ app }) => {
  await app.setUp("Run it again");
  await expect(app.headline).toHaveText(/^Running it again/);
  const place = await app.step.locator(".place").first().getAttribute("title");
  await expect(app.editor(place.split(":")[0])).toBeVisible();
});
