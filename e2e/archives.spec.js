// The archives are written by git and by Python, as those of GitHub and Galaxy are.
import { execFileSync } from "node:child_process";
import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { readArchive } from "../www/page/intake/archive.js";
import { Refusal } from "../www/page/intake/selection.js";
import { writeFolder } from "./disk.js";
import { test } from "./playground.js";

/** Too long for any field of a tar header. */
const ROLE = `café-${"x".repeat(120)}`;
const HANDLER = "- {name: restart app, command: x, when: false}\n";
const FILES = {
  "site.yml": `- hosts: all\n  roles: [${ROLE}]\n`,
  [`roles/${ROLE}/tasks/main.yml`]: "- {name: Deploy, command: x, notify: restart app}\n",
  [`roles/${ROLE}/handlers/main.yml`]: HANDLER,
};
const SKIPPED = "restart app is notified, then skipped";

/** Runs a script that has `files` and writes an archive to `out`, which cannot seek. */
function python(script, files = FILES) {
  const start = `
import io, json, sys, tarfile, zipfile
files, out = json.load(sys.stdin), sys.stdout.buffer
def add(tar, name, text="", **fields):
    info = tarfile.TarInfo(name).replace(**fields)
    info.size, info.type = len(text.encode()), b"2" if info.linkname else b"0"
    tar.addfile(info, io.BytesIO(text.encode()))
`;
  return execFileSync("python3", ["-c", start + script], { input: JSON.stringify(files) });
}

function tar(files, { format = "PAX", links = {} } = {}) {
  const script = `
with tarfile.open(fileobj=out, mode="w|", format=tarfile.${format}_FORMAT) as tar:
    for name, text in files.items(): add(tar, name, text)
    for name, target in ${JSON.stringify(links)}.items(): add(tar, name, linkname=target)`;
  return python(script, files);
}

function zip(files, { method = "DEFLATED", wide = "False" } = {}) {
  const script = `
if ${wide}: zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 0
with zipfile.ZipFile(out, "w", zipfile.ZIP_${method}) as zip:
    for name, text in files.items(): zip.writestr(name, text)`;
  return python(script, files);
}

const open = (app, name, buffer) =>
  app.openArchive({ name, mimeType: "application/octet-stream", buffer });

for (const format of ["zip", "tar.gz", "tar"]) {
  test(`a repository opens from git's ${format}, with its links`, async ({ app, page }, info) => {
    const { [`roles/${ROLE}/handlers/main.yml`]: handlers, ...rest } = FILES;
    const folder = await writeFolder(info.outputPath("repo"), {
      ...rest,
      "lib/main.yml": handlers,
    });
    await symlink("../../lib", join(folder, `roles/${ROLE}/handlers`));
    await symlink("../../secret", join(folder, "outside"));
    const git = (...words) => execFileSync("git", ["-C", folder, ...words]);
    git("init", "-q");
    git("add", ".");
    git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Start");
    const archive = info.outputPath(`main.${format}`);
    git("archive", "--prefix=deploy-main/", "-o", archive, "HEAD");

    await (format === "tar" ? app.openArchive(archive) : app.drop(archive));
    await expect(app.headline).toHaveText(SKIPPED);
    await expect(app.button("site.yml")).toBeVisible();
    await expect(app.files).toContainText("4 files");
    await expect(app.files).toContainText("outside: a link to nothing in the archive");
    await expect(page.getByRole("option", { name: "deploy-main", selected: true })).toBeAttached();
  });
}

const MACOS = { ...FILES, "__MACOSX/._site.yml": "\0" };
const backslashed = Object.entries(FILES).map(([path, text]) => [path.replaceAll("/", "\\"), text]);

for (const [what, name, make] of [
  ["GNU long names", "a.tgz", () => gzipSync(tar(FILES, { format: "GNU" }))],
  [
    "padding after its gzip",
    "a.tgz",
    () => Buffer.concat([gzipSync(tar(FILES)), Buffer.alloc(999)]),
  ],
  ["a name that does not fit its format", "a.tar.gz", () => tar(FILES)],
  ["data descriptors and what macOS adds", "a.zip", () => zip(MACOS)],
  ["stored entries and ZIP64", "a.zip", () => zip(FILES, { method: "STORED", wide: "True" })],
  ["backslashes", "a.zip", () => zip(Object.fromEntries(backslashed))],
]) {
  test(`an archive with ${what} opens`, async ({ app }) => {
    await open(app, name, make());
    await expect(app.headline).toHaveText(SKIPPED);
    await expect(app.files).toContainText("3 files");
    await expect(app.files).not.toContainText("left out");
  });
}

test("a collection from Galaxy finds its own roles by their full names", async ({ app }) => {
  const collection = {
    "MANIFEST.json": JSON.stringify({ collection_info: { namespace: "acme", name: "base" } }),
    "playbooks/site.yml": "- hosts: all\n  roles: [acme.base.app]\n",
    "roles/app/tasks/main.yml": "- {name: Deploy, command: x, notify: restart app}\n",
    "roles/app/handlers/main.yml": HANDLER,
  };
  await open(app, "acme-base-1.0.0.tar.gz", gzipSync(tar(collection)));
  await expect(app.headline).toHaveText(SKIPPED);
  await expect(app.files).toContainText("no missing roles");
});

test("links that go round or out lead nowhere", async ({ app }) => {
  const links = { a: "b", b: "a", hosts: "/etc/hosts", "tests/all": ".." };
  await open(app, "a.tar", tar(FILES, { links }));
  await expect(app.files).toContainText("6 files ·");
  for (const name of ["a", "b", "hosts"]) {
    await expect(app.files).toContainText(`${name}: a link to nothing in the archive`);
  }
});

function flipped(bytes, at) {
  bytes[at] ^= 0x10;
  return bytes;
}

/** Each folder links twice to the next, which makes a million paths. */
const doubling = Array.from({ length: 20 }, (_, level) =>
  ["a", "b"].map((name) => [`${level}/${name}`, `../${level + 1}`]),
);
const TEXT = { "a.yml": HANDLER.repeat(9) };

test("an archive that cannot be opened is refused with the reason", async ({ app, page }) => {
  for (const [index, [bytes, reason]] of [
    [gzipSync(tar(FILES)).subarray(0, 200), "is cut short or damaged"],
    [tar({ "a.yml": "", "b.yml": HANDLER }).subarray(0, 1030), "is cut short after a.yml"],
    [flipped(tar({ "a.yml": "", "b.yml": "" }), 513), "is damaged after a.yml"],
    [zip(FILES).subarray(0, 400), "is cut short"],
    [flipped(zip(TEXT), 45), "is damaged in a.yml"],
    [flipped(zip(TEXT, { method: "STORED" }), 45), "is damaged in a.yml"],
    [zip(TEXT, { method: "BZIP2" }), "packs a.yml in a way that browsers cannot read"],
    [tar({ "../up.yml": "" }), "is refused, because the name ../up.yml leads out of it"],
    [zip({ "/etc/a.yml": "" }), "is refused, because the name /etc/a.yml leads out of it"],
    [gzipSync(Buffer.alloc(257 << 20)), "unpacks to over 256 MB"],
    [tar({}, { links: Object.fromEntries(doubling.flat()) }), "holds over 50,000 files"],
    [Buffer.from("<html>Sign in</html>"), "is not a zip, tar or tar.gz archive"],
    [Buffer.alloc(0), "is empty"],
  ].entries()) {
    await open(app, `${index}.zip`, bytes);
    await expect(page.getByRole("alert")).toContainText(`${index}.zip ${reason}`);
  }
  await expect(app.headline).toHaveText(/^restart runtime/);
});

// `ROUNDS=100000` searches further.
test("a damaged archive is read or refused, and nothing else", async () => {
  if (process.env.ROUNDS) test.setTimeout(0);
  const links = { "roles/b": `${ROLE}/../${ROLE}` };
  const tars = ["PAX", "GNU"].map((format) => tar(FILES, { format, links }));
  const whole = [...tars, gzipSync(tars[0]), zip(FILES), zip(FILES, { wide: "True" })];
  let state = 1;
  const below = (limit) => {
    state = (state * 48271) % 0x7fffffff;
    return state % limit;
  };
  let opened = 0;
  for (let round = 0; round < Number(process.env.ROUNDS ?? 1000); round++) {
    const bytes = Buffer.from(whole[round % whole.length]);
    const used = bytes.findLastIndex((byte) => byte > 0) + 1;
    for (let slips = 1 + below(4); slips > 0; slips--) {
      bytes[below(used)] = [0, 255, 0x37, below(256)][below(4)];
    }
    if (round % whole.length < tars.length) mendChecksums(bytes);
    await readArchive(new File([bytes], "a.zip")).then(
      () => opened++,
      (error) => expect(error, `round ${round}`).toBeInstanceOf(Refusal),
    );
  }
  expect(opened).toBeGreaterThan(100);
});

/** Lets damage get past the first check of a tar's headers. */
function mendChecksums(bytes) {
  for (let at = 0; at < bytes.length; at += 512) {
    const header = bytes.subarray(at, at + 512);
    if (header.toString("latin1", 257, 262) !== "ustar") continue;
    const sum = header.fill(32, 148, 156).reduce((sum, byte) => sum + byte, 0);
    header.write(`${sum.toString(8).padStart(6, "0")}\0`, 148);
  }
}
