import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { openStore } from "@agent-connector/core/store";
import { scratch } from "../support/index.mjs";

const PROFILE = "~/.agents/permissions.yml";
const SETTINGS = "~/.claude/settings.json";
const POLICY = "~/.gemini/policies/agent-connector.toml";
const HOSTS = {
  [SETTINGS]: '{\n\t"permissions": {\n\t\t"allow": ["Bash(make)", "Bash(ls)"]\n\t}\n}',
  "~/.gemini/settings.json": '{ "tools": { "allowed": ["glob"] } }',
};

function open(t, profile) {
  const box = scratch(t, {
    ...HOSTS,
    ...(profile && { [PROFILE]: typeof profile === "string" ? profile : JSON.stringify(profile) }),
  });
  return { box, permissions: openStore(box.options).permissions };
}

/** What each host gets for one rule: its entries, or the warning's code. */
async function translate(t, decision, rule) {
  const { hosts } = await open(t, { [decision]: [rule] }).permissions.show();
  const conditions = (entry) => Object.fromEntries(Object.entries(entry).filter(([key]) => /Name|command/.test(key)));
  const entries = (host) => host[decision].map((entry) => (typeof entry === "string" ? entry : conditions(entry)));
  return hosts.map((host) => (host[decision].length > 0 ? entries(host) : host.warnings[0].code));
}

const shell = (more) => [{ toolName: "run_shell_command", ...more }];
const NO = "unsupported";

test("each kind of approval comes out as written, or not at all", async (t) => {
  for (const [rule, claude, gemini] of [
    [
      { kind: "shell", cmd: "git", pattern: "status *" },
      ["Bash(git status *)"],
      shell({ commandPrefix: "git status" }),
    ],
    [{ kind: "shell", cmd: "ls" }, ["Bash(ls)"], shell({ commandRegex: 'ls"' })],
    [
      { kind: "shell", cmd: "npm", pattern: "run test:*" },
      NO,
      shell({ commandRegex: String.raw`npm run test:[^\x00]*"[^\x00]*\x00` }),
    ],
    [{ kind: "shell" }, ["Bash"], shell()],
    [{ kind: "file_read", pattern: "**" }, ["Read(**)"], [{ toolName: ["read_file"] }]],
    [{ kind: "file_read", pattern: "/etc/hosts" }, ["Read(//etc/hosts)"], NO],
    [{ kind: "file_write", pattern: "docs/**" }, ["Edit(docs/**)"], NO],
    [{ kind: "file_write" }, ["Edit(**)"], [{ toolName: ["write_file", "replace"] }]],
    [{ kind: "network", pattern: "example.com" }, ["WebFetch(domain:example.com)"], NO],
    [{ kind: "network", pattern: "https://example.com/docs/*" }, NO, NO],
    [{ kind: "network" }, ["WebFetch"], [{ toolName: ["web_fetch"] }]],
    [
      { kind: "mcp_tool", cmd: "shop", pattern: "list_orders" },
      ["mcp__shop__list_orders"],
      [{ mcpName: "shop", toolName: "list_orders" }],
    ],
    [{ kind: "mcp_tool", cmd: "shop", pattern: "list_*" }, ["mcp__shop__list_*"], NO],
    [{ kind: "mcp_tool", cmd: "a.b" }, NO, NO],
    [{ kind: "mcp_tool" }, NO, [{ mcpName: "*", toolName: "*" }]],
    [{ kind: "wildcard" }, ["Bash", "Read", "Edit", "WebFetch", "WebSearch"], [{ toolName: "*" }]],
  ]) {
    assert.deepEqual(await translate(t, "allow", rule), [claude, gemini], JSON.stringify(rule));
  }
});

test("each kind of denial is written, or said not to be enforced", async (t) => {
  for (const [rule, claude, gemini] of [
    [{ kind: "shell", cmd: "rm", pattern: "*" }, ["Bash(rm *)"], shell({ commandPrefix: "rm" })],
    [
      { kind: "shell", cmd: "git", pattern: "* push *" },
      ["Bash(git * push *)", "Bash(git * push)"],
      shell({ commandRegex: String.raw`git [^\x00]* push[ "]` }),
    ],
    [{ kind: "file_read", pattern: ".env" }, ["Read(.env)"], NO],
    [{ kind: "file_write" }, ["Edit"], [{ toolName: ["write_file", "replace"] }]],
    [{ kind: "network", pattern: "*.example.com" }, ["WebFetch(domain:*.example.com)"], NO],
    [{ kind: "mcp_tool" }, ["mcp__*"], [{ mcpName: "*", toolName: "*" }]],
    [{ kind: "wildcard" }, ["*"], [{ toolName: "*" }]],
  ]) {
    assert.deepEqual(await translate(t, "deny", rule), [claude, gemini], JSON.stringify(rule));
  }
});

test("a command's own characters stay text in a pattern", async (t) => {
  const [, [{ commandRegex }]] = await translate(t, "allow", { kind: "shell", cmd: "echo", pattern: '"a.b|c" * end' });
  const matches = (command) =>
    new RegExp(`"command":"(?:${commandRegex})`).test(`{\0"command":${JSON.stringify(command)}\0,\0"note":" end"\0}`);
  assert.deepEqual(
    ['echo "a.b|c" "x" end', 'echo "axb|c" x end', 'echo "a.b|c" x', 'echo "a.b|c" x end!'].map(matches),
    [true, false, false, false],
  );
});

test("an approval is held back where a denial inside it cannot be enforced", async (t) => {
  const allow = [{ kind: "file_write", pattern: "**" }, { kind: "wildcard" }, { kind: "shell", cmd: "ls" }];
  const { box, permissions } = open(t, { allow, deny: [{ kind: "file_write", pattern: "secrets/**" }] });
  const { changes } = await permissions.sync({ targets: ["gemini-cli"] });
  assert.deepEqual(
    changes.filter(({ action }) => action === "warn").map(({ code }) => code),
    [NO, "held-back", "held-back"],
  );
  assert.deepEqual(
    box.parse(POLICY).rule.map((rule) => rule.commandRegex),
    ['ls"'],
  );
  assert.equal(box.read(SETTINGS), HOSTS[SETTINGS]);
});

test("a sync keeps the person's entries, follows the file, and leaves no trace", async (t) => {
  const ls = { kind: "shell", cmd: "ls" };
  const { box, permissions } = open(t, {
    allow: [ls, { kind: "shell", cmd: "git", pattern: "*" }],
    deny: [{ kind: "shell", cmd: "git", pattern: "push *" }],
  });
  const before = box.snapshot();
  await permissions.sync({ dryRun: true });
  assert.deepEqual(box.snapshot(), before);

  assert.equal((await permissions.sync()).ok, true);
  assert.deepEqual(box.parse(SETTINGS).permissions, {
    allow: ["Bash(make)", "Bash(ls)", "Bash(git *)"],
    deny: ["Bash(git push *)"],
  });
  assert.deepEqual(
    box.parse(POLICY).rule.map(({ decision, priority }) => [decision, priority]),
    [
      ["deny", 999],
      ["allow", 0],
      ["allow", 0],
    ],
  );
  const synced = box.snapshot({ identity: true });
  await permissions.sync();
  assert.deepEqual(box.snapshot({ identity: true }), synced);

  box.write({ [PROFILE]: JSON.stringify({ allow: [ls] }) });
  await permissions.sync();
  assert.equal(box.read(SETTINGS), HOSTS[SETTINGS]);
  fs.rmSync(box.path(PROFILE));
  await permissions.sync();
  delete before[PROFILE];
  assert.deepEqual(box.snapshot(), before);
});

test("a rule that could be read as wider than meant stops the sync, and is named", async (t) => {
  for (const [rule, cause] of [
    ["{ kind: shell, cmd: git, patern: status }", /allow\[0\].*patern/],
    ["{ kind: shell, cmd: }", /allow\[0\]\.cmd: is blank/],
    ["{ kind: file_write, cmd: docs }", /allow\[0\]: .* no `cmd`/],
    ["{ kind: shel }", /shel/],
    ["{ kind: shell", /line \d/],
  ]) {
    const { box, permissions } = open(t, `allow:\n  - ${rule}\n`);
    const before = box.snapshot();
    const { ok, changes } = await permissions.sync();
    assert.deepEqual([ok, changes[0].path, box.snapshot()], [false, box.path(PROFILE), before]);
    assert.match(changes[0].detail, cause);
  }
});

test("init writes a starter that reads the same with a BOM and CRLF, and keeps an existing file", async (t) => {
  const { box, permissions } = open(t);
  await assert.rejects(permissions.sync(), { code: "not-found", message: /permissions init/ });
  assert.equal(box.cli(["store", "permissions", "init"]).status, 0);
  const shown = await permissions.show();
  assert.deepEqual(shown.hosts[0].allow, ["Bash(cat *)", "Bash(ls)", "Read(**)"]);

  const resaved = `\uFEFF${box.read(PROFILE).replaceAll("\n", "\r\n")}`;
  box.write({ [PROFILE]: resaved });
  assert.deepEqual(JSON.parse(box.cli(["store", "permissions", "show", "--json"]).stdout), shown);
  assert.equal((await permissions.init()).changes[0].code, "conflict");
  const [{ backup }] = (await permissions.init({ force: true })).changes;
  assert.equal(fs.readFileSync(backup, "utf8"), resaved);
});
