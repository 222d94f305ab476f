import assert from "node:assert/strict";
import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { defineConnector, detect, doctor, install, prune, status, uninstall } from "@agent-connector/core";
import { acme, outcome, UNTIDY, writes } from "../support/acme.mjs";
import { scratch } from "../support/index.mjs";

const COMMAND = ".claude/commands/acme-deploy.md";
const SKILL = ".claude/skills/acme-triage/SKILL.md";

function claude(t, files) {
  const box = scratch(t, files);
  const edit = (name, from, to) => {
    assert.notEqual(box.read(name).replace(from, to), box.read(name));
    box.write({ [name]: box.read(name).replace(from, to) });
  };
  const said = (report, name) => outcome(report, box.path(name));
  return { box, edit, said, options: { ...box.options, targets: ["claude-code"] }, before: box.snapshot() };
}

test("an upgrade updates what nobody touched, and removes what the new version dropped", async (t) => {
  const { box, said, options, before } = claude(t, UNTIDY);
  await install(acme(1), options);
  const skills = [{ name: "acme-triage", description: "Triage", body: "New.", resources: { a: "a file now" } }];
  const report = await install(acme(2, { commands: [], skills }), options);

  assert.deepEqual(said(report, COMMAND), ["remove removed"]);
  assert.deepEqual(said(report, SKILL), ["update updated"]);
  assert.equal(box.exists(".claude/commands"), false);
  assert.equal(box.read(".claude/skills/acme-triage/a"), "a file now");
  assert.deepEqual(box.parse(".mcp.json").mcpServers.acme.args, ["v2"]);
  assert.deepEqual(await status(box.options), [
    { id: "acme", version: "2.0.0", scope: "project", hosts: ["claude-code"] },
  ]);
  await uninstall("acme", box.options);
  assert.deepEqual(box.snapshot(), before);
});

test("an edit is kept and reported by upgrade and uninstall, until force backs it up", async (t) => {
  const { box, edit, said, options, before } = claude(t);
  await install(acme(1), options);
  edit(".mcp.json", '"command": "acme"', '"command": "docker"');
  edit(COMMAND, "Deploy with", "Never deploy with");
  const edited = { ".mcp.json": box.read(".mcp.json"), [COMMAND]: box.read(COMMAND) };

  for (const report of [await install(acme(2), options), await uninstall("acme", options)]) {
    assert.equal(report.ok, true);
    for (const [name, text] of Object.entries(edited)) {
      assert.deepEqual(said(report, name), ["warn edited"]);
      assert.equal(box.read(name), text);
    }
  }
  assert.deepEqual(await status(box.options), []);

  const forced = await uninstall("acme", { ...box.options, force: true });
  for (const [name, text] of Object.entries(edited)) {
    const { backup } = forced.changes.find((change) => change.path === box.path(name));
    assert.ok(backup.startsWith(box.state));
    assert.equal(readFileSync(backup, "utf8"), text);
    if (process.platform !== "win32") assert.equal(statSync(backup).mode & 0o777, 0o600);
  }
  assert.deepEqual(box.snapshot(), before);
});

test("a forced upgrade replaces our edited fields, and leaves the fields that others added", async (t) => {
  const { box, edit, options } = claude(t);
  await install(acme(1), options);
  edit(".mcp.json", '"command": "acme"', '"command": "docker", "mine": 1');
  const report = await install(acme(2), { ...options, force: true });
  assert.match(readFileSync(report.changes.find((change) => change.surface === "mcp").backup, "utf8"), /docker/);
  const { command, args, mine } = box.parse(".mcp.json").mcpServers.acme;
  assert.deepEqual({ command, args, mine }, { command: "acme", args: ["v2"], mine: 1 });
});

test("fields that the user or the host adds to our entry survive an upgrade", async (t) => {
  const box = scratch(t);
  const options = { ...box.options, targets: ["codex"] };
  const server = (version, env) => defineConnector({ id: "acme", server: { command: "acme", args: [version], env } });
  await install(server("v1", { OLD: "1", KEPT: "1" }), options);
  const added = '\n[mcp_servers.acme.tools.query]\napproval_mode = "approve" # mine\n';
  const config = ".codex/config.toml";
  box.write({ [config]: box.read(config).replace("command =", "enabled = false\ncommand =") + added });

  assert.deepEqual(outcome(await doctor("acme", options), box.path(config)).slice(0, 1), ["pass ok"]);
  assert.deepEqual(outcome(await install(server("v2", { KEPT: "2" }), options), box.path(config)), ["update updated"]);
  assert.deepEqual(box.parse(config).mcp_servers.acme, {
    enabled: false,
    command: "acme",
    args: ["v2"],
    env: { KEPT: "2" },
    tools: { query: { approval_mode: "approve" } },
  });
  await install(server("v3"), options);
  assert.equal(box.parse(config).mcp_servers.acme.env, undefined);

  // Half an entry would stop the host, so the rest goes too, into a backup.
  const { changes } = await uninstall("acme", options);
  assert.match(readFileSync(changes[0].backup, "utf8"), /enabled = false/);
  assert.equal(box.parse(config).mcp_servers, undefined);
});

test("a new version does not override a field that the user set first", async (t) => {
  const { box, edit, said, options } = claude(t);
  await install(acme(1), options);
  edit(".mcp.json", '"REGION"', '"LEVEL": "debug", "REGION"');
  const report = await install(acme(2, { server: { command: "acme", env: { LEVEL: "info" } } }), options);
  assert.deepEqual(said(report, ".mcp.json"), ["warn edited"]);
  assert.equal(box.parse(".mcp.json").mcpServers.acme.env.LEVEL, "debug");
});

const FOREIGN = {
  ".mcp.json": '{"mcpServers":{ "acme" :  {"command":"mine", "n":1.0},"o":{"command":"o","args":[],"env":{}}}}',
  [COMMAND]: { content: "My own command.\r\n", mode: 0o640 },
  [SKILL]: "---\nname: acme-triage\ndescription: mine\n---\nMine.\n",
};

test("what is not ours and differs is reported, and neither install nor uninstall touches it", async (t) => {
  const { box, said, options, before } = claude(t, FOREIGN);
  const report = await install(acme(), options);
  for (const name of Object.keys(FOREIGN)) {
    assert.deepEqual(said(report, name), ["warn foreign"]);
    assert.deepEqual(box.snapshot()[name], before[name]);
  }
  assert.equal(box.exists(".claude/skills/acme-triage/a"), false, "our resources went into the user's skill");
  await uninstall("acme", { ...options, force: true });
  assert.deepEqual(box.snapshot(), before);
});

test("what force replaced comes back on uninstall, also after upgrades", async (t) => {
  const { box, said, options, before } = claude(t, FOREIGN);
  const report = await install(acme(1), { ...options, force: true });
  assert.deepEqual(said(report, ".mcp.json"), ["update replaced"]);
  assert.equal(box.parse(".mcp.json").mcpServers.acme.n, undefined);
  assert.doesNotMatch(box.read(".agent-connector/ledger.json"), /mine|My own/i);
  await install(acme(2), options);
  assert.deepEqual(said(await uninstall("acme", options), COMMAND), ["remove restored"]);
  assert.deepEqual(box.snapshot(), before);
});

test("on another machine, uninstall removes ours and says that the replaced value is not there", async (t) => {
  const { box, options } = claude(t, FOREIGN);
  await install(acme(), { ...options, force: true });
  const report = await uninstall("acme", { ...options, env: { AGENT_CONNECTOR_STATE_DIR: join(box.dir, "other") } });
  assert.match(report.changes.find((change) => change.surface === "mcp").detail, /not on this machine/);
  assert.deepEqual(Object.keys(box.parse(".mcp.json").mcpServers), ["o"]);
});

test("what is not ours and equal stays the user's", async (t) => {
  const { box, options } = claude(t);
  const connector = acme(1, { memory: [] });
  await install(connector, options);
  rmSync(box.path(".agent-connector"), { recursive: true });
  const before = box.snapshot();
  const report = await install(connector, options);
  assert.deepEqual(new Set(report.changes.map((change) => change.action)), new Set(["skip"]));
  await uninstall("acme", options);
  assert.deepEqual(box.snapshot(), before);
});

test("what the user deleted is written again by install, and forgotten by uninstall", async (t) => {
  const { box, said, options, before } = claude(t);
  await install(acme(), options);
  rmSync(box.path(COMMAND));
  assert.deepEqual(said(await install(acme(), options), COMMAND), ["create created"]);
  rmSync(box.path(COMMAND));
  assert.deepEqual(said(await uninstall("acme", options), COMMAND), ["skip missing"]);
  assert.deepEqual(box.snapshot(), before);
});

test("a folder that we made stays while it holds a file of the user's", async (t) => {
  const { box, options } = claude(t);
  await install(acme(), options);
  box.write({ ".claude/commands/mine.md": "Mine." });
  await uninstall("acme", options);
  assert.deepEqual(Object.keys(box.snapshot()), [".claude", ".claude/commands", ".claude/commands/mine.md"]);
});

const deploys = (id, prompt) => defineConnector({ id, commands: [{ name: "acme-deploy", prompt }] });

test("equal claims share a slot until the last owner leaves", async (t) => {
  const { box, said, options, before } = claude(t);
  await install(deploys("acme", "Go."), options);
  assert.deepEqual(said(await install(deploys("acme-pro", "Go."), options), COMMAND), ["skip unchanged"]);
  assert.deepEqual(said(await uninstall("acme", options), COMMAND), ["skip shared"]);
  assert.ok(box.exists(COMMAND));
  await uninstall("acme-pro", options);
  assert.deepEqual(box.snapshot(), before);
});

test("of two connectors that want different things in a slot, the first keeps it", async (t) => {
  const { box, said, options, before } = claude(t, { [COMMAND]: "Mine." });
  await install(deploys("a", "First."), { ...options, force: true });
  assert.deepEqual(said(await install(deploys("b", "Second."), options), COMMAND), ["warn conflict"]);
  await uninstall("b", options);
  assert.match(box.read(COMMAND), /First/);

  await install(deploys("b", "Second."), { ...options, force: true });
  await uninstall("a", options);
  assert.match(box.read(COMMAND), /Second/);
  await uninstall("b", options);
  assert.deepEqual(box.snapshot(), before);
});

test("later runs keep the recorded hosts and surfaces, and `targets` leaves the other hosts as they are", async (t) => {
  const box = scratch(t, { "~/.claude.json": "{}", "~/.qwen/settings.json": "{}" });
  await install(acme(1), { ...box.options, targets: ["codex"], surfaces: ["mcp"] });
  await install(acme(2), box.options);
  assert.deepEqual(
    Object.keys(box.snapshot()).filter((name) => /^\.(?!agent-)/.test(name)),
    [".codex", ".codex/config.toml"],
  );

  await install(acme(3), { ...box.options, targets: ["cursor"] });
  assert.deepEqual(box.parse(".codex/config.toml").mcp_servers.acme.args, ["v2"]);
  assert.deepEqual((await status(box.options))[0].hosts, ["codex", "cursor"]);
  await uninstall("acme", { ...box.options, targets: ["codex"] });
  assert.deepEqual([box.exists(".codex"), box.exists(".cursor/mcp.json")], [false, true]);
});

test("a run for one host keeps the fields of a shared entry that are there for another", async (t) => {
  const box = scratch(t);
  const limited = (version) =>
    defineConnector({
      id: "acme",
      server: { command: "acme", args: [version] },
      platforms: { "copilot-cli": { server: { tools: { include: ["read"] } } } },
    });
  await install(limited("v1"), { ...box.options, targets: ["claude-code", "copilot-cli"] });
  await install(limited("v2"), { ...box.options, targets: ["claude-code"] });
  const { args, tools } = box.parse(".mcp.json").mcpServers.acme;
  assert.deepEqual({ args, tools }, { args: ["v2"], tools: ["read"] });
});

test("an older version replaces a newer one only by force", async (t) => {
  const { box, options } = claude(t);
  await install(acme(10), options);
  const installed = box.snapshot();
  assert.deepEqual(
    (await install(acme(9), options)).changes.map((change) => change.code),
    ["downgrade"],
  );
  assert.deepEqual(box.snapshot(), installed);
  await install(acme(9), { ...options, force: true });
  assert.equal((await status(options))[0].version, "9.0.0");
});

test("a file that cannot be edited keeps its record, so that uninstall can be tried again", async (t) => {
  const { box, said, options, before } = claude(t, UNTIDY);
  await install(acme(), { ...options, targets: ["claude-code", "codex"] });
  const whole = box.read(".mcp.json");
  box.write({ ".mcp.json": `${whole},` });
  const report = await uninstall("acme", box.options);
  assert.deepEqual([report.ok, said(report, ".mcp.json")], [false, ["error unparsable"]]);
  assert.deepEqual((await status(box.options))[0].hosts, ["claude-code"]);
  assert.deepEqual(box.snapshot()[".codex/config.toml"], before[".codex/config.toml"]);

  box.write({ ".mcp.json": whole });
  await uninstall("acme", box.options);
  assert.deepEqual(box.snapshot(), before);
});

test("a first install of which nothing goes through leaves no ledger", async (t) => {
  const { box, options, before } = claude(t, { ".mcp.json": "[]" });
  assert.equal((await install(acme(), { ...options, surfaces: ["mcp"] })).ok, false);
  assert.deepEqual(box.snapshot(), before);
});

test("calls that only look also work from the home folder", async (t) => {
  const { box } = claude(t, { "~/.codex/config.toml": "" });
  const options = { ...box.options, projectDir: box.home };
  assert.deepEqual([await status(options), (await detect(options)).map(({ id }) => id)], [[], ["codex"]]);
});

test("a dry run writes nothing, not even a state folder, and lists what the real run does", async (t) => {
  const { box, options, before } = claude(t, UNTIDY);
  const dry = await install(acme(), { ...options, dryRun: true });
  assert.deepEqual(box.snapshot(), before);
  assert.equal(statSync(box.state, { throwIfNoEntry: false }), undefined);
  assert.ok(writes(dry).every((change) => /^--- .*\n\+\+\+ b\/.*\n@@ /.test(change.diff)));
  const real = await install(acme(), options);
  assert.deepEqual(
    dry.changes.map((change) => ({ ...change, diff: undefined })),
    real.changes.map((change) => ({ ...change, diff: undefined })),
  );
});

test("doctor tells apart intact, edited, missing, file missing and outdated", async (t) => {
  const { box, edit, said, options } = claude(t, { "CLAUDE.md": "Mine.\n" });
  assert.equal((await doctor("acme", options)).ok, false);
  await install(acme(1), options);
  assert.deepEqual(said(await doctor(undefined, options), "CLAUDE.md"), ["pass ok"]);
  assert.deepEqual(said(await doctor(acme(2), options), "CLAUDE.md"), ["warn outdated"]);
  edit("CLAUDE.md", "Use acme", "Avoid acme");
  assert.deepEqual(said(await doctor(acme(1), options), "CLAUDE.md"), ["warn edited"]);
  box.write({ "CLAUDE.md": "Mine.\n" });
  assert.deepEqual(said(await doctor(acme(1), options), "CLAUDE.md"), ["fail missing"]);
  rmSync(box.path("CLAUDE.md"));
  const diagnosis = await doctor("acme", options);
  assert.deepEqual([diagnosis.ok, said(diagnosis, "CLAUDE.md")], [false, ["fail file-missing"]]);
});

test("prune removes a connector whose package is gone, but not one that a fresh clone has yet to install", async (t) => {
  const module = "node_modules/.pnpm/acme@1.0.0/node_modules/acme/index.js";
  const { box, options } = claude(t, {
    "package.json": '{"devDependencies":{"acme":"1"}}',
    [module]: "",
    "node_modules/acme/index.js": "",
  });
  await install(acme(1, { module: box.path(module) }), options);
  await install(acme(1, { id: "other" }), options);
  assert.doesNotMatch(box.read(".agent-connector/ledger.json"), /pnpm/);
  rmSync(box.path("node_modules"), { recursive: true });
  assert.deepEqual((await prune(box.options)).changes, []);

  box.write({ "package.json": "{}" });
  const orphans = (await doctor(undefined, box.options)).checks.filter((check) => check.code === "orphaned");
  assert.deepEqual(
    orphans.map((check) => check.connectorId),
    ["acme"],
  );
  await prune(box.options);
  assert.deepEqual(
    (await status(box.options)).map(({ id }) => id),
    ["other"],
  );
  assert.equal(box.exists(COMMAND), false);
});

test("a wrong call rejects with a code, and writes nothing", async (t) => {
  const { box, options, before } = claude(t);
  for (const [wrong, code, message] of [
    [{ dryrun: true }, "invalid-option", /dryrun/],
    [{ scope: "global" }, "invalid-option", /project.*user/],
    [{ targets: ["claude-cod"] }, "unknown-host", /claude-code/],
    [{ targets: "codex" }, "invalid-option", /list/],
    [{ projectDir: box.path("nowhere") }, "missing-project", /nowhere/],
    [{ projectDir: box.home }, "project-is-home", /user scope/],
    [{ secrets: { TOKEN: 31337 } }, "invalid-option", /^secrets must be an object whose values are strings\.$/],
  ]) {
    await assert.rejects(install(acme(), { ...options, ...wrong }), { code, message });
  }
  await assert.rejects(uninstall("../acme", options), { code: "invalid-option" });
  assert.deepEqual(box.snapshot(), before);
});
