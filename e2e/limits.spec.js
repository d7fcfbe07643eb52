// A worker's stack is far smaller than the CLI's, so the deepest input of each kind is run here too.
import { expect } from "@playwright/test";
import { test } from "./playground.js";

const lines = (count, line) => Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");
const play = (task) => `-- site.yml --
- hosts: all
  handlers: [{name: h, command: x}]
  tasks:
    - {command: x, notify: h}
    - ${task}
`;
const chain = (keyword, last) =>
  `${lines(395, (at) => `-- ${at}.yml --\n- ${keyword}: ${at + 1}.yml`)}-- 395.yml --\n- ${last}\n`;
const PRINT = 'debug: {msg: "{{ k0 }}"}';
const variables = (template) =>
  `-- group_vars/all.yml --\n${lines(500, (at) => `k${at}: "${template(`k${at + 1}`)}"`)}`;
const NESTED = "templates nest more than 400 levels deep";

for (const [what, project, named] of [
  ["YAML", play("[".repeat(5000)), "nested more than 100 levels deep"],
  ["variables", play(PRINT) + variables((next) => `{{ ${next} }}`), NESTED],
  [
    "look-ups at the end of imports",
    play("import_tasks: 0.yml") +
      chain("import_tasks", 'import_tasks: "{{ k0 }}"') +
      variables((next) => `{{ lookup('vars', '${next}') }}`),
    "The one notified handler runs",
  ],
  ["look-ups", play(PRINT) + variables((next) => `{{ lookup('vars', '${next}') }}`), NESTED],
  [
    "macros",
    play('debug: {msg: "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"}'),
    "templates nest more than 400",
  ],
  ["an expression", play(`debug: {msg: "{{ 1${" + 1".repeat(50_000)} }}"}`), "200 levels deep"],
  ["negations", play(`debug: {msg: "{{ ${"not ".repeat(50_000)}1 }}"}`), "200 levels deep"],
  [
    "branches",
    play(`debug: {msg: "{% if a %}${"{% elif a %}".repeat(15_000)}{% endif %}"}`),
    "200 branches",
  ],
  [
    "imports",
    play("import_tasks: 0.yml") +
      chain("import_tasks", `${"{block: [".repeat(9)}{command: x}${"]}".repeat(9)}`),
    "nest more than 400 levels deep",
  ],
  [
    "includes",
    play("include_tasks: 0.yml") + chain("include_tasks", "include_tasks: 0.yml"),
    "leads back to itself",
  ],
]) {
  test(`too deep a nesting of ${what} gets an answer`, async ({ app, page }) => {
    await app.paste(project);
    await expect(page.locator("body")).toContainText(named, { timeout: 40_000 });
    await expect(page.getByRole("status").filter({ hasText: "Checking" })).toHaveCount(0);
    await expect(page.locator("body")).not.toContainText("crashed");
  });
}
