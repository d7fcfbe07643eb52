// Starts embed.html: one embed that fills its frame, and posts its ideal height to the parent page.

import { mount } from "./embedded.js";

const MAX_HEIGHT = 900;

const fragment = location.hash.slice(1);
const fields = new URLSearchParams(fragment);
const [link, text, args, rule, theme] = ["link", "text", "args", "rule", "theme"].map(
  (name) => fields.get(name) ?? undefined,
);
if (theme === "light" || theme === "dark") document.documentElement.style.colorScheme = theme;
const root = document.body.attachShadow({ mode: "open" });
const options = { text: text ?? "", args, rule, theme, editable: fields.has("editable") };
await mount(root, { ...options, link: text ? undefined : (link ?? fragment) });

let posted = 0;
function postHeight() {
  const grid = root.querySelector(".grid");
  const run = root.querySelector('.run[aria-busy="false"]');
  if (!grid || !run) return;
  const content = [...grid.children].reduce((sum, part) => sum + part.scrollHeight, 0);
  const around = innerHeight - run.clientHeight + run.scrollHeight - grid.clientHeight;
  const height = Math.min(MAX_HEIGHT, around + content);
  if (Math.abs(height - posted) > 4) parent.postMessage({ flushline: "height", height }, "*");
  posted = height;
}
new MutationObserver(postHeight).observe(root, {
  subtree: true,
  childList: true,
  attributes: true,
});
addEventListener("resize", postHeight);
addEventListener("hashchange", () => location.reload());
