import { expect } from "@playwright/test";
import { test } from "./playground.js";

const range = (length) => Array.from({ length }, (_, number) => number);

/** Twelve roles of 50 tasks and a handler each. An import's condition lands on that of a 13th. */
function project() {
  const role = (number) => [
    `-- roles/r${number}/tasks/main.yml --`,
    ...range(49).map((task) => `- {name: Look at ${number}.${task}, ping: }`),
    `- {name: Configure ${number}, command: x, notify: reload ${number}}`,
    `-- roles/r${number}/handlers/main.yml --`,
    `- {name: reload ${number}, command: x}`,
  ];
  const roles = range(12).map((number) => `r${number}`);
  return [
    "-- site.yml --",
    "- name: Build the cluster",
    "  hosts: all",
    `  roles: [${roles.slice(0, 6)}, validate, ${roles.slice(6)}, runtime]`,
    ...range(12).flatMap(role),
    "-- roles/validate/tasks/main.yml --",
    "- {import_role: {name: runtime}, when: runtime_reset}",
    "-- roles/validate/defaults/main.yml --",
    "runtime_reset: false",
    "-- roles/runtime/tasks/main.yml --",
    ...range(40).map((task) => `- {name: Install ${task}, command: x, notify: restart runtime}`),
    "-- roles/runtime/handlers/main.yml --",
    "- {name: restart runtime, command: x}",
  ].join("\n");
}

test.describe("a run of 700 steps", () => {
  test.beforeEach(async ({ app }) => {
    await app.paste(project());
    await expect(app.button("This finding")).toHaveAttribute("aria-pressed", "true");
  });

  test("opens on the finding's chain, with its cause and its effect in view", async ({ app }) => {
    expect(Number(await app.timeline.getAttribute("aria-rowcount"))).toBeLessThan(15);
    await expect(app.row(/import import_role: runtime/)).toBeInViewport({ ratio: 1 });
    await expect(app.selected).toHaveAccessibleName(/handler restart runtime/);
    await expect(app.selected).toBeInViewport({ ratio: 1 });

    await app.row(/in 6 roles, 6 notify/).click();
    await app.row(/50 tasks in r2, 1 notifies/).click();
    await expect(app.row(/task Look at 2\.0 /)).toHaveAttribute("aria-level", "3");
  });

  test("draws only the rows in view, under their play and role", async ({ app }) => {
    await app.button("Every step").click();
    await expect(app.selected).toHaveAccessibleName(/handler restart runtime/);
    await expect(app.selected).toBeInViewport();
    await app.timeline.evaluate((grid) => grid.scrollTo(0, grid.scrollHeight / 4));
    await expect(app.timeline.getByRole("columnheader", { name: "Task" })).toContainText(
      /Build the cluster.*r3/,
    );
    expect(await app.row(/./).count()).toBeLessThan(60);
    await app.timeline.press("Home");
    await expect(app.row(/task Look at 0\.3 /)).toBeInViewport();
  });

  test("the other handlers open as a table, which leads to each", async ({ app, page }) => {
    await app.timeline.getByRole("button", { name: "12 others ran" }).click();
    const table = page.getByRole("dialog", { name: "Handlers by host" });
    await expect(table.getByRole("row", { name: /restart runtime/ })).toContainText("skipped");
    await table.getByRole("button", { name: "reload 7" }).click();
    await expect(app.selected).toHaveAccessibleName(/handler reload 7/);
    await expect(app.timeline).toBeFocused();
  });

  test("the search goes through folds, and round", async ({ app, page }) => {
    await app.timeline.press("/");
    await page.keyboard.type("configure 1");
    const matches = page.getByRole("search").locator("[aria-live]");
    await expect(matches).toHaveText("3 steps");
    for (const [key, task, place] of [
      ["Enter", /Configure 1 /, "1 of 3"],
      ["Enter", /Configure 10 /, "2 of 3"],
      ["Shift+Enter", /Configure 1 /, "1 of 3"],
      ["Shift+Enter", /Configure 11 /, "3 of 3"],
    ]) {
      await page.keyboard.press(key);
      await expect(app.selected).toHaveAccessibleName(task);
      await expect(app.selected).toBeInViewport();
      await expect(matches).toHaveText(place);
    }
    await page.keyboard.type(" nowhere");
    await expect(matches).toHaveText("no match");
    await page.keyboard.press("Escape");
    await expect(app.timeline).toBeFocused();
  });
});

test("batches that go alike fold, and many hosts are counted", async ({ app }) => {
  await app.paste(`-- site.yml --
- hosts: all
  serial: 5
  tasks:
    - {name: Configure, command: x, notify: restart}
    - {name: Check, assert: {that: inventory_hostname != 'web18'}}
  handlers: [{name: restart, command: x}]
-- hosts --
web[1:20]`);
  await expect(app.selected).toHaveAccessibleName(/Check.*restart: lost on web18/);
  await expect(app.selected.getByTitle("failed on web18")).toHaveText("1");
  await expect(app.selected.getByTitle(/^ok on web16/)).toHaveText("4");
  await app.row(/2 batches like batch 1 of 4: web6/).click();
  await expect(app.row(/1 batch like batch 1 of 4: web11/)).toBeVisible();
});
