import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { openStore } from "@agent-connector/core/store";
import { scratch } from "../support/index.mjs";
import { claudeLine, jsonl, LOG_PATHS, LOGS } from "../support/logs.mjs";

const CLAUDE = LOG_PATHS["claude-code"];
const ids = (sessions) => sessions.map(({ id }) => id);

function open(t, files = LOGS) {
  const box = scratch(t, files);
  const { sessions } = openStore(box.options);
  return { box, sessions, found: async (query, filter) => ids((await sessions.search(query, filter)).results) };
}

test("all four hosts' sessions are listed alike, newest first, without subagents' logs", async (t) => {
  const helper = jsonl([claudeLine("user", "Delegated")]);
  const { box, sessions } = open(t, {
    ...LOGS,
    "~/.claude/projects/-srv-shop/agent-a1.jsonl": helper,
    "~/.claude/projects/-srv-shop/s1/subagents/a2.jsonl": helper,
    "~/.gemini/tmp/shop/chats/s4/session-a3.jsonl": helper,
  });
  const listed = await sessions.list();
  assert.deepEqual(
    listed.sessions.map(({ host, id, model, startedAt, project, cwd, firstPrompt }) => [
      host,
      id,
      model,
      startedAt,
      project,
      cwd,
      firstPrompt,
    ]),
    [
      ["gemini-cli", "s4", "d", 4],
      ["copilot-cli", "s3", "c", 3],
      ["codex", "s2", "b", 2],
      ["claude-code", "s1", "a", 1],
    ].map(([host, id, model, day]) => [
      host,
      id,
      `model-${model}`,
      `2026-03-0${day}T09:00:00.000Z`,
      "shop",
      "/srv/shop",
      "Fix the cart",
    ]),
  );
  assert.deepEqual(listed.warnings, []);
  assert.equal(listed.sessions[3].path, box.path(CLAUDE));
});

test("metadata filters by source, project and time", async (t) => {
  const { sessions, found } = open(t, {
    ...LOGS,
    "~/.claude/projects/-x/undated.jsonl": jsonl([{ type: "user", message: { content: "cart" } }]),
  });
  for (const [filter, expected] of [
    [{ source: "copilot" }, ["s3"]],
    [{ source: "claude" }, ["s1", "undated"]],
    [{ project: "SRV/SH" }, ["s4", "s3", "s2", "s1"]],
    [{ project: "other" }, []],
    [{ since: "2026-03-02", until: new Date("2026-03-03T12:00:00Z") }, ["s3", "s2"]],
    [{ since: "9999w", limit: 1 }, ["s4"]],
  ]) {
    assert.deepEqual(ids((await sessions.list(filter)).sessions), expected);
    assert.deepEqual(await found("cart", filter), expected);
  }
  await assert.rejects(sessions.list({ since: "yesterday" }), {
    code: "invalid-option",
    message: /since: "yesterday"/,
  });
  await assert.rejects(sessions.search("x", { rol: "user" }), { code: "invalid-option", message: /rol/ });
  await assert.rejects(sessions.list({ source: "cursor" }), { code: "unknown-host", message: /claude-code, codex/ });
});

test("search tells roles and kinds apart, and skips what no one said", async (t) => {
  const { sessions, found } = open(t);
  const all = ["s4", "s3", "s2", "s1"];
  assert.deepEqual(await found("total()", { role: "tool" }), all);
  assert.deepEqual(await found("total()", { role: "user" }), []);
  assert.deepEqual(await found("looking", { role: "assistant" }), all);
  assert.deepEqual(await found("looking", { caseSensitive: true }), []);
  assert.deepEqual(await found("f.x the (cart|bag)", { regex: true }), all);
  assert.deepEqual(await found("", { file: "CART.rs" }), all);
  assert.deepEqual(await found("", { tool: "read" }), ["s1"]);
  for (const unsaid of ["injected", "musing", "bookkeeping", "/clear"])
    assert.deepEqual(await found(unsaid), [], unsaid);

  const { results } = await sessions.search("fix the cart");
  assert.deepEqual(
    results.map(({ matchCount, messageCount }) => [matchCount, messageCount]),
    [
      [1, 2],
      [1, 3],
      [1, 4],
      [1, 3],
    ],
  );
  const [claude] = (await sessions.search("total", { source: "claude-code" })).results;
  const timestamp = "2026-03-01T09:00:00.000Z";
  assert.deepEqual(claude.matches, [
    { index: 2, role: "tool", timestamp, kind: "tool_result", tool: "Read", excerpt: "fn total() {}" },
  ]);
  assert.deepEqual([claude.filesTouched, claude.toolsUsed], [["/srv/shop/cart.rs"], ["Read"]]);
});

test("text matches however the log spells it", async (t) => {
  const raw = (text) => `{"type":"user","message":{"content":"${text}"}}\n`;
  const cases = [
    ["quick brown fox", String.raw`quick\n\t  brown\r\nFOX`],
    [String.raw`say "hi" in C:\temp`, String.raw`say \"hi\" in C:\\temp`],
    ["src/<main>", String.raw`src\/\u003cmain\u003e`],
    ["zebra", String.raw`\u005Aebra`],
    ["CAFÉ 😀", String.raw`caf\u00e9 \ud83d\ude00`],
    ["привет", "ПРИВЕТ"],
    ["half emoji", String.raw`half emoji \ud83d`],
  ];
  const { sessions } = open(
    t,
    Object.fromEntries(cases.map(([, text], at) => [`~/.claude/projects/p/${at}.jsonl`, raw(text)])),
  );
  for (const [at, [query]] of cases.entries()) {
    const report = await sessions.search(query);
    assert.deepEqual([ids(report.results), report.warnings], [[String(at)], []], query);
  }
  const { candidates, prefiltered, scanned } = await sessions.search("quick brown");
  assert.deepEqual({ candidates, prefiltered, scanned }, { candidates: 7, prefiltered: 6, scanned: 1 });
});

test("a search is cut at its limits, and says so", async (t) => {
  const long = `${"é".repeat(300)} needle ${"é".repeat(300)}`;
  const log = jsonl(Array.from({ length: 5 }, () => claudeLine("user", long)));
  const { sessions } = open(t, Object.fromEntries([1, 2, 3].map((id) => [`~/.claude/projects/p/${id}.jsonl`, log])));
  const cut = await sessions.search("needle", { limit: 2, hits: 2, excerpt: 20 });
  assert.deepEqual([ids(cut.results), cut.truncated, cut.results[0].matchCount], [["1", "2"], true, 5]);
  assert.deepEqual(
    cut.results[0].matches.map(({ excerpt }) => excerpt),
    Array(2).fill("…éééééé needle éééé…"),
  );
  assert.equal([...cut.results[0].firstPrompt].length, 100);
  assert.equal((await sessions.search("needle", { limit: 3 })).truncated, false);
});

test("a BOM and CRLF change nothing; a cut-off line costs that line, with a warning", async (t) => {
  const clean = await open(t).sessions.search("total");
  const resaved = Object.entries(LOGS).map(([name, text]) => [name, `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`]);
  const { box, sessions } = open(t, Object.fromEntries(resaved));
  const withoutPaths = ({ results }) => results.map((result) => ({ ...result, path: "" }));
  assert.deepEqual(withoutPaths(await sessions.search("total")), withoutPaths(clean));

  box.write({
    [CLAUDE]: `${LOGS[CLAUDE]}{"type":"user","mess`,
    "~/.claude/projects/p/gone.jsonl": { link: "nowhere" },
  });
  const before = box.snapshot({ identity: true });
  const report = await sessions.search("total");
  assert.deepEqual(withoutPaths(report), withoutPaths(clean));
  assert.deepEqual(
    report.warnings.map(({ code }) => code),
    ["unreadable", "unparsable"],
  );
  assert.match(report.warnings[1].detail, /s1\.jsonl: line 9 /);
  assert.deepEqual(box.snapshot({ identity: true }), before);
});

test("moved, archived and older logs are found", async (t) => {
  const old = (text) =>
    JSON.stringify({ sessionId: text, messages: [{ id: "m", type: "user", content: text }] }, null, 2);
  const box = scratch(t, {
    "~/alt/archived_sessions/rollout-2026-03-02T09-00-00-from-name.jsonl": LOGS[LOG_PATHS.codex].replace(/.*\n/, ""),
    "~/.gemini/tmp/slug/chats/session-a.json": old("older"),
    "~/.gemini/tmp/slug/chats/session-b.json": old("resumed"),
    "~/.gemini/tmp/slug/chats/session-b.jsonl": jsonl([{ sessionId: "newer" }]),
    "~/.gemini/projects.json": JSON.stringify({ projects: { "/srv/mall": "slug" } }),
  });
  const { sessions } = await openStore({
    ...box.options,
    env: { ...box.options.env, CODEX_HOME: box.path("~/alt") },
  }).sessions.list();
  assert.deepEqual(
    sessions.map(({ id, cwd }) => [id, cwd]),
    [
      ["from-name", undefined],
      ["older", "/srv/mall"],
      ["newer", "/srv/mall"],
    ],
  );
});

test("an export is the session as Markdown, and the command in a result prints it", async (t) => {
  const { box, sessions } = open(t);
  const { markdown } = await sessions.export("claude", "s");
  const expected = [
    "# Session Handoff",
    "## Context",
    [
      "- **Source:** Claude Code (session s1)",
      "- **Project:** shop",
      "- **Folder:** /srv/shop",
      "- **Date:** 2026-03-01T09:00:00.000Z",
      "- **Branch:** main",
      "- **Summary:** Cart fix",
      "- **Tools Used:** Read",
    ].join("\n"),
    "## Files Touched\n\n- /srv/shop/cart.rs",
    "## Conversation",
    "### User (09:00:00)\n\nFix the cart",
    '### Assistant (09:00:02)\n\nLooking.\n\n**Tool: Read**\n\n```\n{"file_path":"/srv/shop/cart.rs"}\n```',
    "### Tool (09:00:00)\n\n**Result: Read**\n\n```\nfn total() {}\n```\n",
  ];
  assert.equal(markdown, expected.join("\n\n"));

  const { results } = JSON.parse(
    box.cli(["store", "sessions", "search", "--json", "--source", "claude", "the", "cart"]).stdout,
  );
  const printed = box.cli(results[0].exportCommand.split(" ").slice(1));
  assert.deepEqual([printed.stdout, printed.stderr, printed.status], [markdown, "", 0]);

  await assert.rejects(sessions.export("codex", "nope"), { code: "not-found" });
  box.write({ "~/.claude/projects/p/s2.jsonl": LOGS[CLAUDE] });
  await assert.rejects(sessions.export("claude", "s"), { code: "ambiguous" });
});

test("tool output cannot break out of its fence, and is cut by characters", async (t) => {
  const content = `\`\`\`\n# Heading${"한".repeat(600)}`;
  const lines = [
    claudeLine("user", "```js\nopen"),
    claudeLine("user", [{ type: "tool_result", content, is_error: true }]),
  ];
  const { markdown } = await open(t, { [CLAUDE]: jsonl(lines) }).sessions.export("claude");
  assert.ok(markdown.includes("```js\nopen\n```\n\n### Tool"));
  assert.ok(markdown.endsWith(`**Error**\n\n\`\`\`\`\n${content.slice(0, 499)}…\n\`\`\`\`\n`));
});

test("Copilot's database adds detail, is never written, and may be broken", async (t) => {
  // It also has a table for text search, which our build of SQLite cannot open.
  const database = "~/.copilot/session-store.db";
  const { box, sessions, found } = open(t, {
    ...LOGS,
    [database]: fs.readFileSync(new URL("../fixtures/session-store.db", import.meta.url)),
  });
  const before = box.snapshot({ identity: true });
  const { markdown, summary, project, branch } = await sessions.export("copilot");
  assert.deepEqual([summary, project, branch], ["Cart fix", "acme/shop", "main"]);
  assert.ok(
    markdown.includes(
      "- cart.rs\n- tax.rs\n\n## Checkpoints\n\n### Checkpoint 1: Totals\n\n**Next steps**\n\nAdd tax\n\n## References\n\n- pr: 7\n",
    ),
  );
  assert.deepEqual(await found("", { file: "tax.rs" }), ["s3"]);
  assert.deepEqual(box.snapshot({ identity: true }), before);

  box.write({ [database]: "not a database" });
  assert.equal((await sessions.export("copilot")).project, "shop");
});

test("a handoff is private, brief by default, and stays inside the store", async (t) => {
  const talk = Array.from({ length: 14 }, (_, at) => claudeLine("user", `message ${at}.`));
  const { box, sessions } = open(t, { [CLAUDE]: LOGS[CLAUDE] + jsonl(talk), "..a b.md": "# Notes\n" });
  const handoff = "~/.agents/sessions/codex/s1.md";
  const report = await sessions.sync("claude", "codex", { note: "Mind the tax." });
  assert.deepEqual(
    report.changes.map(({ action, path }) => [action, path]),
    [["create", box.path(handoff)]],
  );
  assert.match(box.read(handoff), /^# Routed Session Context\n[^]*Mind the tax\.[^]*message 2\.[^]*message 13\.\n$/);
  assert.doesNotMatch(box.read(handoff), /message 1\.|total/);
  if (process.platform !== "win32") assert.equal(fs.statSync(box.path(handoff)).mode & 0o777, 0o600);

  await sessions.sync("claude", "codex", { id: "s1", context: "full" });
  assert.match(box.read(handoff), /# Session Handoff[^]*fn total/);
  await sessions.import("gemini", box.path("..a b.md"));
  assert.equal(box.read("~/.agents/sessions/gemini-cli/a_b.md"), "# Notes\n");
});

test("progress reaches the caller, and a pipe gets none", async (t) => {
  const { box, sessions } = open(t);
  const seen = [];
  await sessions.search("cart", { onProgress: (progress) => seen.push(progress) });
  const totalBytes = Object.values(LOG_PATHS).reduce((sum, name) => sum + Buffer.byteLength(LOGS[name]), 0);
  assert.deepEqual(seen[0], { phase: "scan", done: 0, total: 4, doneBytes: 0, totalBytes });
  const { stdout, stderr } = box.cli(["store", "sessions", "search", "total"]);
  assert.match(
    stdout,
    /Read: fn total\(\) \{\}\n {2}agent-connector store sessions export claude-code s1\n\nFound 4 sessions in 4 logs/,
  );
  assert.equal(stderr, "");
});
