import { expect } from "@playwright/test";

/** Opens the Share dialog, and gives it once it has its link. */
export async function share(app) {
  await app.button("Share").click();
  const dialog = app.page.getByRole("dialog", { name: "Share" });
  await expect(dialog.getByRole("textbox", { name: "Address" })).toBeVisible();
  return dialog;
}

export function address(dialog) {
  return dialog.getByRole("textbox", { name: "Address" }).inputValue();
}

export async function copy(dialog, button) {
  await dialog.page().context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await dialog.getByRole("button", { name: button }).click();
  return dialog.page().evaluate(() => navigator.clipboard.readText());
}
