// The store loses nothing of the user's or the team's, and opens nothing up.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { history } from "@agent-connector/core";
import { openStore } from "@agent-connector/core/store";
import { writes } from "../support/acme.mjs";
import { posix, warnings } from "../support/handlers.mjs";
import { scratch } from "../support/index.mjs";

const skill = (name) => `---\nname: ${name}\ndescription: About ${name}\n---\n\nBody.\n`;
const targets = ["claude-code"];

function open(t, files) {
  const box = scratch(t, { "~/.claude/settings.json": "{}", ...files });
  return { box, store: openStore(box.options) };
}

test("a copy is never more open than its source", posix, async (t) => {
  const secret = { content: "hunter2", mode: 0o600 };
  const { box, store } = open(t, {
    "~/.claude/skills/knots/SKILL.md": skill("knots"),
    "~/.claude/skills/knots/key.txt": secret,
    "~/.codex/config.toml": "",
    "CLAUDE.local.md": secret,
  });
  await store.adoptAll({ fast: true });
  await store.projects.snapshot(box.project);
  await store.link("skill", "knots", { targets: ["kiro"] });
  assert.ok(["~/.agents", "~/.kiro"].every((root) => box.exists(`${root}/skills/knots/key.txt`)));
  const copies = Object.values(box.snapshot()).filter(({ text }) => text === "hunter2");
  assert.deepEqual(
    copies.map(({ mode }) => mode),
    Array(copies.length).fill("600"),
  );
});

test("adopt follows no link out of a cloned project", posix, async (t) => {
  const { box, store } = open(t, {
    "~/private/SKILL.md": skill("private").replace("Body.", "hunter2"),
    ".claude/agents/x.md": { link: "../../../home/private/SKILL.md" },
    ".claude/skills/y": { link: "../../../home/private" },
    ".claude/skills/z/SKILL.md": skill("z"),
    ".claude/skills/z/notes.md": { link: "../../../../home/private/SKILL.md" },
  });
  await store.adoptAll({ fast: true });
  const copied = Object.entries(box.snapshot()).filter(([name]) => name.startsWith("~/.agents"));
  assert.doesNotMatch(JSON.stringify(copied), /hunter2/);
});

test("a name that is not UTF-8 is handled, or blamed", { skip: process.platform !== "linux" }, async (t) => {
  const { box, store } = open(t, { "~/.agents/skills/knots/SKILL.md": skill("knots") });
  const odd = Buffer.concat([Buffer.from(box.path("~/.agents/skills/knots/caf")), Buffer.of(0xe9)]);
  fs.writeFileSync(odd, "x");
  const report = await store.remove("skill", "knots").finally(() => fs.rmSync(odd, { force: true }));
  assert.match(report.changes.find(({ action }) => action === "error").detail, /caf.*UTF-8/);
  assert.equal(box.exists("~/.agents/skills/knots/SKILL.md"), true);
});

test("a teammate's sync leaves alone what their own store never had", async (t) => {
  const { box, store } = open(t, { "~/.agents/skills/knots/SKILL.md": skill("knots") });
  await store.link("skill", "knots", { scope: "project", targets });
  const teammate = scratch(t, { "~/.agents/skills": { folder: true } });
  const report = await openStore({ ...teammate.options, projectDir: box.project }).sync({ scope: "project", targets });
  assert.deepEqual([writes(report), box.exists(".claude/skills/knots/SKILL.md")], [[], true]);

  fs.rmSync(box.path("~/.agents/skills/knots"), { recursive: true });
  await store.sync({ scope: "project", targets });
  assert.equal(box.exists(".claude"), false);
});

test("a skill on a disk that is away stays in the hosts", posix, async (t) => {
  const { box, store } = open(t, {
    "~/disk/knots/SKILL.md": skill("knots"),
    "~/.agents/skills/knots": { link: "../../disk/knots" },
  });
  await store.link("skill", "knots", { targets });
  fs.renameSync(box.path("~/disk"), join(box.dir, "away"));
  const report = await store.sync({ targets });
  assert.deepEqual([writes(report), warnings(report).map(({ code }) => code)], [[], ["broken-link"]]);
});

test("of two forms of one server, the one with a tool filter is kept", async (t) => {
  const { box, store } = open(t, {
    "~/.gemini/settings.json": JSON.stringify({ mcpServers: { db: { command: "db", cwd: `/${"long/".repeat(20)}` } } }),
    "~/.codex/config.toml": '[mcp_servers.db]\ncommand = "db"\nenabled_tools = ["read"]\n',
  });
  await store.mcp.adopt();
  assert.deepEqual(box.parse("~/.agents/mcp/db.json").tools, { include: ["read"] });
});

test("a project's server is adopted with a warning, and linked nowhere unasked", async (t) => {
  const { box, store } = open(t, { ".mcp.json": '{"mcpServers":{"db":{"command":"./db.sh"}}}' });
  assert.match(warnings(await store.mcp.adopt())[0].detail, /project/);
  await store.mcp.sync();
  assert.equal(box.exists("~/.claude.json"), false);
  await store.mcp.link("db", { targets });
  assert.ok(box.parse("~/.claude.json").mcpServers.db);
});

test("history names the store's items as its calls take them", async (t) => {
  const { box, store } = open(t, {
    "~/.agents/skills/x/SKILL.md": skill("x"),
    "~/.agents/skills/y/SKILL.md": skill("y"),
  });
  await store.sync({ targets });
  const [{ connectorId, connectorIds, items }] = await history({ ...box.options, scope: "user" });
  assert.deepEqual([connectorId, connectorIds], ["_store", []]);
  assert.deepEqual(items, [
    { kind: "skill", name: "x" },
    { kind: "skill", name: "y" },
  ]);
});
