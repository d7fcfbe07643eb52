// Takes the README's picture of the playground.

import { withSite } from "./browser.js";

await withSite(async (open) => {
  const page = await open({ viewport: { width: 1440, height: 960 } });
  await page.locator(".cm-editor").waitFor();
  await page.screenshot({ path: "docs/playground.png" });
});
