import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { ConnectorConfigError, defineConnector, install } from "@agent-connector/core";
import { root, scratch } from "../support/index.mjs";

const handler = () => {};
const skill = { name: "s", description: "d", body: "b" };
const command = { name: "c", prompt: "p" };
const withSkill = (fields) => ({ skills: [{ ...skill, ...fields }] });

function issuesOf(config) {
  try {
    defineConnector(config);
  } catch (error) {
    assert.ok(error instanceof ConnectorConfigError, error.stack);
    return error.issues;
  }
  assert.fail("The definition was accepted.");
}

function assertOneIssue(fields, path, message) {
  const issues = issuesOf({ id: "acme", ...fields });
  assert.deepEqual(
    issues.map((issue) => issue.path),
    [path],
    JSON.stringify(issues),
  );
  assert.match(issues[0].message, message);
}

const everything = () => ({
  id: "acme",
  displayName: "Acme",
  version: "1.0.0",
  module: pathToFileURL(join(root, "connector.mjs")),
  server: { command: "acme", args: ["", "${HOME}"], env: { A: "${env:A:-x}" }, tools: { include: [] } },
  servers: { web: { url: "${env:URL}/mcp", headers: { Authorization: "Bearer ${secret:KEY}" }, timeoutMs: 5 } },
  commands: [{ ...command, description: undefined, tools: { allow: ["Bash(git *)"] } }],
  skills: [
    {
      ...skill,
      description: "😀".repeat(1024),
      resources: { "a/b.md": "", "c.png": Uint8Array.of(0, 255), "d\\e": { content: Buffer.of(1), executable: true } },
      extra: { metadata: { tags: [1.5, null] } },
    },
  ],
  subagents: [{ name: "c", description: "d", prompt: "p", readonly: true }],
  memory: [{ content: "é".repeat(8192) }, { name: "more", content: "m" }],
  hooks: { PreToolUse: [{ matcher: "Bash|mcp__.*", onError: "deny", handler }], Stop: { handler } },
  statusline: { render: handler, hosts: { claude: { options: { padding: 0 } } } },
  actions: [{ id: "go", confirm: "Sure?", placement: "slash", run: handler }],
  platforms: {
    codex: { server: { url: "https://example.com" }, servers: { web: false }, skills: false },
    claude: { memory: { path: "docs/AI.md", mode: "block" } },
  },
  targets: ["claude", "codex"],
});

test("a definition comes back as a frozen copy with the same shape", () => {
  const config = everything();
  const connector = defineConnector(config);
  assert.deepEqual(connector, everything());
  assert.ok([connector, connector.skills, connector.server.env, connector.hooks.Stop].every(Object.isFrozen));

  config.server.args.push("more");
  config.skills[0].resources["c.png"][0] = 7;
  config.skills[0].resources["d\\e"].content[0] = 7;
  assert.deepEqual(connector, everything());
  assert.deepEqual(defineConnector(connector), connector);
});

test("an install takes a connector's bytes as they are by then, and the fields of a spread copy", async (t) => {
  const box = scratch(t);
  const options = { ...box.options, targets: ["claude"] };
  const withBytes = defineConnector({ id: "a", ...withSkill({ resources: { r: Buffer.from("old") } }) });
  withBytes.skills[0].resources.r.write("new");
  await install(withBytes, options);
  assert.equal(box.read(".claude/skills/s/r"), "new");

  const textOnly = defineConnector({ id: "b", commands: [command] });
  await install({ ...textOnly, commands: [{ ...command, prompt: "other" }] }, options);
  assert.equal(box.read(".claude/commands/c.md"), "other\n");
  await install(textOnly, options);
  assert.equal(box.read(".claude/commands/c.md"), "p\n");
});

test("objects from another realm are plain objects", () => {
  const source = `({ id: "a", skills: [{ name: "s", description: "d", body: "b", resources: { r: new Uint8Array(1) } }] })`;
  assert.equal(defineConnector(runInNewContext(source)).skills[0].resources.r.length, 1);
});

test("a connector from another copy of this package installs", async (t) => {
  const load = createRequire(import.meta.url);
  for (const path of Object.keys(load.cache)) if (path.startsWith(join(root, "dist"))) delete load.cache[path];
  const otherCopy = load("@agent-connector/core");
  assert.notEqual(otherCopy.defineConnector, defineConnector);

  const box = scratch(t);
  await install(otherCopy.defineConnector({ id: "acme", commands: [command] }), {
    ...box.options,
    targets: ["claude"],
  });
  assert.equal(box.read(".claude/commands/c.md"), "p\n");
  await assert.rejects(install({ id: "../acme" }, box.options), { code: "invalid-connector" });
});

test("every problem is listed at once, in the message too", () => {
  const config = { id: "Acme DB", commands: [{ name: "ok" }], skills: [skill, { ...skill, resources: { "..": "" } }] };
  const paths = ["id", "commands[0].prompt", "skills[1].resources", "skills[1].name"];
  assert.deepEqual(
    issuesOf(config).map((issue) => issue.path),
    paths,
  );
  assert.throws(
    () => defineConnector(config),
    (error) => error.code === "invalid-connector" && paths.every((path) => error.message.includes(`${path}: `)),
  );
});

test("anything but an object is refused", () => {
  for (const config of [undefined, null, "acme", [], handler, new Map(), Promise.resolve({})]) {
    assert.match(issuesOf(config)[0].message, /must be an object/);
  }
});

const cycle = {};
cycle.self = cycle;
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);
const local = { command: "a" };
const remote = { url: "https://example.com" };

const MISTAKES = [
  [{ id: undefined }, "id", /is required/],
  [{ id: "Acme_DB" }, "id", /try "acme-db"/],
  [{ id: "-a" }, "id", /hyphen/],
  [{ id: "a\n" }, "id", /lower-case/],
  [{ version: 1 }, "version", /must be a string, but is a number/],
  [{ module: "./connector.js" }, "module", /import\.meta\.url/],
  [{ module: new URL("https://example.com/a.js") }, "module", /file URL/],
  [{ skils: [] }, "skils", /did you mean "skills"/],
  [{ mcpServers: {} }, "mcpServers", /did you mean "servers"/],
  [{ commands: command }, "commands", /must be an array/],
  [{ commands: [undefined] }, "commands[0]", /is undefined/],
  [{ commands: [command, command] }, "commands[1].name", /commands\[0\]/],
  [{ commands: [{ ...command, name: "con" }] }, "commands[0].name", /Windows/],
  [{ commands: [{ ...command, prompt: " \n" }] }, "commands[0].prompt", /empty/],
  [{ commands: [{ ...command, prompt: "a\0" }] }, "commands[0].prompt", /NUL/],
  [{ commands: [{ ...command, prompt: "\ud83d" }] }, "commands[0].prompt", /surrogate/],
  [{ commands: [{ ...command, model: null }] }, "commands[0].model", /is null/],
  [{ commands: [{ ...command, tools: ["Read"] }] }, "commands[0].tools", /allow/],
  [{ commands: [{ ...command, "argument-hint": "" }] }, 'commands[0]["argument-hint"]', /"argumentHint"/],
  [{ subagents: [{ name: "a", prompt: "p" }] }, "subagents[0].description", /required/],
  [withSkill({ name: "a".repeat(65) }), "skills[0].name", /64/],
  [withSkill({ description: "a".repeat(1025) }), "skills[0].description", /1,024/],
  [withSkill({ resources: { a: 1 } }), "skills[0].resources.a", /Uint8Array/],
  [withSkill({ resources: { a: new Uint16Array(1) } }), "skills[0].resources.a", /Uint16Array/],
  [withSkill({ resources: { "\ud83d": "" } }), "skills[0].resources", /surrogate/],
  [withSkill({ extra: { name: "b" } }), "skills[0].extra.name", /field of its own/],
  [withSkill({ extra: { at: new Date() } }), "skills[0].extra.at", /Date/],
  [withSkill({ extra: { n: [NaN] } }), "skills[0].extra.n[0]", /NaN/],
  [withSkill({ extra: { n: 1n } }), "skills[0].extra.n", /bigint/],
  [withSkill({ extra: { toJSON: handler } }), "skills[0].extra.toJSON", /function/],
  [withSkill({ extra: { a: { $bytes: "AA==" } } }), "skills[0].extra.a", /reserved/],
  [withSkill({ extra: cycle }), "skills[0].extra.self", /holds it/],
  [withSkill({ extra: { a: nested(100_000) } }), `skills[0].extra.a${"[0]".repeat(32)}`, /32 levels/],
  [{ memory: [{ content: "a" }, { content: "b" }] }, "memory[1].name", /duplicate/],
  [{ memory: [{ content: `${"é".repeat(8192)}a` }] }, "memory[0].content", /16 KiB/],
  [{ memory: [{ content: "a agent-connector:end" }] }, "memory[0].content", /agent-connector:end/],
  [{ server: {} }, "server", /`command` or a `url`/],
  [{ server: { ...local, ...remote } }, "server", /both/],
  [{ server: { transport: "sse" } }, "server.url", /required/],
  [{ server: { ...local, transport: "http" } }, "server.transport", /does not fit/],
  [{ server: { ...remote, env: {} } }, "server.env", /does not apply/],
  [{ server: { url: "example.com" } }, "server.url", /https:/],
  [{ server: { url: new URL(remote.url) } }, "server.url", /href/],
  [{ server: { ...local, args: ["${env:A B}"] } }, "server.args[0]", /malformed reference/],
  [{ server: { ...local, env: { A: undefined } } }, "server.env.A", /is undefined/],
  [{ server: { ...local, env: { "A=B": "" } } }, 'server.env["A=B"]', /variable/],
  [{ server: { ...remote, headers: { A: "a\r\nB: b" } } }, "server.headers.A", /one line/],
  [{ server: { ...local, timeoutMs: 0.5 } }, "server.timeoutMs", /whole number/],
  [{ server: local, servers: { acme: local } }, "servers.acme", /duplicate/],
  [{ servers: { "My Server": local } }, 'servers["My Server"]', /my-server/],
  [{ hooks: { preToolUse: { handler } } }, "hooks.preToolUse", /"PreToolUse"/],
  [{ hooks: { Stop: handler } }, "hooks.Stop", /handler/],
  [{ hooks: { Stop: [{}] } }, "hooks.Stop[0].handler", /required/],
  [{ hooks: { Stop: { matcher: "a", handler } } }, "hooks.Stop.matcher", /not about a tool/],
  [{ hooks: { PreToolUse: { matcher: "a)|(b", handler } } }, "hooks.PreToolUse.matcher", /regular expression/],
  [{ hooks: { PreToolUse: { matcher: /a/, handler } } }, "hooks.PreToolUse.matcher", /RegExp/],
  [{ statusline: { render: "a" } }, "statusline.render", /function/],
  [{ actions: [{ id: "a", run: handler, placement: "top" }] }, "actions[0].placement", /"palette"/],
  [{ targets: [] }, "targets", /at least one/],
  [{ targets: ["claude-cod"] }, "targets[0]", /claude-code/],
  [{ platforms: { "gemini-cl": {} } }, 'platforms["gemini-cl"]', /gemini-cli/],
  [{ platforms: { claude: {}, "claude-code": {} } }, 'platforms["claude-code"]', /duplicate/],
  [{ platforms: { codex: { server: false } } }, "platforms.codex.server", /does not declare/],
  [
    { servers: { web: remote }, platforms: { codex: { servers: { wep: false } } } },
    "platforms.codex.servers.wep",
    /"web"/,
  ],
  [
    { server: local, platforms: { codex: { server: { transport: "http" } } } },
    "platforms.codex.server.url",
    /required/,
  ],
  [{ platforms: { codex: { memory: { path: "a/../../b" } } } }, "platforms.codex.memory.path", /inside/],
  [{ platforms: { codex: { memory: { path: "~/a.md" } } } }, "platforms.codex.memory.path", /relative/],
];

test("each mistake is named once, at the path that the author typed", () => {
  for (const mistake of MISTAKES) assertOneIssue(...mistake);
});

test("a resource key must name the same file inside the skill on every system", () => {
  const alone = ["", ".", "a/", "/a", "\\a", "C:a", "c:\\a", "..", "a/../b", "a\\..\\..\\b", "a//b", "SKILL.md"];
  alone.push(
    "./skill.MD",
    "SKILL.md/a",
    "a?",
    "a\0",
    "a.",
    "a /b",
    "NUL.txt",
    "x/com1",
    ".git/config",
    "a".repeat(256),
  );
  const together = [
    ["a.md", "A.md"],
    ["a/b", "A/c"],
    ["a", "a/b"],
    ["a/b", "a"],
    ["a/b", "./a\\b"],
  ];
  for (const keys of [...alone.map((key) => [key]), ...together]) {
    const resources = Object.fromEntries(keys.map((key) => [key, "text"]));
    assertOneIssue(withSkill({ resources }), "skills[0].resources", /^the key "/);
  }
});

test("a message never quotes a server's values", () => {
  const server = { url: "hunter2", headers: { A: "hunter2 ${env:", B: ["hunter2"] } };
  assert.doesNotMatch(JSON.stringify(issuesOf({ id: "acme", server })), /hunter2/);
});

test("a definition past a limit is refused by name, however large it is", () => {
  const files = (count, content) => ({
    resources: Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${index}`, content])),
  });
  defineConnector({ id: "acme", ...withSkill(files(9_999, "")) });
  assertOneIssue(withSkill(files(10_000, "")), "config", /10,000 files/);
  assertOneIssue({ commands: Object.assign([], { length: 2 ** 31 }) }, "config", /10,000 files/);
  // Nine terabytes, if anything were to copy or encode them.
  assertOneIssue(withSkill(files(9_000, new Uint8Array(2 ** 30))), "config", /256 MiB/);
  const doubling = Array.from({ length: 50 }).reduce((inner) => [inner, inner], 1);
  assertOneIssue(withSkill({ extra: { doubling } }), "config", /million/);
});
