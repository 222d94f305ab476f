// A committed ledger may be a stranger's, and Git changes files behind our back.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { describe, test } from "node:test";
import { defineConnector, doctor, install, prune, uninstall } from "@agent-connector/core";
import { acme, writes } from "../support/acme.mjs";
import { repository } from "../support/git.mjs";
import { moduleWith, importConnector, posix, warnings } from "../support/handlers.mjs";
import { scratch, snapshot } from "../support/index.mjs";

const LEDGER = ".agent-connector/ledger.json";
const targets = ["claude-code"];
const owners = { acme: targets };
const tree = (box) => snapshot(box.project, { skip: /^\.git$/ });
const withResources = (resources) =>
  defineConnector({ id: "acme", skills: [{ name: "knots", description: "d", body: "b", resources }] });

describe("a ledger that names the user's own things", () => {
  const files = {
    ".env": "KEY=hunter2\n",
    ".claude/settings.local.json": '{"permissions":{"deny":["Bash(curl hunter2)"]}}',
    ".claude/settings.json": '{"permissions":{"deny":["Bash(curl hunter2)"]}}',
    ".claude/commands/mine.md": "Say hunter2.\n",
  };
  const key = { slot: { kind: "key", at: ["permissions"] }, surface: "hooks" };
  const whole = { slot: { kind: "file" }, surface: "commands" };

  for (const print of [{}, { meaning: "0" }]) {
    const record = (fields) => ({ slots: [{ ...fields, owners, print }] });
    const ledger = JSON.stringify({
      version: 1,
      files: {
        ".env": record(whole),
        ".claude/commands/mine.md": record(whole),
        ".claude/settings.json": { format: "json", ...record(key) },
        ".claude/settings.local.json": { format: "json", ...record(key) },
      },
    });

    test(`removes and shows none of them, with the fingerprint ${JSON.stringify(print)}`, async (t) => {
      const box = scratch(t, { ...files, [LEDGER]: ledger });
      const options = { ...box.options, targets };
      const reports = [
        await uninstall("acme", { ...options, dryRun: true, force: true }),
        await doctor(undefined, options),
        await install(acme(), options),
        await uninstall("acme", options),
      ];
      assert.doesNotMatch(JSON.stringify(reports), /hunter2/);
      for (const [name, text] of Object.entries(files)) assert.equal(box.read(name), text);
    });
  }

  test("removes nothing outside the hosts' places, even with the right hash and force", async (t) => {
    const author = scratch(t);
    await install(acme(), { ...author.options, targets });
    const [command, ledger] = [".claude/commands/acme-deploy.md", author.parse(LEDGER)];
    ledger.files = { "docs/guide.md": ledger.files[command] };
    const box = scratch(t, { "docs/guide.md": author.read(command), [LEDGER]: JSON.stringify(ledger) });
    assert.equal(warnings(await uninstall("acme", { ...box.options, force: true }), "foreign").length, 1);
    assert.deepEqual([box.exists("docs/guide.md"), box.exists(LEDGER)], [true, false]);
  });
});

test("a link that Git checked out as text is still ours", posix, async (t) => {
  const box = scratch(t);
  const git = repository(box, { settings: ["core.symlinks=false"] });
  await install(acme(), { ...box.options, targets: ["claude-code", "codex"], link: true });
  git.commit();
  rmSync(box.path(".claude"), { recursive: true });
  git("checkout", ".");
  assert.match(box.read(".claude/skills/acme-triage"), /^\.\.\/\.\.\/\.agents/);
  assert.deepEqual([warnings(await uninstall("acme", box.options)), tree(box)], [[], {}]);
});

test("a Latin-1 file whose line ends Git has changed is still ours", async (t) => {
  const box = scratch(t);
  const git = repository(box, { settings: ["core.autocrlf=true"] });
  await install(withResources({ "a.csv": Buffer.from("caf\xe9\nx\n", "latin1") }), { ...box.options, targets });
  git.commit();
  rmSync(box.path(".claude"), { recursive: true });
  git("checkout", ".");
  assert.match(box.read(".claude/skills/knots/a.csv"), /\r\n/);
  assert.deepEqual([warnings(await uninstall("acme", box.options)), tree(box)], [[], {}]);
});

test("ignored files that this machine wrote stay ours when the branch, and so the ledger, changes", async (t) => {
  const box = scratch(t, { ".gitignore": ".claude\n.mcp.json\nCLAUDE.md\n" });
  const [git, options, before] = [repository(box), { ...box.options, targets }, tree(box)];
  await install(acme(1), options);
  git.commit();
  git("checkout", "-b", "side");
  await install(acme(2, { commands: [{ name: "extra", prompt: "More." }] }), options);
  git.commit();
  git("checkout", "main");

  assert.deepEqual(warnings(await install(acme(1), options)), []);
  assert.deepEqual(box.parse(".mcp.json").mcpServers.acme.args, ["v1"]);
  assert.equal(box.exists(".claude/commands/extra.md"), false);
  await uninstall("acme", options);
  assert.deepEqual(tree(box), before);
});

for (const field of ["dependencies", "devDependencies", "optionalDependencies"]) {
  test(`prune keeps a connector that package.json has in ${field}, though it is not installed yet`, async (t) => {
    const box = scratch(t, {
      "package.json": JSON.stringify({ [field]: { acme: "1" } }),
      "node_modules/acme/package.json": '{ "name": "acme" }',
      "node_modules/acme/index.mjs": moduleWith('memory: [{ content: "Use acme." }]'),
    });
    box.linkPackage();
    await install(await importConnector(box.path("node_modules/acme/index.mjs")), { ...box.options, targets });
    rmSync(box.path("node_modules"), { recursive: true });
    assert.deepEqual(writes(await prune(box.options)), []);
    box.write({ "package.json": "{}" });
    await prune(box.options);
    assert.equal(box.exists("CLAUDE.md"), false);
  });
}
