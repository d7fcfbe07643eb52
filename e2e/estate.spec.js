import { join } from "node:path";
import { expect } from "@playwright/test";
import { writeFolder } from "./disk.js";
import { test } from "./playground.js";

const PROJECT = {
  hosts: "web1\n",
  "site.yml": `- hosts: all
  tasks:
    - name: Write the site
      copy: {content: a, dest: /etc/nginx/conf.d/site.conf}
      notify: reload nginx
      when: ansible_os_family == 'Debian'
  handlers:
    - {name: reload nginx, service: {name: nginx, state: reloaded}}
`,
  "tuning.yml": `- hosts: all
  tasks:
    - {name: Tune <b>it</b>, copy: {content: a, dest: /etc/nginx/nginx.conf}}
    - service: {name: nginx, state: started}
`,
};
const FACTS = { ansible_facts: { ansible_os_family: "RedHat" } };

for (const [form, name, text] of [
  ["a file for each host", "web1", JSON.stringify(FACTS)],
  ["printed output", "setup.txt", `web1 | SUCCESS => ${JSON.stringify(FACTS, null, 4)}\n`],
]) {
  test(`dropped facts decide a condition: ${form}`, async ({ app }, info) => {
    await app.drop(await writeFolder(info.outputPath("project"), PROJECT));
    await expect(app.headline).toHaveText("The one notified handler runs");
    await app.drop(join(await writeFolder(info.outputPath("facts"), { [name]: text }), name));
    await expect(app.headline).toContainText(/No handler|not notified/i);
  });
}

test("the search says what every playbook does with a service", async ({ app, page }, info) => {
  await app.drop(await writeFolder(info.outputPath("project"), PROJECT));
  await expect(app.headline).toHaveText("The one notified handler runs");
  await page.getByRole("searchbox", { name: "Search the steps" }).fill("nginx");
  await app.button("Why").click();
  const dialog = page.getByRole("dialog", { name: "In the whole project" });
  await expect(dialog).toContainText("nginx: 4 steps in 2 playbooks and roles.");
  await expect(dialog.getByRole("listitem").first()).toContainText("Tune <b>it</b>");
  await expect(dialog).toContainText("restarts nothing, although nginx reads it");
  await dialog.getByRole("button", { name: "tuning.yml:3" }).click();
  await expect(dialog).toBeHidden();
});
