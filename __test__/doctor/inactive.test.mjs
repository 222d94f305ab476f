// What doctor says of an install that is in place, but that the host does not use yet.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { test } from "node:test";

import { defineConnector, doctor, install } from "@agent-connector/core";

import { scratch } from "../support/index.mjs";

const server = { command: "acme-server" };
const json = JSON.stringify;

async function installed(t, host, definition, { files, scope = "project" } = {}) {
  const box = scratch(t, files);
  const connector = defineConnector({ id: "acme", ...definition });
  const options = { ...box.options, scope };
  assert.ok((await install(connector, { ...options, targets: [host] })).ok);
  async function warnings({ whom = "acme", env } = {}) {
    const { ok, checks } = await doctor(whom, { ...options, env: { ...options.env, ...env } });
    assert.ok(ok, "waiting for the user is no failure");
    return checks.filter(({ status }) => status === "warn");
  }
  const codes = async (call) => (await warnings(call)).map(({ code, name }) => (name ? `${code} ${name}` : code));
  return { box, connector, warnings, codes };
}

const claudeProject = (box, fields) => ({ "~/.claude.json": json({ projects: { [box.project]: fields } }) });
const codexTrust = (folder, level) => ({
  "~/.codex/config.toml": `[projects.${json(folder)}]\ntrust_level = "${level}"\n`,
});
const geminiTrust = (folders) => ({ "~/.gemini/trustedFolders.json": json(folders) });
const qwenStatus = (box, status) => ({ "~/.qwen/mcpApprovals.json": json({ [box.project]: { acme: { status } } }) });

const RECORDS = {
  "claude-code": [
    ["no record", () => ({}), ["untrusted", "unapproved acme"]],
    ["trust alone", (box) => claudeProject(box, { hasTrustDialogAccepted: true }), ["unapproved acme"]],
    ["approval", (box) => claudeProject(box, { hasTrustDialogAccepted: true, enabledMcpjsonServers: ["acme"] }), []],
    [
      "another server's approval",
      () => ({ ".claude/settings.local.json": json({ enabledMcpjsonServers: ["other"] }) }),
      ["untrusted", "unapproved acme"],
    ],
    [
      "approval of all",
      () => ({ "~/.claude/settings.json": json({ enableAllProjectMcpServers: true }) }),
      ["untrusted"],
    ],
    [
      "a refusal beside approval of all",
      () => ({ ".claude/settings.json": json({ enableAllProjectMcpServers: true, disabledMcpjsonServers: ["acme"] }) }),
      ["untrusted", "unapproved acme"],
    ],
  ],
  codex: [
    ["trust", (box) => codexTrust(box.project, "trusted"), []],
    ["distrust", (box) => codexTrust(box.project, "untrusted"), ["untrusted"]],
    ["trust in the folder above", (box) => codexTrust(box.dir, "trusted"), ["untrusted"]],
  ],
  "copilot-cli": [
    ["no record", () => ({}), ["untrusted"]],
    [
      "trust in the folder above, in a file with a BOM and a comment",
      (box) => ({ "~/.copilot/config.json": `\uFEFF// Managed\r\n${json({ trustedFolders: [box.dir] })}` }),
      [],
    ],
  ],
  "gemini-cli": [
    ["no record", () => ({}), ["untrusted"]],
    ["trust in the folder above", (box) => geminiTrust({ [box.dir]: "TRUST_FOLDER" }), []],
    ["a sibling's trust in their parent", (box) => geminiTrust({ [join(box.dir, "sibling")]: "TRUST_PARENT" }), []],
    [
      "distrust inside a trusted folder",
      (box) => geminiTrust({ [box.dir]: "TRUST_FOLDER", [box.project]: "DO_NOT_TRUST" }),
      ["untrusted"],
    ],
    [
      "trust turned off",
      () => ({ "~/.gemini/settings.json": json({ security: { folderTrust: { enabled: false } } }) }),
      [],
    ],
  ],
  opencode: [["no record", () => ({}), []]],
  "qwen-code": [
    ["no record", () => ({}), ["unapproved acme"]],
    ["approval", (box) => qwenStatus(box, "approved"), []],
    ["a refusal", (box) => qwenStatus(box, "rejected"), ["unapproved acme"]],
  ],
};

for (const [host, cases] of Object.entries(RECORDS)) {
  for (const [title, files, expected] of cases) {
    test(`a project's server in ${host}, with ${title}`, async (t) => {
      const { box, codes } = await installed(t, host, { server });
      box.write(files(box));
      const before = box.snapshot();
      assert.deepEqual(await codes(), expected);
      assert.deepEqual(box.snapshot(), before);
    });
  }
}

test("a file of trust records that does not parse is named as the cause", async (t) => {
  const { warnings } = await installed(t, "codex", { server }, { files: { "~/.codex/config.toml": "[projects" } });
  assert.match((await warnings())[0].detail, /repair .*config\.toml, which does not parse \(line 1/);
});

test("trust in a repository covers a project inside it", async (t) => {
  const { box, codes } = await installed(t, "codex", { server });
  box.write({ "../.git": { folder: true }, ...codexTrust(box.dir, "trusted") });
  assert.deepEqual(await codes(), []);
});

test("what loads without trust is not said to wait for it", async (t) => {
  const { codes } = await installed(t, "codex", { memory: [{ content: "Hello." }] });
  assert.deepEqual(await codes(), []);
});

test("a user's server waits for trust in Gemini CLI alone, where a variable can grant it", async (t) => {
  assert.deepEqual(await (await installed(t, "claude-code", { server }, { scope: "user" })).codes(), []);
  const { codes } = await installed(t, "gemini-cli", { server }, { scope: "user" });
  assert.deepEqual(await codes(), ["untrusted"]);
  assert.deepEqual(await codes({ env: { GEMINI_CLI_TRUST_WORKSPACE: "true" } }), []);
});

test("Gemini CLI's acknowledgment counts only for the agent's present text", async (t) => {
  const { box, codes } = await installed(t, "gemini-cli", {
    subagents: [{ name: "a", description: "d", prompt: "p" }],
  });
  const acknowledge = (text) => {
    const a = createHash("sha256").update(text).digest("hex");
    box.write({ "~/.gemini/acknowledgments/agents.json": json({ [box.project]: { a } }) });
  };
  box.write(geminiTrust({ [box.project]: "TRUST_FOLDER" }));
  acknowledge("an older text");
  assert.deepEqual(await codes(), ["unapproved a"]);
  acknowledge(box.read(".gemini/agents/a.md"));
  assert.deepEqual(await codes(), []);
});

test("Codex's trust in the user's own hook does not count for ours", async (t) => {
  const own = { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "true" }] }] } };
  const definition = { module: import.meta.url, hooks: { PreToolUse: { handler() {} } } };
  const files = { "~/.codex/hooks.json": json(own) };
  const { box, warnings } = await installed(t, "codex", definition, { files, scope: "user" });
  const waitsWithTrustAt = async (index) => {
    const key = `${box.path("~/.codex/hooks.json")}:pre_tool_use:${index}:0`;
    box.write({ "~/.codex/config.toml": `[hooks.state.${json(key)}]\ntrusted_hash = "sha256:0"\n` });
    return (await warnings()).some(({ code }) => code === "unapproved");
  };
  assert.deepEqual([await waitsWithTrustAt(0), await waitsWithTrustAt(1)], [true, false]);
});

const filler = (bytes) => `${"x".repeat(99)}\n`.repeat(bytes / 100);

for (const [title, files, isPast] of [
  ["a file of 33,000 bytes", { "AGENTS.md": filler(33_000) }, true],
  ["20,000 bytes and 13,000 nested", { "AGENTS.md": filler(20_000), "a/b/AGENTS.md": filler(13_000) }, true],
  ["a short file and 32,700 bytes nested", { "a/AGENTS.md": filler(32_700) }, true],
  [
    "two siblings that are never read together",
    { "a/AGENTS.md": filler(20_000), "b/AGENTS.md": filler(20_000) },
    false,
  ],
  [
    "a budget that the user raised",
    { "AGENTS.md": filler(33_000), "~/.codex/config.toml": "project_doc_max_bytes = 65536" },
    false,
  ],
]) {
  test(`Codex's memory budget, with ${title}`, async (t) => {
    const memory = ["one", "two"].map((name) => ({ name, content: "Hello." }));
    const { connector, warnings } = await installed(t, "codex", { memory }, { files });
    for (const whom of ["acme", connector]) {
      assert.deepEqual(
        (await warnings({ whom })).map(({ code }) => code),
        isPast ? ["budget"] : [],
      );
    }
  });
}
