import { test as base, expect } from "@playwright/test";

/** The page's parts, found the way a screen reader finds them. */
export class Playground {
  constructor(page) {
    const region = (name) => page.getByRole("region", { name, exact: true });
    this.page = page;
    this.answer = region("Answer");
    this.headline = this.answer.getByRole("heading");
    this.findings = region("Findings");
    this.whatIf = region("What-if");
    this.handlers = region("Handlers");
    this.why = region("Why");
    this.step = region("Selected step");
    this.files = region("Files");
    this.pending = region("Pending");
    this.plan = region("Plan");
    this.deployed = page.getByRole("button", { name: /^Deployed / });
    this.timeline = page.getByRole("treegrid", { name: "Timeline" });
    this.selected = this.timeline.getByRole("row", { selected: true });
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  menu(name) {
    return this.page.getByRole("combobox", { name, exact: true, includeHidden: true });
  }

  async openScenario() {
    const summary = this.page.getByRole("button", { name: /^Scenario/ });
    if ((await summary.getAttribute("aria-expanded")) === "false") await summary.click();
  }

  /** Chooses from one of the scenario's menus. */
  async choose(menu, option) {
    await this.openScenario();
    await this.menu(menu).selectOption(option);
  }

  /** Clicks one of the scenario's buttons. */
  async setUp(button) {
    await this.openScenario();
    await this.button(button).click();
  }

  async flip(name) {
    await this.openScenario();
    await this.page.getByRole("switch", { name }).click();
  }

  openTools() {
    return this.button("Tools").click();
  }

  async useTool(button) {
    await this.openTools();
    await this.button(button).click();
  }

  finding(name) {
    return this.findings.getByRole("button", { name });
  }

  row(name) {
    return this.timeline.getByRole("row", { name });
  }

  /** Only the plain text area has a value. `text` reads either editor. */
  editor(path) {
    return this.page.getByRole("textbox", { name: `Text of ${path}` });
  }

  /** The text in the editor, of which CodeMirror has only the lines near the screen. */
  text(path) {
    return this.editor(path).evaluate((box) => {
      const lines = Array.from(box.querySelectorAll(".cm-line"), (line) => line.textContent);
      return box.value ?? lines.join("\n");
    });
  }

  async paste(text) {
    await this.button("Paste…").click();
    await this.page.getByRole("textbox", { name: "Text to analyse" }).fill(text);
    await this.button("Analyse").click();
  }

  openFolder(path) {
    return this.#pick("Open folder…", path);
  }

  openArchive(files) {
    return this.#pick("Open archive…", files);
  }

  /** Drags files and folders from the disk onto the middle of the page. */
  async drop(...files) {
    const browser = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files, dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await browser.send("Input.dispatchDragEvent", { type, x: 180, y: 600, data });
    }
  }

  /** Waits until the current draft would outlive the tab. */
  saved() {
    return expect(this.page.getByRole("banner")).toContainText("Saved in this browser");
  }

  /** The drafts as the browser's storage holds them, oldest first. */
  stored() {
    return this.page.evaluate(async () => {
      const result = (request) =>
        new Promise((resolve) =>
          request.addEventListener("success", () => resolve(request.result)),
        );
      const database = await result(indexedDB.open("flushline"));
      const drafts = await result(database.transaction("drafts").objectStore("drafts").getAll());
      database.close();
      return drafts.sort((one, other) => one.created - other.created);
    });
  }

  async #pick(button, files) {
    await this.button("Paste…").click();
    const chooser = this.page.waitForEvent("filechooser");
    await this.button(button).click();
    await (await chooser).setFiles(files);
  }
}

export const EDITOR_SCRIPT = "**/codemirror-*.js";

/** Every test starts on the opening example, and fails on an error or a request to elsewhere. */
export const test = base.extend({
  /** Whether CodeMirror loads. If not, the plain text area stays. */
  codeMirror: [false, { option: true }],
  app: async ({ page, baseURL, codeMirror }, use) => {
    const failing = { contentType: "text/javascript", body: "throw new Error('kept away');" };
    if (!codeMirror) await page.route(EDITOR_SCRIPT, (route) => route.fulfill(failing));
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("request", (sent) => sent.url().startsWith(baseURL) || problems.push(sent.url()));
    const app = new Playground(page);
    await page.goto(".");
    await expect(app.selected).toBeVisible();
    await use(app);
    expect(problems).toEqual([]);
  },
});
