import { expect } from "@playwright/test";
import axe from "axe-core";

/** Fails on whatever axe-core holds to be serious or critical. */
export async function expectAccessible(page) {
  // A run that is being replaced is dimmed.
  await expect(page.locator('[aria-busy="true"]')).toHaveCount(0);
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const grave = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const told = grave.flatMap(({ id, nodes }) =>
    nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`),
  );
  expect(told).toEqual([]);
}
