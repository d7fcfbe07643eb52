import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { test as base, expect } from "@playwright/test";
import { expectAccessible } from "./axe.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const CLI = process.env.FLUSHLINE ?? `${ROOT}target/debug/flushline`;
const example = (name) => readFileSync(`${ROOT}www/examples/${name}.txt`, "utf8");
const OPENING = example("inherited-condition");

const HOSTILE = [
  "<script>document.title='run'</script>",
  `"><img src=x onerror=document.title='run'>`,
  "]]> </style> <!--",
  "`a` | &amp; | ``b",
];
const hostileProject = JSON.stringify([
  {
    hosts: "all",
    tasks: [
      ...HOSTILE.map((name) => ({ name, command: "x", notify: [HOSTILE[0]] })),
      { meta: "end_play" },
    ],
    handlers: [{ name: HOSTILE[0], command: "x" }],
  },
]);

/** Gives what the command prints for a project. Findings give status 1. */
function flushline(call, input) {
  const command = [...call.split(" "), "-"];
  const env = { ...process.env, FLUSHLINE_SITE: "" };
  try {
    return execFileSync(CLI, command, { cwd: ROOT, env, input, stdio: "pipe" });
  } catch (error) {
    if (error.status !== 1) throw error;
    return error.stdout;
  }
}

const test = base.extend({
  /** Opens a report from the disk. It must load nothing else, and break no policy. */
  open: async ({ page }, use, info) => {
    const [opened, trouble] = [[], []];
    page.on("request", (it) => opened.includes(it.url()) || trouble.push(it.url()));
    page.on("console", (it) => it.type() === "error" && trouble.push(it.text()));
    page.on("pageerror", (error) => trouble.push(error.message));
    await use(async (call, project) => {
      const file = info.outputPath(`report-${opened.length}.${call.split(" ").at(-1)}`);
      writeFileSync(file, flushline(call, project));
      opened.push(pathToFileURL(file).href);
      await page.goto(opened.at(-1));
    });
    expect(trouble).toEqual([]);
  },
});

const selected = (page) => page.locator("article:visible .selected > summary");
const inspector = (page) => page.getByRole("region", { name: "Selected step" });

test("a report opens on the answer, and the keys step through it", async ({ page, open }) => {
  await open("trace --format html", OPENING);
  await expect(page.getByRole("heading", { level: 2 })).toContainText("never runs");
  await expect(selected(page)).toContainText("restart runtime");
  await expect(inspector(page)).toContainText("runtime_reset");

  await page.keyboard.press("[");
  await expect(selected(page)).toContainText("meta: flush_handlers");
  await page.keyboard.press("k");
  await expect(inspector(page)).toContainText(/restart runtime is pending/);
  await page.getByRole("button", { name: "Next flush" }).click();
  await expect(selected(page)).toContainText("meta: flush_handlers");
  await page.getByRole("link", { name: "Go to step" }).first().click();
  await expect(selected(page)).toContainText("import_role");
});

test("on a low screen, a report opens with its headline and its row in view", async ({
  page,
  open,
}) => {
  await page.setViewportSize({ width: 1280, height: 520 });
  await open("trace --format html", OPENING);
  await expect(selected(page)).toBeInViewport();
  await expect(page.getByRole("heading", { level: 2 })).toBeInViewport();
});

test("a fold opens into its steps", async ({ page, open }) => {
  await open("trace --format html", OPENING);
  const folded = page.getByRole("region", { name: "Timeline" }).locator(".name", {
    hasText: "Read the kernel version",
  });
  await page.keyboard.press("Home");
  await page.keyboard.press("j");
  await expect(folded).toBeHidden();
  await page.keyboard.press("ArrowRight");
  await expect(folded).toBeVisible();
  await page.keyboard.press("ArrowLeft");
  await expect(folded).toBeHidden();
});

test("the report of a check goes from finding to finding", async ({ page, open }) => {
  await open("check --assume=roles/metrics/tasks/main.yml:11=failed --format html", OPENING);
  const findings = page.getByRole("navigation", { name: "Findings" }).getByRole("link");
  const shown = page.getByRole("article");
  await expect(shown).toContainText("error: inherited-condition");
  // The chain starts with the notification, although the import comes first in the run.
  await page.keyboard.press("[");
  await expect(selected(page)).toContainText("import_role");
  await page.keyboard.press("[");
  await expect(selected(page)).toContainText("Install binary");
  await expectAccessible(page);
  await page.keyboard.press("n");
  await expect(findings.nth(1)).toHaveAttribute("aria-current", "true");
  await expect(shown).not.toContainText("error: inherited-condition");
  await findings.first().click();
  await expect(shown).toContainText("error: inherited-condition");
});

test("a phone gets one lane, and the step explained under its row", async ({ page, open }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await open("trace --format html", OPENING);
  await expect(page.locator(".selected > .about")).toBeVisible();
  await expect(selected(page).getByText("skipped", { exact: true })).toBeVisible();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  await expectAccessible(page);
});

test.describe("without scripts", () => {
  test.use({ javaScriptEnabled: false });

  test("a row still opens into its explanation", async ({ page, open }) => {
    await open("trace --format html", OPENING);
    const row = page.locator("details.step", { hasText: "Install binary" }).first();
    await expect(row.locator(".excerpt")).toBeHidden();
    await row.locator("summary").click();
    await expect(row.locator(".excerpt")).toContainText("notify: restart runtime");
  });
});

test("the policy refuses any other script", async ({ page }, info) => {
  const report = flushline("trace --format html", OPENING).toString();
  const file = info.outputPath("tampered.html");
  writeFileSync(file, report.replace("<main>", `<main>${HOSTILE[0]}`));
  await page.goto(pathToFileURL(file).href);
  await expect(page).toHaveTitle(/never runs/);
});

for (const call of ["trace --format html", "check --format html", "trace --format svg"]) {
  test(`names stay text in ${call}`, async ({ page, open }) => {
    await open(call, hostileProject);
    for (const name of HOSTILE) {
      // A picture cuts long names short.
      const text = page.locator(".name, svg text", { hasText: name.slice(0, 24) });
      await expect(text.first()).toBeAttached();
    }
    await expect(page.locator("img, image")).toHaveCount(0);
    await expect(page.locator("script")).toHaveCount(call.endsWith("svg") ? 0 : 1);
    await expect(page).toHaveTitle(/^<script>|^Found 1 error/);
  });
}

test("a picture follows the colour scheme, and keeps its text inside", async ({ page, open }) => {
  await open("trace --format svg", OPENING);
  const paper = page.locator("g > .paper");
  await expect(paper).toHaveCSS("fill", "rgb(255, 255, 255)");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(paper).toHaveCSS("fill", "rgb(18, 21, 29)");
  const edges = await page
    .locator("text")
    .evaluateAll((texts) => texts.map((text) => text.getBoundingClientRect().right));
  expect(Math.max(...edges)).toBeLessThan((await paper.boundingBox()).width);
});
