import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { ingest } from "@agent-connector/core";
import { prettify, scratch, snapshot } from "../support/index.mjs";

const posix = { skip: process.platform === "win32" };
const AWKWARD = 'A `tick`, ${code}, "quotes", a \\ and */ </script> \u2028 too';

test("import writes a package that defines just what the host has", posix, async (t) => {
  const box = scratch(t, {
    ".mcp.json": JSON.stringify({
      mcpServers: { db: { command: "db", args: [AWKWARD], env: { API_KEY: "hunter2" } } },
    }),
    ".claude/commands/ship.md": `${AWKWARD} $ARGUMENTS`,
    ".claude/agents/checker.md": `---\ndescription: ${JSON.stringify(AWKWARD)}\ntools: Read\n---\nCheck.`,
    ".claude/skills/sort/SKILL.md": `---\ndescription: ${JSON.stringify(AWKWARD)}\nallowed-tools: Read\nmetadata:\n  a: "1"\n---\nSort.`,
    ".claude/skills/sort/logo.png": Uint8Array.of(0, 255),
    ".claude/skills/sort/bin/run": { content: "#!/bin/sh\n", mode: 0o755 },
    "CLAUDE.md": AWKWARD,
  });
  box.linkPackage();
  const before = box.snapshot();
  assert.match(box.cli(["import", "claude", "My Setup", "--dry-run"]).stdout, /Would make.*\n.*1 server, 1 command/);
  assert.deepEqual(box.snapshot(), before);

  const { status, stdout, stderr } = box.cli(["import", "claude", "My Setup"]);
  assert.equal(status, 0, stderr);
  assert.match(stdout, /set the variable API_KEY/);
  const connector = (await import(pathToFileURL(box.path("My Setup/agent-connector.config.mjs")))).default;
  const { config } = await ingest("claude", box.options);
  assert.deepEqual(connector, { id: "my-setup", version: "0.1.0", module: connector.module, ...config });

  const elsewhere = box.node([box.path("My Setup/cli.mjs"), "install", "--targets", "gemini-cli"]);
  assert.equal(elsewhere.status, 0, elsewhere.stderr);
  assert.equal(box.parse(".gemini/commands/ship.toml").prompt, `${AWKWARD} {{args}}`);

  const again = box.cli(["import", "claude", "My Setup"]);
  assert.equal(again.status, 1);
  assert.match(again.stderr, /already there/);
});

test("import says so when there is nothing to import", (t) => {
  const box = scratch(t);
  const { status, stderr } = box.cli(["import", "codex"]);
  assert.equal(status, 1);
  assert.match(stderr, /nothing to import.*--scope user/);
  assert.deepEqual(box.snapshot(), {});
});

const DEFINITION = {
  id: "acme",
  server: { command: "acme", args: ["serve"], timeoutMs: 1500 },
  commands: [
    { name: "first", prompt: "Use *this*:\n* {{args}}", argumentHint: "<what>", model: "opus" },
    { name: "second", prompt: "Ship {{args}}." },
  ],
  skills: [{ name: "sort", description: "Sorts", body: "Sort.", resources: { "notes.md": "Notes\n" } }],
  subagents: [{ name: "checker", description: "Checks", prompt: "Check.", readonly: true }],
  memory: [{ content: "Use *acme*." }],
};

test("for an installed connector it shows the user's edits, and neither losses nor reformatting", async (t) => {
  const box = scratch(t, { "acme.mjs": `export default ${JSON.stringify(DEFINITION)};` });
  const run = (...flags) => box.cli(["import", "opencode", "--connector", "acme.mjs", ...flags]);
  const edits = () => JSON.parse(run("--json").stdout).edits.map(({ path, defined, found }) => [path, defined, found]);
  const edit = (path, from, to) => box.write({ [path]: box.read(path).replace(from, to) });
  assert.match(run().stderr, /acme is not installed for opencode/);

  box.cli(["install", "--connector", "acme.mjs", "--targets", "opencode"]);
  for (const path of [".opencode/commands/first.md", "AGENTS.md"]) {
    box.write({ [path]: await prettify(path, box.read(path), { endOfLine: "crlf" }) });
  }
  assert.deepEqual(edits(), []);

  const skill = Object.keys(box.snapshot()).find((path) => path.endsWith("sort/notes.md"));
  edit("opencode.json", '"serve"', '"serve", "--fast"');
  edit(".opencode/commands/second.md", "Ship", "Test, then ship");
  edit(skill, "Notes", "My notes");
  edit("AGENTS.md", "_acme_", "it less");
  fs.rmSync(box.path(".opencode/agents/checker.md"));
  assert.deepEqual(edits().slice(0, 4), [
    ["memory[0].content", "Use *acme*.", "Use it less."],
    ["server.args", ["serve"], ["serve", "--fast"]],
    ["commands[1].prompt", "Ship {{args}}.", "Test, then ship {{args}}."],
    ['skills[0].resources["notes.md"]', "Notes\n", "My notes\n"],
  ]);
  const { stdout } = run();
  assert.match(stdout, /has 5 edits/);
  assert.match(stdout, /commands\[1\]\.prompt was changed\n {2}-Ship {{args}}\.\n {2}\+Test, then ship {{args}}\./);
  assert.match(stdout, /subagents\[0\] was removed/);
});

test("import leaves private files out, and names them", (t) => {
  const box = scratch(t, {
    "CLAUDE.md": "Shared.\n",
    "CLAUDE.local.md": "hunter2\n",
    ".claude/skills/sort/SKILL.md": "---\ndescription: Sorts\n---\nSort.",
    ".claude/skills/sort/.env": "KEY=hunter2\n",
    ".claude/skills/sort/.env.example": "KEY=\n",
  });
  const { stdout } = box.cli(["import", "claude", "out"]);
  assert.match(stdout, /CLAUDE\.local\.md/);
  assert.match(stdout, /"\.env" is left out/);
  assert.doesNotMatch(JSON.stringify(snapshot(box.path("out"))), /hunter2/);
  assert.equal(box.exists("out/skills/sort/.env.example"), true);
});
