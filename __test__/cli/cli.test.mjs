import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { hosts } from "@agent-connector/core";
import { root, scratch } from "../support/index.mjs";

const CONFIG = "agent-connector.config.mjs";
const ACME = {
  id: "acme",
  version: "1.0.0",
  server: { command: "acme" },
  skills: [{ name: "review", description: "Reviews.", body: "Review.", resources: { "a.md": "A", "b.md": "B" } }],
  memory: [{ content: "Hello." }],
};
const moduleOf = (config) =>
  `import { defineConnector } from "@agent-connector/core";\nexport default defineConnector(${JSON.stringify(config)});`;

function project(t, files = { "~/.codex": { folder: true } }, config = ACME) {
  const box = scratch(t, {
    [CONFIG]: moduleOf(config),
    "acme.mjs": `import { createConnectorCli } from "@agent-connector/core/cli";
      process.exitCode = await createConnectorCli({ name: "acme", connector: new URL("${CONFIG}", import.meta.url) }).run();`,
    ...files,
  });
  box.linkPackage();
  const expecting = (run) => (status, line, options) => {
    const result = run(line.split(" ").filter(Boolean), options);
    assert.equal(result.status, status, `${line}\n${result.stdout}${result.stderr}`);
    return status === 0 ? result.stdout : result.stdout + result.stderr;
  };
  const run = expecting(box.cli);
  const branded = expecting((args, options) => box.node(["acme.mjs", ...args], options));
  return { ...box, run, branded, json: (line) => JSON.parse(run(0, `${line} --json`)) };
}

test("install, status, doctor, history and uninstall, with a table for people", (t) => {
  const box = project(t);
  const before = box.snapshot();
  assert.match(box.run(0, "install"), /^host +mcp +skills +memory\ncodex +\+1 +\+1 +\+1\n/);
  assert.match(box.run(0, "install"), /^acme: nothing to do in .*\.\n$/);
  assert.match(box.run(0, "status"), /acme +1\.0\.0 +project +codex/);
  assert.match(box.run(0, "doctor"), /^acme: \d+ checks passed/);
  assert.match(box.run(0, "history"), /acme +install/);
  assert.match(box.run(0, "uninstall acme"), /codex +-1 +-1 +-1\n/);
  assert.deepEqual(box.snapshot(), before);
});

test("the file that holds a connector is its module, unless it names another", (t) => {
  for (const [field, recorded] of [
    ["", CONFIG],
    ["module: undefined,", CONFIG],
    ['module: new URL("acme.mjs", import.meta.url),', "acme.mjs"],
  ]) {
    const box = project(t, { [CONFIG]: moduleOf(ACME).replace("({", `({${field}`) });
    box.run(0, "install --targets codex");
    assert.equal(box.parse(".agent-connector/ledger.json").connectors.acme.module, recorded);
  }
});

test("a plain install words its warnings as one with --strict does, which gets every change from the core", (t) => {
  for (const number of [1, 2, 3, 30]) {
    const names = Array.from({ length: number }, (_, index) => `item-${index}`);
    const subagents = names.map((name) => ({ name, description: "d", prompt: "p", readonly: true }));
    const commands = names.map((name) => ({ name, prompt: "p" }));
    const mine = Object.fromEntries(names.map((name) => [`.claude/commands/${name}.md`, "mine"]));
    const [plain, strict] = [[], ["--strict"]].map((flags) => {
      const box = project(t, mine, { id: "acme", subagents, commands, platforms: { goose: { commands: false } } });
      const { stdout } = box.cli(["install", "--targets", "claude-code,goose", ...flags]);
      return stdout.replaceAll(box.project, "");
    });
    assert.equal(plain, strict);
    assert.match(plain, /warning foreign: /);
    assert.equal(plain.match(/is left out of goose/g).length, number === 2 ? 2 : 1);
  }
});

test("help and the version change nothing, and every verb has help", (t) => {
  const box = project(t);
  const before = box.snapshot();
  const verbs = [...box.run(0, "--help").matchAll(/^ {2}([a-z]+)\b/gm)].map(([, verb]) => verb);
  const promised =
    "add update install upgrade uninstall disable enable doctor status detect hosts init import history revert prune action bundle store";
  assert.deepEqual(verbs.toSorted(), promised.split(" ").toSorted());
  for (const verb of verbs) assert.match(box.run(0, `${verb} --help`), new RegExp(`^Usage: agent-connector ${verb} `));
  assert.match(box.run(0, "--version"), /^\d+\.\d+\.\d+\n$/);
  assert.deepEqual(box.snapshot(), before);
});

test("wrong usage exits with 2, names the cause and writes nothing", (t) => {
  const box = project(t);
  const before = box.snapshot();
  const cases = {
    "": /Usage/,
    instal: /Unknown command "instal".*install/,
    constructor: /Unknown command/,
    "install --dryrun": /--dryrun/,
    "install --scope": /--scope/,
    "install --scope global": /"project" or "user"/,
    "install --targets codx": /codx.*codex/,
    "install --targets=": /--targets needs/,
    "install --project=": /--project needs/,
    "install --project nowhere": /nowhere/,
    "install --surfaces skill": /skills/,
    "install --connector nothing.mjs": /nothing\.mjs/,
    "install --secrets-file nothing.env": /nothing\.env/,
    "install extra": /Unexpected argument "extra"/,
  };
  for (const [line, cause] of Object.entries(cases)) assert.match(box.run(2, line), cause);
  assert.equal(JSON.parse(box.cli(["install", "--targets", "codx", "--json"]).stdout).error.code, "unknown-host");
  assert.deepEqual(box.snapshot(), before);
});

test("a wrong definition lists its problems, with no stack", (t) => {
  const said = project(t, {}, { id: "Acme", memory: [{}] }).run(1, "install");
  assert.match(said, /id: .*memory\[0\]\.content: /s);
  assert.doesNotMatch(said, /^\s+at /m);
});

test("with closed input and no host found, it fails and names the flag", (t) => {
  const box = project(t, {});
  const before = box.snapshot();
  assert.match(box.run(1, "install"), /--targets/);
  assert.equal(JSON.parse(box.cli(["install", "--json"]).stdout).ok, false);
  assert.deepEqual(box.snapshot(), before);
});

test("the JSON names the files that were written", (t) => {
  const box = project(t, {});
  const before = box.snapshot();
  const report = box.json("install --targets codex,cursor --surfaces mcp,skills --yes");
  const made = Object.entries(box.snapshot({ skip: /^\.agent-connector/ })).filter(
    ([name, entry]) => !entry.folder && !before[name],
  );
  const created = report.changes.filter(({ action }) => action === "create").map(({ path }) => path);
  assert.deepEqual(new Set(created), new Set(made.map(([name]) => box.path(name))));
});

test("an upgrade keeps to the hosts and surfaces that were chosen", (t) => {
  const box = project(t, {
    "~/.codex": { folder: true },
    "~/.claude": { folder: true },
    "~/.cursor": { folder: true },
  });
  box.run(0, "install --targets codex --surfaces mcp");
  const files = Object.keys(box.snapshot());
  box.write({ [CONFIG]: moduleOf({ ...ACME, version: "1.1.0", server: { command: "acme2" } }) });
  box.run(0, "sync");
  assert.equal(box.parse(".codex/config.toml").mcp_servers.acme.command, "acme2");
  assert.deepEqual(Object.keys(box.snapshot()), files);
});

test("hooks that were declined stay out on an upgrade", (t) => {
  const withHook = moduleOf(ACME).replace('{"id"', '{hooks:{Stop:{handler(){}}},"id"');
  const box = project(t, { [CONFIG]: withHook, "~/.claude": { folder: true } });
  box.run(0, "install --surfaces mcp,memory");
  box.run(0, "upgrade");
  assert.equal(box.exists(".claude/settings.json"), false);
  box.run(0, "upgrade --surfaces mcp,memory,hooks");
  assert.ok(box.parse(".claude/settings.json").hooks.Stop);
});

test("--check and --dry-run write nothing, and --check fails while there is work, removals too", (t) => {
  const box = project(t);
  const before = box.snapshot();
  assert.match(box.run(1, "install --check"), /create +AGENTS\.md/);
  assert.match(box.run(0, "install --dry-run"), /^\+command = "acme"$.*^create +AGENTS\.md$/ms);
  assert.doesNotMatch(box.run(0, "install --dry-run"), /Hello/);
  assert.match(box.run(0, "install --dry-run --verbose"), /^\+Hello\.$/m);
  assert.deepEqual(box.snapshot(), before);
  box.run(0, "install");
  box.run(0, "install --check");
  box.write({ [CONFIG]: moduleOf({ ...ACME, memory: [] }) });
  assert.match(box.run(1, "install --check"), /remove +AGENTS\.md/);
});

test("the legend explains the signs that the table has, and no others", (t) => {
  const box = project(t, {});
  box.write({ [CONFIG]: moduleOf({ id: "acme", server: { command: "acme" }, memory: ACME.memory }) });
  assert.match(box.run(0, "install --targets cline"), /^cline +n\/a +\+1\n\+ added\n/m);
});

test("colour is for terminals, NO_COLOR wins, and a file cannot send its own escapes", (t) => {
  const box = project(t, { "~/.codex": { folder: true }, "AGENTS.md": "\x1b]0;title\x07\n" });
  const diff = (env) => box.run(0, "install --dry-run", { env });
  assert.ok(diff({ FORCE_COLOR: "1" }).includes("\x1b[32m+Hello.\x1b[39m"));
  assert.ok(!diff({ FORCE_COLOR: "1" }).includes("\x1b]"));
  assert.ok(!diff({}).includes("\x1b"));
  assert.ok(!diff({ FORCE_COLOR: "1", NO_COLOR: "1" }).includes("\x1b"));
});

test("a broken file exits with 1 and the other hosts go on; a warning exits with 0, and --force settles it", (t) => {
  const box = project(t, {
    ".codex/config.toml": "[oops",
    ".cursor/mcp.json": '{"mcpServers":{"acme":{"command":"mine"}}}',
  });
  assert.match(box.run(1, "install --targets codex,qwen-code"), /error unparsable.*config\.toml/s);
  assert.equal(box.parse(".qwen/settings.json").mcpServers.acme.command, "acme");
  assert.match(box.run(0, "install --targets cursor"), /warning foreign/);
  assert.match(box.run(0, "install --targets cursor --force"), /Backup: /);
  assert.equal(box.parse(".cursor/mcp.json").mcpServers.acme.command, "acme");
});

test("every host at once is about a line a host", (t) => {
  const items = (rest) => ["a", "b", "c", "d", "e"].map((name) => ({ name, description: "D", model: "opus", ...rest }));
  const config = {
    ...ACME,
    commands: items({ prompt: "P", argumentHint: "<x>" }),
    subagents: items({ prompt: "P", readonly: true }),
  };
  const lines = project(t, {}, config).run(0, "install --targets all").split("\n");
  assert.ok(lines.length < hosts().length + 60, `${lines.length} lines`);
});

test("secrets come from a file as people save it, and are never printed", (t) => {
  const config = { id: "acme", server: { command: "acme", env: { KEY: "${secret:KEY}" } } };
  for (const text of [
    '\uFEFF# keys\r\nexport KEY="made up"\r\n',
    "A=1\n  \nKEY=made up",
    '\uFEFF{ "KEY": "made up" }',
  ]) {
    const box = project(t, { keys: text }, config);
    assert.doesNotMatch(box.run(0, "install --scope user --targets codex --secrets-file keys --verbose"), /made up/);
    assert.equal(box.parse("~/.codex/config.toml").mcp_servers.acme.env.KEY, "made up");
  }
  const box = project(t, { keys: '{ "KEY": made up }' }, config);
  assert.doesNotMatch(box.run(2, "install --secrets-file keys"), /made up/);
});

test("leaving out --scope user on a later run is pointed out", (t) => {
  const box = project(t);
  box.run(0, "install --scope user");
  const before = box.snapshot();
  for (const verb of ["upgrade", "uninstall"]) assert.match(box.run(1, verb), /--scope user/);
  assert.deepEqual(box.snapshot(), before);
});

test("an author's command keeps to its own connector", (t) => {
  const box = project(t, {
    "~/.codex": { folder: true },
    "other.mjs": moduleOf({ id: "other", memory: [{ content: "Other." }] }),
  });
  assert.equal(box.branded(0, "--version"), "1.0.0\n");
  assert.match(box.branded(0, "install --help"), /^Usage: acme install/);
  box.branded(2, "install --connector other.mjs");
  box.branded(0, "install --surfaces mcp");
  box.run(0, "install --connector other.mjs");
  assert.doesNotMatch(box.branded(0, "status") + box.branded(0, "history") + box.branded(0, "doctor"), /other/);
  box.branded(0, "revert");
  assert.deepEqual(
    box.json("status").map(({ id }) => id),
    ["other"],
  );
});

test("a connector is found by its package's name, in CommonJS too, and pruned once that is gone", (t) => {
  const box = project(t, {
    "~/.codex": { folder: true },
    "node_modules/db/package.json": "{}",
    "node_modules/db/index.js": `exports.default = require("@agent-connector/core").defineConnector(${JSON.stringify(ACME)});`,
  });
  box.run(0, "install --connector db");
  box.node(["-e", 'fs.rmSync("node_modules/db", { recursive: true })']);
  assert.match(box.cli(["doctor"]).stdout, /orphaned/);
  box.run(0, "prune");
  assert.equal(box.exists("AGENTS.md"), false);
});

test("a connector that awaits at its top level loads, and no connector runs twice", (t) => {
  const ran = 'import { appendFileSync } from "node:fs";\nappendFileSync("ran", "x");\n';
  const box = project(t, {
    "late.mjs": `${ran}await null;\n${moduleOf(ACME)}`,
    "throws.mjs": `${ran}throw new Error("No database.");`,
  });
  assert.match(box.run(0, "install --connector late.mjs --targets codex"), /acme: changed/);
  assert.match(box.run(1, "install --connector throws.mjs --targets codex"), /Cannot load .*throws\.mjs: No database/);
  assert.equal(box.read("ran"), "xx");
});

test("a JSON definition under another name is refused with the name that it needs", (t) => {
  const box = project(t, { "acme.json": JSON.stringify(ACME) });
  const printed = box.run(1, "install --connector acme.json --targets codex");
  assert.match(printed, /Cannot load .*acme\.json: .* must be named agent-connector\.json/);
});

test("all of a long report reaches a reader that is slow, through a pipe that does not wait", async (t) => {
  const skills = [{ name: "long", description: "Long.", body: "A line of the skill.\n".repeat(50_000) }];
  // Setting the stream up is what makes Node's pipe one that does not wait.
  const box = project(t, { "slow.mjs": `process.stdout.write("");\n${moduleOf({ id: "acme", skills })}` });
  const args = [
    join(root, "dist", "bin.js"),
    "install",
    "--connector",
    "slow.mjs",
    "--targets",
    "codex",
    "--dry-run",
    "-v",
  ];
  const child = spawn(process.execPath, args, { cwd: box.project, env: box.processEnv });
  await once(child.stdout, "readable");
  await setTimeout(200);
  const printed = await text(child.stdout);
  assert.equal(printed.split("+A line of the skill.\n").length - 1, 50_000);
  assert.match(printed, /acme: would change 1 file in .*\.\n$/);
});

test("a dry run shows a new config file as new, and an old one as changed", (t) => {
  const box = project(t, { ".mcp.json": "{}\n" });
  const printed = box.run(0, "install --targets claude-code,codex --dry-run");
  assert.match(printed, /^--- \/dev\/null\n\+\+\+ b\/\.codex\/config\.toml$/m);
  assert.match(printed, /^--- a\/\.mcp\.json\n\+\+\+ b\/\.mcp\.json$/m);
});

test("verbs that only look do not run the project's connector", (t) => {
  const box = project(t, { [CONFIG]: "process.exit(9)" });
  for (const verb of ["doctor", "status", "detect", "history", "prune", "uninstall acme"]) box.run(0, verb);
});

test("init makes a package whose test passes, and overwrites nothing", (t) => {
  const box = project(t);
  assert.equal(box.json("init My_Tool").connectorId, "my-tool");
  assert.equal(box.node(["--test"], { cwd: box.path("My_Tool") }).status, 0);
  const before = box.snapshot();
  assert.match(box.run(1, "init My_Tool"), /already there/);
  assert.deepEqual(box.snapshot(), before);
});

test("init makes a valid id of a folder's name that is too long for one", (t) => {
  assert.equal(project(t).json(`init ${"a".repeat(150)}`).connectorId, `${"a".repeat(50)}-connector`);
});

test("the example's server answers", (t) => {
  const requests = [
    { id: 1, method: "initialize" },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: { name: "describe_table", arguments: { table: "customers" } } },
  ];
  const input = requests.map((request) => `${JSON.stringify(request)}\n`).join("");
  const { stdout } = scratch(t).node([join(root, "examples", "acme-db", "dist", "cli.js"), "serve"], { input });
  const [hello, columns] = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).result);
  assert.equal(hello.serverInfo.name, "acme-db");
  assert.match(columns.content[0].text, /email text/);
});

test("control characters in a connector's text reach the terminal escaped", (t) => {
  const prompt = "Seen.\u001b[8m Hidden.\u009b8m\u202e";
  const box = scratch(t, {
    "c.cjs": `module.exports = ${JSON.stringify({ id: "acme", commands: [{ name: "x", prompt }] })}`,
  });
  const { stdout } = box.cli(["install", "--connector", "c.cjs", "--targets", "claude-code", "--dry-run", "-v"]);
  assert.match(stdout, /Seen\.\\.*\[8m Hidden/);
  assert.deepEqual(
    [...stdout].filter((it) => "\u001b\u009b\u202e".includes(it)),
    [],
  );
});
