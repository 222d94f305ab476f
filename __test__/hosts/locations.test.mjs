import assert from "node:assert/strict";
import { delimiter } from "node:path";
import { test } from "node:test";
import { defineConnector, detect, hosts, install } from "@agent-connector/core";
import { scratch } from "../support/index.mjs";
import { installed, SEVEN } from "../support/installed.mjs";

const everything = {
  server: { command: "node" },
  commands: [{ name: "ship", prompt: "Ship it." }],
  skills: [{ name: "tune", description: "Tunes queries", body: "Tune." }],
  subagents: [{ name: "review", description: "Reviews", prompt: "Review." }],
  memory: [{ content: "Remember." }],
};
const detected = async (options) => (await detect(options)).map((host) => host.id).filter((id) => SEVEN.includes(id));

test("a variable moves all of a host's files, and an uninstall without it finds them", async (t) => {
  for (const [host, variable, server] of [
    ["claude-code", "CLAUDE_CONFIG_DIR", "~/alt/.claude.json"],
    ["copilot-cli", "COPILOT_HOME", "~/alt/mcp-config.json"],
    ["gemini-cli", "GEMINI_CLI_HOME", "~/alt/.gemini/settings.json"],
    ["opencode", "XDG_CONFIG_HOME", "~/alt/opencode/opencode.json"],
    ["qwen-code", "QWEN_HOME", "~/alt/settings.json"],
  ]) {
    const { paths } = await installed(t, everything, { scope: "user", targets: [host], env: { [variable]: "~/alt" } });
    assert.ok(paths.includes(server), host);
    assert.deepEqual([paths.length, paths.filter((path) => !path.startsWith("~/alt/"))], [5, []], host);
  }
});

test("a blank variable is unset, and a host ignores another's", async (t) => {
  const env = { CODEX_HOME: " ", CLAUDE_CONFIG_DIR: "", XDG_CONFIG_HOME: "~/alt" };
  const options = { scope: "user", targets: ["claude-code", "codex", "cursor"], env };
  const { paths } = await installed(t, { server: everything.server }, options);
  assert.deepEqual(paths, ["~/.claude.json", "~/.codex/config.toml", "~/.cursor/mcp.json"]);
});

test("a host that stops reading ~/.agents/skills under its variable gets a copy of its own", async (t) => {
  const options = { scope: "user", targets: ["codex", "copilot-cli", "qwen-code"] };
  const skills = { skills: everything.skills };
  assert.deepEqual((await installed(t, skills, options)).paths, ["~/.agents/skills/tune/SKILL.md"]);
  const moved = await installed(t, skills, { ...options, env: { COPILOT_HOME: "~/alt", CODEX_HOME: "~/c" } });
  assert.deepEqual(moved.paths, ["~/.agents/skills/tune/SKILL.md", "~/alt/skills/tune/SKILL.md"]);
});

test("a scope that a host lacks is a warning, and nothing is written at the other", async (t) => {
  const result = await installed(t, { memory: everything.memory }, { scope: "user", targets: ["cursor"] });
  assert.deepEqual([result.paths, result.warnings], [[], ["unsupported cursor"]]);
  assert.match(result.said("unsupported"), /project scope/);
});

test("the order of the targets changes nothing", async (t) => {
  const forwards = await installed(t, everything, { targets: SEVEN });
  const backwards = await installed(t, everything, { targets: SEVEN.toReversed() });
  assert.deepEqual([backwards.tree, backwards.warnings], [forwards.tree, forwards.warnings]);
});

test("`false` in `platforms` turns a surface off without a warning", async (t) => {
  const off = { server: false, commands: false, skills: false, subagents: false, memory: false };
  const config = { ...everything, platforms: { cursor: off } };
  const result = await installed(t, config, { scope: "user", targets: ["cursor"] });
  assert.deepEqual([result.paths, result.warnings], [[], []]);
});

test("a host is detected by a marker of its own, wherever its variable puts it", async (t) => {
  const box = scratch(t, {
    "~/.gemini/antigravity": { folder: true },
    "~/alt/x": "",
    ".cursor/x": "",
    ".mcp.json": "{}",
  });
  assert.deepEqual(await detected(box.options), ["cursor"]);
  assert.deepEqual(await detected({ ...box.options, scope: "user" }), []);
  const env = { ...box.options.env, CODEX_HOME: box.path("~/alt") };
  assert.deepEqual(await detected({ ...box.options, env }), ["codex", "cursor"]);
});

test("a host is detected by a program on PATH", { skip: process.platform === "win32" }, async (t) => {
  const program = { content: "#!/bin/sh\n", mode: 0o755 };
  const box = scratch(t, {
    "~/bin/codex": program,
    "~/bin/qwen": "text",
    "~/bin/gemini/x": "",
    "~/near/claude": program,
  });
  const PATH = ["", "near", box.path("~/missing"), box.path("~/bin")].join(delimiter);
  assert.deepEqual(await detected({ ...box.options, env: { ...box.options.env, PATH } }), ["codex"]);
});

test("what only we made is no sign of a host", async (t) => {
  for (const scope of ["project", "user"]) {
    const box = scratch(t);
    await install(defineConnector({ id: "acme", ...everything }), { ...box.options, scope, targets: SEVEN });
    assert.deepEqual(await detect(box.options), [], scope);
  }
});

test("hosts() gives the usual paths", () => {
  const { "claude-code": claude, codex, cursor } = Object.fromEntries(hosts().map((host) => [host.id, host]));
  assert.deepEqual(claude.surfaces.mcp.paths, { project: ".mcp.json", user: "~/.claude.json" });
  assert.deepEqual(codex.surfaces.memory.paths, { project: "AGENTS.md", user: "~/.codex/AGENTS.md" });
  assert.equal(codex.surfaces.commands.paths.project, ".agents/skills");
  assert.deepEqual(cursor.surfaces.memory.scopes, ["project"]);
  assert.deepEqual([claude.readsAgentsMd, codex.readsAgentsMd], [false, true]);
});
