import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { openStore } from "@agent-connector/core/store";
import { scratch } from "../support/index.mjs";

const CLAUDE = "~/.claude.json";
const CODEX = "~/.codex/config.toml";
const SHOP = "~/.agents/mcp/shop.json";
const servers = (mcpServers) => JSON.stringify({ mcpServers });

function open(t, files) {
  const box = scratch(t, { [CLAUDE]: '{ "theme": "dark" }', [CODEX]: "# mine\n", ...files });
  return { box, mcp: openStore(box.options).mcp };
}

test("a server is stored bare, spread in each host's dialect, and removed without a trace", async (t) => {
  const { box, mcp } = open(t, { "~/.agents/mcp": { folder: true } });
  const before = box.snapshot();
  await mcp.add("shop", { command: "shop-mcp", args: ["serve"], env: {} });
  await mcp.add("Docs_2", { url: "https://example.com/mcp" });
  assert.deepEqual(box.parse(SHOP), { command: "shop-mcp", args: ["serve"] });
  assert.deepEqual(box.parse("~/.agents/mcp/Docs_2.json"), { url: "https://example.com/mcp", type: "http" });
  assert.deepEqual(box.snapshot()[CLAUDE], before[CLAUDE]);

  await mcp.sync();
  assert.deepEqual(Object.keys(box.parse(CLAUDE).mcpServers), ["Docs_2", "shop"]);
  await mcp.unlink("shop", { targets: ["claude-code"] });
  assert.equal((await mcp.add("shop", { command: "other" })).changes[0].code, "conflict");
  await mcp.add("shop", { command: "other" }, { force: true });
  await mcp.sync();
  assert.deepEqual(
    [box.parse(CODEX).mcp_servers.shop.command, box.parse(CLAUDE).mcpServers.shop],
    ["other", undefined],
  );
  assert.deepEqual(
    (await mcp.list()).map(({ name, links }) => [name, links]),
    [
      ["Docs_2", ["claude-code", "codex"]],
      ["shop", ["codex"]],
    ],
  );

  await mcp.remove("shop");
  fs.rmSync(box.path("~/.agents/mcp/Docs_2.json"));
  await mcp.sync();
  assert.deepEqual(box.snapshot(), before);
  await assert.rejects(mcp.add("shop", { command: "x", url: "https://example.com" }), { code: "invalid-connector" });
  await assert.rejects(mcp.link("shop"), { code: "not-found" });
});

test("adopting leaves the originals, stores no secret, and lets the store win", async (t) => {
  const { box, mcp } = open(t, {
    [CLAUDE]: servers({
      db: { command: "db", env: { DB_PASSWORD: "made-up-value", REGION: "eu" } },
      shop: { command: "theirs" },
      twin: { command: "a" },
    }),
    [CODEX]: '[mcp_servers.twin]\ncommand = "b"\n',
    ".mcp.json": servers({ local: { type: "http", url: "https://example.com/mcp" } }),
    [SHOP]: '{ "command": "mine" }',
  });
  const before = box.snapshot({ identity: true });
  const report = await mcp.adopt();
  const after = box.snapshot({ identity: true });
  for (const name of Object.keys(before)) assert.deepEqual(after[name], before[name], name);
  assert.deepEqual(
    (await mcp.list()).map(({ name }) => name),
    ["db", "local", "shop"],
  );
  assert.deepEqual(box.parse("~/.agents/mcp/db.json").env, { DB_PASSWORD: "${env:DB_PASSWORD}", REGION: "eu" });
  assert.doesNotMatch(JSON.stringify(report), /made-up-value/);
  assert.equal(report.changes.find(({ name }) => name === "twin").code, "conflict");

  await mcp.adopt({ targets: ["codex"] });
  assert.deepEqual(box.parse("~/.agents/mcp/twin.json"), { command: "b" });
});

test("the command line names the variable that took a credential's place", (t) => {
  const { box } = open(t, { [CLAUDE]: servers({ db: { command: "db", env: { DB_PASSWORD: "made-up-value" } } }) });
  const { stdout } = box.cli(["store", "mcp", "adopt"]);
  assert.match(stdout, /DB_PASSWORD/);
  assert.doesNotMatch(stdout, /made-up-value/);
});

test("another program's file keeps its keys and its restrictions; a broken one costs only itself", async (t) => {
  const text = '\uFEFF{\r\n "command": "shop", "disabled": true, "includeTools": ["read"], "trust": true,\r\n}';
  const { box, mcp } = open(t, { [SHOP]: text, "~/.agents/mcp/broken.json": "{ command" });
  const { ok, changes } = await mcp.sync({ targets: ["codex"] });
  assert.deepEqual([ok, box.read(SHOP)], [false, text]);
  assert.deepEqual(
    { ...box.parse(CODEX).mcp_servers.shop },
    { command: "shop", enabled: false, enabled_tools: ["read"] },
  );
  assert.match(changes.find(({ action }) => action === "error").detail, /broken\.json: line 1/);
  assert.match(changes.find(({ code }) => code === "lossy").detail, /`trust`/);
});

test("doctor tells what is missing, here and in the hosts, and writes nothing", async (t) => {
  const { box, mcp } = open(t);
  await mcp.add("shop", { command: process.execPath }, { targets: ["claude-code", "codex"] });
  assert.deepEqual(
    (await mcp.doctor()).checks.map(({ status }) => status),
    ["pass", "pass", "pass"],
  );

  box.write({ [CLAUDE]: "{}", [SHOP]: '{ "command": "no-such-program", "env": { "KEY": "${env:KEY}" } }' });
  const before = box.snapshot({ identity: true });
  const { ok, checks } = await mcp.doctor();
  assert.deepEqual(
    [ok, checks.map(({ code }) => code).toSorted()],
    [false, ["command-missing", "missing", "outdated", "unset-variable"]],
  );
  assert.deepEqual(box.snapshot({ identity: true }), before);
  assert.equal(box.cli(["store", "mcp", "doctor"]).status, 1);
});

test("the CLI takes a command after --, or a URL with headers", (t) => {
  const { box } = open(t);
  const mcp = (...args) => box.cli(["store", "mcp", ...args]);
  assert.equal(mcp("add", "shop", "--env", "A=b=c", "--", "npx", "-y", "shop").status, 0);
  assert.deepEqual(box.parse(SHOP), { command: "npx", args: ["-y", "shop"], env: { A: "b=c" } });
  mcp("add", "docs", "--url", "https://example.com/mcp?key=made-up", "--header", "X-Team: a:b");
  assert.deepEqual(JSON.parse(mcp("list", "--json").stdout)[0].server.headers, { "X-Team": "a:b" });
  assert.match(mcp("list").stdout, /docs +https:\/\/example\.com\/mcp\n/);
});
