// Sessions hold all that the person typed, and the store adopts only what is the user's.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openStore } from "@agent-connector/core/store";
import { scratch } from "../support/index.mjs";
import { json, skill } from "../support/sources.mjs";

const CLAUDE = "~/.claude/projects/-shop/one.jsonl";
const CODEX = "~/.codex/sessions/2026/03/02/rollout-2026-03-02T09-00-00-two.jsonl";
const lines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const turn = (type, content) => ({ type, message: { content } });
const codex = (text) =>
  lines(
    { type: "session_meta", payload: { id: "two" } },
    { type: "response_item", payload: { type: "message", role: "user", content: [{ text }] } },
  );

function open(t, files) {
  const box = scratch(t, files);
  return { box, store: openStore({ ...box.options, scope: "user" }) };
}

/** Returns a Zstandard frame with one block that is stored as it is. */
function framed(text) {
  const size = Buffer.alloc(3);
  size.writeUIntLE(Buffer.byteLength(text) * 8 + 1, 0, 3);
  return Buffer.concat([Buffer.from("28b52ffd0038", "hex"), size, Buffer.from(text)]);
}

test("the words after a slash command, and a message in the middle of a turn, are exported", async (t) => {
  const command = (args) => `<command-name>/fix</command-name>\n<command-args>${args}</command-args>`;
  const queued = (commandMode, prompt) => ({
    type: "attachment",
    attachment: { type: "queued_command", commandMode, prompt },
  });
  const log = lines(
    turn("user", command("")),
    turn("user", command("the cart")),
    queued("prompt", "and the till"),
    queued("task-notification", "Noise"),
  );
  const { store } = open(t, { [CLAUDE]: log });
  const { markdown, firstPrompt } = await store.sessions.export("claude-code");
  assert.equal(firstPrompt, "/fix the cart");
  assert.deepEqual([markdown.includes("and the till"), markdown.includes("Noise")], [true, false]);
});

test("a compressed log is read once, and a damaged one is named", async (t) => {
  const { box, store } = open(t, { [`${CODEX}.zst`]: framed(codex("Fix the cart")) });
  const found = async () => (await store.sessions.search("cart")).results.map(({ id }) => id);
  assert.deepEqual(await found(), ["two"]);
  box.write({ [CODEX]: codex("Fix the cart"), [`${CODEX.replace("two", "three")}.zst`]: "Not compressed" });
  assert.deepEqual(await found(), ["two"]);
  assert.match((await store.sessions.list()).warnings[0].detail, /three\.jsonl\.zst/);
});

test("a list has each session's last name, and its request without the editor's preamble", async (t) => {
  const CART = "The cart. ".repeat(20).trim();
  const title = (customTitle) => ({ type: "custom-title", customTitle });
  const { store } = open(t, {
    [CLAUDE]: lines(title("Old"), turn("user", "Go"), turn("assistant", "x".repeat(100_000)), title(CART)),
    [CODEX]: codex("# Context from my IDE setup:\n\n## Open tabs:\n- a.js\n\n## My request for Codex:\nFix the till\n"),
    "~/.codex/session_index.jsonl": `\ufeff${lines({ id: "two", thread_name: "Old" }).trim()}\r\n{"id":"two","thread_name":"Till"}`,
  });
  const { sessions } = await store.sessions.list();
  assert.deepEqual(
    sessions.map(({ name, firstPrompt }) => [name, firstPrompt]),
    [
      [CART, "Go"],
      ["Till", "Fix the till"],
    ],
  );
});

test("adopting everything leaves a vendor's skills and other checkouts alone", async (t) => {
  const { box, store } = open(t, {
    "~/.codex/skills/mine/SKILL.md": skill("mine"),
    "~/.codex/skills/.system/theirs/SKILL.md": skill("theirs"),
    "~/code/tool/skills/cloned/SKILL.md": skill("cloned"),
  });
  await store.adoptAll();
  assert.deepEqual(
    ["mine", "theirs", "cloned"].map((name) => box.exists(`~/.agents/skills/${name}`)),
    [true, false, false],
  );
});

test("a sync leaves an adopted server's original in peace, until the two differ", async (t) => {
  const original = json({ mcpServers: { db: { command: "db" } } });
  const { box, store } = open(t, { "~/.cursor/mcp.json": original });
  const codes = async () => (await store.mcp.sync()).changes.map(({ code }) => code);
  await store.mcp.adopt();
  assert.deepEqual([await codes(), box.read("~/.cursor/mcp.json")], [["unchanged"], original]);
  box.write({ "~/.agents/mcp/db.json": json({ command: "other" }) });
  assert.deepEqual(await codes(), ["foreign"]);
});
