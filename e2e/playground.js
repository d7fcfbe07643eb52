import { test as base, expect } from "@playwright/test";

/** The page's parts, found the way a screen reader finds them. */
class Playground {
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
    this.pending = region("Pending");
    this.timeline = page.getByRole("treegrid", { name: "Timeline" });
    this.selected = this.timeline.getByRole("row", { selected: true });
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  menu(name) {
    return this.page.getByRole("combobox", { name, exact: true });
  }

  finding(name) {
    return this.findings.getByRole("button", { name });
  }

  row(name) {
    return this.timeline.getByRole("row", { name });
  }

  editor(path) {
    return this.page.getByRole("textbox", { name: `Text of ${path}` });
  }

  async paste(text) {
    await this.button("Paste…").click();
    await this.page.getByRole("textbox", { name: "Text to analyse" }).fill(text);
    await this.button("Analyse").click();
  }

  async openFolder(path) {
    const chooser = this.page.waitForEvent("filechooser");
    await this.button("Open folder…").click();
    await (await chooser).setFiles(path);
  }
}

/** Every test starts on the opening example, and fails on an error or a request to elsewhere. */
export const test = base.extend({
  app: async ({ page, baseURL }, use) => {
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
