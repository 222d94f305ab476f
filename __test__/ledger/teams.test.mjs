import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, renameSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { doctor, install, status, uninstall } from "@agent-connector/core";
import { acme, UNTIDY, writes } from "../support/acme.mjs";
import { scratch, snapshot } from "../support/index.mjs";
import { SEVEN } from "../support/installed.mjs";

const LEDGER = ".agent-connector/ledger.json";
const FILES = Object.fromEntries(Object.entries(UNTIDY).map(([name, text]) => [name, text.replaceAll("\r", "")]));

const toCrlf = (tree) =>
  Object.fromEntries(
    Object.entries(tree).flatMap(([name, { text }]) => (text ? [[name, text.replaceAll("\n", "\r\n")]] : [])),
  );

async function committed(t) {
  const box = scratch(t, FILES);
  const before = snapshot(box.project);
  await install(acme(1), { ...box.options, targets: SEVEN });
  return { box, before };
}

test("a project gets the same bytes on every machine, with no path, user or time in them", async (t) => {
  const { box } = await committed(t);
  const other = scratch(t, { ...FILES, "~/.codex/AGENTS.md": "Other hosts." });
  await install(acme(1), { ...other.options, targets: SEVEN.toReversed(), env: { CODEX_HOME: other.path("~/alt") } });
  assert.deepEqual(snapshot(other.project), snapshot(box.project));
  const words = [box.dir, `/${userInfo().username}/`, `${new Date().getUTCFullYear()}-`];
  assert.deepEqual(
    words.filter((word) => box.read(LEDGER).includes(word)),
    [],
  );
});

test("a teammate with other line ends and hosts can re-run, upgrade and uninstall", async (t) => {
  const { box, before } = await committed(t);
  const clone = scratch(t, { ...toCrlf(snapshot(box.project)), "~/.cursor/mcp.json": "{}" });
  const cloned = clone.snapshot({ identity: true });

  const again = await install(acme(1), clone.options);
  assert.deepEqual(
    again.changes.filter((change) => ["edited", "foreign", "conflict"].includes(change.code)),
    [],
  );
  assert.deepEqual(clone.snapshot({ identity: true }), cloned);
  assert.equal((await doctor(acme(1), clone.options)).ok, true);

  const upgrades = [await install(acme(2), box.options), await install(acme(2), clone.options)];
  assert.equal(writes(upgrades[1]).length, writes(upgrades[0]).length);
  assert.deepEqual((await status(clone.options))[0].hosts, SEVEN);
  assert.equal(clone.read(LEDGER), box.read(LEDGER));

  await uninstall("acme", clone.options);
  assert.deepEqual(snapshot(clone.project), snapshot(scratch(t, toCrlf(before)).project));
});

test("a moved project upgrades and uninstalls, and gets back what force replaced", async (t) => {
  const box = scratch(t, { ...FILES, ".claude/commands/acme-deploy.md": "Mine." });
  const before = snapshot(box.project);
  await install(acme(1), { ...box.options, targets: SEVEN, link: true, force: true });
  const options = { ...box.options, projectDir: join(box.dir, "moved") };
  renameSync(box.project, options.projectDir);
  assert.deepEqual(writes(await install(acme(1), options)), []);
  assert.ok(writes(await install(acme(2), options)).length > 0);
  await uninstall("acme", options);
  assert.deepEqual(snapshot(options.projectDir), before);
});

test("without the ledger, blocks are still ours, and the rest is kept and listed", async (t) => {
  const { box } = await committed(t);
  const copy = scratch(t);
  cpSync(box.project, copy.project, { recursive: true, filter: (path) => !path.endsWith(".agent-connector") });
  const report = await install(acme(2), { ...copy.options, targets: SEVEN });
  assert.deepEqual(new Set(writes(report).map((change) => change.surface)), new Set(["memory"]));
  assert.ok(report.changes.some((change) => change.code === "foreign" && change.path === copy.path(".mcp.json")));
  await uninstall("acme", copy.options);
  assert.equal(copy.read("AGENTS.md"), FILES["AGENTS.md"]);
  assert.equal(copy.read(".mcp.json"), box.read(".mcp.json"));
});

/** Runs in `cwd` with no projectDir, and gives the root that the report names. */
function uninstallFrom(box, cwd) {
  const { status: exit, stdout, stderr } = box.cli(["uninstall", "acme", "--json"], { cwd });
  assert.equal(exit, 0, stderr);
  return JSON.parse(stdout).projectDir;
}

test("from a subfolder the root is the git work tree, and a worktree leaves the main checkout alone", async (t) => {
  const { box, before } = await committed(t);
  const env = { ...box.processEnv, PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: box.project,
      env,
      stdio: "pipe",
    });
  git("init");
  git("add", ".");
  git("commit", "-m", "Install");
  git("worktree", "add", "trees/one");
  const main = snapshot(box.project, { skip: /^trees/ });

  box.write({ "trees/one/packages/api": { folder: true } });
  assert.equal(uninstallFrom(box, box.path("trees/one/packages/api")), box.path("trees/one"));
  assert.deepEqual(snapshot(box.path("trees/one"), { skip: /^(\.git|packages)$/ }), before);
  assert.equal(uninstallFrom(box, box.path("trees/one/packages/api")), box.path("trees/one"));
  assert.deepEqual(snapshot(box.project, { skip: /^trees/ }), main);
});

test("a package with a ledger of its own is a root, and a home under git is not", async (t) => {
  const box = scratch(t, { ".git/HEAD": "", "packages/api/src/a": "", "~/.git/HEAD": "", "~/notes/a": "" });
  await install(acme(), { ...box.options, projectDir: box.path("packages/api"), targets: ["codex"] });
  assert.equal(uninstallFrom(box, box.path("packages/api/src")), box.path("packages/api"));
  assert.equal(uninstallFrom(box, box.path("~/notes")), box.path("~/notes"));
});

for (const [what, spoil, code, advice] of [
  [
    "merge-conflict markers",
    (text) => text.replace('  "files"', '<<<<<<< HEAD\n  "files"'),
    "ledger-conflict",
    /line \d+; keep the entries of both sides/,
  ],
  [
    "a newer format",
    (text) => text.replace('"version": 1,', '"version": 2, "files": 7,'),
    "ledger-newer",
    /upgrade @agent-connector\/core/,
  ],
  [
    "a path of 30,000 folders",
    (text) => text.replace('"files": {', `"files": {"${"a/".repeat(30_000)}b.md": {},`),
    "ledger-unreadable",
    /past the limit of 4 KiB, which starts with "a\/a\/[a/]{56}"; take that entry out/,
  ],
  ["its end cut off", (text) => text.slice(0, 200), "ledger-unreadable", /line \d+.*restore it/],
]) {
  test(`a ledger with ${what} stops everything, and the error says what to do`, async (t) => {
    const { box } = await committed(t);
    box.write({ [LEDGER]: spoil(box.read(LEDGER)) });
    const before = box.snapshot();
    for (const report of [
      await install(acme(2), { ...box.options, force: true }),
      await uninstall("acme", box.options),
    ]) {
      assert.deepEqual([report.ok, report.changes.map((change) => change.code)], [false, [code]]);
      assert.match(report.changes[0].detail, advice);
      assert.ok(report.changes[0].detail.includes(box.path(LEDGER)));
    }
    assert.deepEqual(
      (await doctor("acme", box.options)).checks.map((check) => check.code),
      [code],
    );
    await assert.rejects(status(box.options), { code });
    assert.deepEqual(box.snapshot(), before);
  });
}
