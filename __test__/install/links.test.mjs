import assert from "node:assert/strict";
import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { defineConnector, doctor, install, revert, uninstall } from "@agent-connector/core";
import { openStore } from "@agent-connector/core/store";
import { acme, outcome } from "../support/acme.mjs";
import { scratch, snapshot } from "../support/index.mjs";

const skip = process.platform === "win32";
const LEDGER = ".agent-connector/ledger.json";
const COMMAND = ".claude/commands/acme-deploy.md";
const targets = ["claude-code", "codex"];

describe("dotfiles", { skip }, () => {
  test("links stay links, and their final targets are edited", async (t) => {
    const box = scratch(t, {
      "~/dotfiles/claude.json": { content: "{}\n", mode: 0o640 },
      "~/dotfiles/current": { link: "claude.json" },
      "~/.claude.json": { link: "dotfiles/current" },
      "~/dotfiles/skills": { folder: true },
      "~/.claude/skills": { link: "../dotfiles/skills" },
    });
    const before = box.snapshot();
    const options = { ...box.options, scope: "user", targets };
    await install(acme(), options);
    const after = box.snapshot();
    for (const name of ["~/.claude.json", "~/dotfiles/current", "~/.claude/skills"])
      assert.deepEqual(after[name], before[name]);
    assert.equal(after["~/dotfiles/claude.json"].mode, "640");
    assert.equal(box.parse("~/dotfiles/claude.json").mcpServers.acme.command, "acme");
    assert.match(box.read("~/.claude/skills/acme-triage/SKILL.md"), /Version 1/);
    await uninstall("acme", options);
    assert.deepEqual(box.snapshot(), before);
  });

  test("files that move into dotfiles after the install are followed, and no link is left dangling", async (t) => {
    const box = scratch(t, { "~/dotfiles": { folder: true } });
    const options = { ...box.options, scope: "user", targets };
    await install(acme(1), options);
    for (const name of [".claude", ".claude.json"]) {
      renameSync(box.path(`~/${name}`), box.path(`~/dotfiles/${name}`));
      box.write({ [`~/${name}`]: { link: `dotfiles/${name}` } });
    }
    await install(acme(2), options);
    assert.match(box.read(`~/${COMMAND}`), /version 2/);
    await uninstall("acme", options);
    assert.doesNotMatch(JSON.stringify(Object.values(box.snapshot())), /acme/);
    assert.deepEqual(box.parse("~/.claude.json"), { mcpServers: {} }, "the host must still be able to read its file");
  });

  test("a link that dangles or loops is refused and stays, and the other hosts go on", async (t) => {
    const box = scratch(t, { ".mcp.json": { link: "gone.json" }, ".claude/commands": { link: "commands" } });
    const before = box.snapshot();
    const report = await install(acme(), { ...box.options, targets, force: true });
    for (const name of [".mcp.json", COMMAND]) assert.deepEqual(outcome(report, box.path(name)), ["error broken-link"]);
    assert.equal(box.parse(".codex/config.toml").mcp_servers.acme.command, "acme");
    await uninstall("acme", box.options);
    assert.deepEqual(box.snapshot(), before);
  });
});

describe("a folder of ours that the user replaces with a link to their own equal copy", { skip }, () => {
  const SKILL = "~/.claude/skills/acme-triage";

  async function replaced(t, name, { link = false } = {}) {
    const box = scratch(t, { "~/mine": { folder: true } });
    const options = { ...box.options, scope: "user", targets };
    await install(acme(1), { ...options, link });
    cpSync(box.path(name), box.path("~/mine/copy"), { recursive: true, verbatimSymlinks: true });
    rmSync(box.path(name), { recursive: true });
    box.write({ [name]: { link: box.path("~/mine/copy") } });
    const theirs = () => snapshot(box.path("~/mine"));
    return { box, options, theirs, before: theirs() };
  }

  for (const name of [SKILL, `${SKILL}/a`, `${SKILL}/SKILL.md`, "~/.claude/skills", "~/.claude/commands"]) {
    for (const [what, call] of Object.entries({
      uninstall: (options) => uninstall("acme", options),
      "a forced uninstall": (options) => uninstall("acme", { ...options, force: true }),
      "an upgrade": (options) => install(acme(2), options),
      "an upgrade that drops it": (options) => install(acme(2, { skills: [], commands: [] }), options),
      revert,
      "install, then uninstall": (options) => install(acme(1), options).then(() => uninstall("acme", options)),
    })) {
      test(`${name} is kept by ${what}`, async (t) => {
        const { options, theirs, before } = await replaced(t, name);
        assert.equal((await call(options)).ok, true);
        assert.deepEqual(theirs(), before);
      });
    }
  }

  test("the report names the copy that stays", async (t) => {
    const { box, options } = await replaced(t, SKILL);
    assert.deepEqual(outcome(await uninstall("acme", options), box.path("~/mine/copy/SKILL.md")), ["skip foreign"]);
  });

  test("a link in the copy is kept", async (t) => {
    const { options, theirs, before } = await replaced(t, "~/.claude/skills", { link: true });
    assert.ok(before["copy/acme-triage"].link);
    await uninstall("acme", options);
    assert.deepEqual(theirs(), before);
  });

  test("our entries leave the copy of a shared file, and the file stays", async (t) => {
    const { options, theirs } = await replaced(t, "~/.codex");
    await uninstall("acme", options);
    assert.doesNotMatch(theirs()["copy/config.toml"].text + theirs()["copy/AGENTS.md"].text, /acme/);
  });

  test("a folder that was moved is still ours, but not without this machine's record of it", async (t) => {
    for (const hasRecord of [true, false]) {
      const box = scratch(t);
      await install(acme(), { ...box.options, targets: ["claude-code"] });
      renameSync(box.path(".claude"), box.path("moved"));
      box.write({ ".claude": { link: "moved" } });
      if (!hasRecord) rmSync(join(box.state, "folders"), { recursive: true });
      await uninstall("acme", box.options);
      assert.equal(box.exists(COMMAND), !hasRecord);
    }
  });

  for (const [what, relink] of Object.entries({
    "links the host's folder to the store": (box) => {
      rmSync(box.path("~/.claude/skills"), { recursive: true });
      box.write({ "~/.claude/skills": { link: "../.agents/skills" } });
    },
    "moves the host's copy into the store": (box) => {
      rmSync(box.path("~/.agents/skills/knots"), { recursive: true });
      renameSync(box.path("~/.claude/skills/knots"), box.path("~/.agents/skills/knots"));
      box.write({ "~/.claude/skills/knots": { link: "../../.agents/skills/knots" } });
    },
  })) {
    test(`the store keeps its skill after the user ${what}`, async (t) => {
      const text = "---\nname: knots\ndescription: Tie knots\n---\n\nMy only copy.\n";
      for (const call of [(store) => store.sync(), (store) => store.unlink("skill", "knots")]) {
        const box = scratch(t, { "~/.agents/skills/knots/SKILL.md": text });
        const store = openStore(box.options);
        await store.link("skill", "knots", { targets: ["claude-code"] });
        relink(box);
        await call(store);
        assert.equal(box.read("~/.agents/skills/knots/SKILL.md"), text);
      }
    });
  }
});

describe("an untrusted clone", { skip }, () => {
  const OUTSIDE = { "~/.profile": "Mine.\n", "~/folder/a": "", ".git/config": "[core]\n", ".git/hooks/a": "" };
  const guarded = (box) => Object.entries(box.snapshot()).filter(([name]) => /^(~|\.git|store)\//.test(name));

  for (const [what, files, target] of [
    ["a file that links out", { "CLAUDE.md": { link: "../home/.profile" } }, "~/.profile"],
    ["a folder that links out", { ".claude": { link: "../home/folder" } }, "~/folder"],
    [
      "a chain that ends outside",
      { ".claude/commands": { link: "../in" }, in: { link: "../home/folder" } },
      "~/folder",
    ],
    ["a file that links into .git", { "AGENTS.md": { link: ".git/config" } }, ".git/config"],
    ["a folder that links into .git", { ".claude/skills": { link: "../.git/hooks" } }, ".git/hooks"],
  ]) {
    test(`${what} is refused, with the real target`, async (t) => {
      const box = scratch(t, { ...OUTSIDE, ...files });
      const before = guarded(box);
      const report = await install(acme(), { ...box.options, targets, force: true });
      const errors = report.changes.filter((change) => change.action === "error");
      assert.ok(errors.length > 0 && errors.every((error) => error.code === "outside-project"));
      assert.ok(errors[0].detail.includes(box.path(target)), errors[0].detail);
      assert.deepEqual(guarded(box), before);
    });
  }

  test("git's folder is guarded under the name that a .git file gives it", async (t) => {
    const box = scratch(t, {
      ".git": "gitdir: store\n",
      "store/config": "[core]\n",
      "CLAUDE.md": { link: "store/config" },
    });
    const report = await install(acme(), { ...box.options, targets: ["claude-code"] });
    assert.deepEqual([report.ok, box.read("store/config")], [false, "[core]\n"]);
  });

  test("a ledger folder that links out stops everything", async (t) => {
    const box = scratch(t, { ...OUTSIDE, ".agent-connector": { link: "../home/folder" } });
    const before = box.snapshot();
    const report = await install(acme(), { ...box.options, targets });
    assert.deepEqual(
      report.changes.map((change) => change.code),
      ["outside-project"],
    );
    assert.deepEqual(box.snapshot(), before);
  });

  for (const path of [
    "../home/.profile",
    "a/../../home/.profile",
    "ABSOLUTE",
    "..\\home\\.profile",
    "C:/x",
    ".git/config",
    ".GIT./config",
    "out/.profile",
  ]) {
    test(`a ledger entry for ${path} deletes nothing, even by force`, async (t) => {
      const box = scratch(t, { ...OUTSIDE, out: { link: "../home" } });
      await install(acme(), { ...box.options, targets });
      const forged = JSON.stringify(path.replace("ABSOLUTE", box.path("~/.profile")));
      box.write({ [LEDGER]: box.read(LEDGER).replace(`"${COMMAND}"`, forged) });
      const before = guarded(box);
      const reports = [
        await install(acme(2), { ...box.options, force: true }),
        await uninstall("acme", { ...box.options, force: true }),
      ];
      for (const { changes } of reports) assert.ok(changes.some((change) => change.code === "outside-project"));
      assert.ok((await doctor("acme", box.options)).checks.some((check) => check.code === "outside-project"));
      assert.deepEqual(guarded(box), before);
    });
  }

  test("a folder that has become a link since the install is not emptied through it", async (t) => {
    const box = scratch(t);
    await install(acme(), { ...box.options, targets });
    renameSync(box.path(".claude"), box.path("~/.claude"));
    box.write({ ".claude": { link: "../home/.claude" } });
    rmSync(box.path("~/.claude/agents/acme-reviewer.md"));
    const before = guarded(box);
    assert.equal((await uninstall("acme", { ...box.options, force: true })).ok, false);
    assert.deepEqual(guarded(box), before);
  });
});

describe("a link of ours", { skip }, () => {
  const commands = [{ name: "deploy", description: "Deploys", prompt: "Deploy." }];
  const skills = [{ name: "notes", description: "Knows", body: "Know." }];

  test("and the copy that it leads to change places in one run", async (t) => {
    const box = scratch(t);
    const connector = defineConnector({ id: "kit", commands });
    await install(connector, { ...box.options, targets: ["copilot-cli", "opencode"] });
    await install(connector, { ...box.options, targets: ["codex", "opencode"], link: true });
    assert.ok(box.snapshot()[".codex/skills/deploy"].link);
    await install(connector, box.options);
    assert.equal(box.snapshot()[".github/skills/deploy"].link, "../../.codex/skills/deploy");
    assert.match(box.read(".github/skills/deploy/SKILL.md"), /Deploy\./);
  });

  test("stays for a host whose file is reached through it, when the hosts that it was made for leave", async (t) => {
    const box = scratch(t);
    const asSkill = defineConnector({ id: "kit", skills });
    const asCommand = defineConnector({ id: "kit", commands: [{ ...commands[0], name: "notes" }] });
    await install(asSkill, { ...box.options, targets: ["kiro"] });
    await install(asSkill, { ...box.options, targets: ["cursor"], link: true });
    await install(asCommand, { ...box.options, targets: ["codex"] });
    await uninstall("kit", { ...box.options, targets: ["cursor"] });
    assert.equal(box.snapshot()[".agents/skills/notes"].link, "../../.kiro/skills/notes");
    assert.match(box.read(".agents/skills/notes/SKILL.md"), /Deploy\./);
  });

  test("goes when a revert takes out the copy that it leads to", async (t) => {
    const box = scratch(t);
    const connector = defineConnector({ id: "kit", skills });
    await install(connector, { ...box.options, targets });
    await install(connector, { ...box.options, link: true });
    await revert({ ...box.options, id: "1" });
    assert.deepEqual(Object.keys(box.snapshot()), []);
  });
});
