// Takes the pictures of the README and the tutorial from the site in dist/. Needs pngquant.

import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { withSite } from "./browser.js";

/** @import { Page } from "@playwright/test" */

const VIEWPORT = { width: 1440, height: 960 };
/** The timeline and the inspector, without the files and the top bar. */
const WITHOUT_FILES = { x: 310, y: 89, width: 1130, height: 871 };

/**
 * Saves a picture with a palette, which makes the file much smaller.
 * @param {Page} page
 * @param {string} name
 * @param {typeof WITHOUT_FILES} [clip]
 */
async function save(page, name, clip) {
  await page.mouse.move(0, 0);
  const input = await page.screenshot({ clip, animations: "disabled" });
  const small = execFileSync("pngquant", ["--nofs", "--strip", "-"], { input });
  await writeFile(`docs/images/${name}.png`, small);
}

await withSite(async (open) => {
  const page = await open({ viewport: VIEWPORT });
  const button = (/** @type {string} */ name) => page.getByRole("button", { name, exact: true });
  const answer = page.getByRole("region", { name: "Answer", exact: true });
  await page.locator(".cm-editor").waitFor();
  await save(page, "playground");

  await button("Apply and compare").click();
  await answer.getByText("1 fixed").waitFor();
  await save(page, "compare", WITHOUT_FILES);

  await button("Stop comparing").click();
  await page.getByRole("row", { name: /task Write config.toml/ }).click();
  await button("node2").click();
  await button("fails").click();
  await answer.getByText("node2").first().waitFor();
  await save(page, "what-if", WITHOUT_FILES);

  const label = "A version bump whose restart is lost";
  await page.getByRole("combobox", { name: "Project" }).selectOption({ label });
  await answer.getByText("left stale").waitFor();
  await page.getByRole("button", { name: /Next finding/, disabled: false }).waitFor();
  await save(page, "plan");
});
