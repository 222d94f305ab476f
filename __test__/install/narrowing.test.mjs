// No call ignores an option that narrows it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { doctor, ingest, install, revert, status, uninstall } from "@agent-connector/core";
import { acme, writes } from "../support/acme.mjs";
import { scratch } from "../support/index.mjs";

const targets = ["claude-code", "codex"];
const surfacesOf = (entries) => [...new Set(entries.map(({ surface }) => surface).filter(Boolean))];

async function installed(t) {
  const box = scratch(t);
  await install(acme(), { ...box.options, targets });
  return box;
}

test("uninstall with `surfaces` removes only those, and the last of them takes the record", async (t) => {
  const box = await installed(t);
  assert.deepEqual(surfacesOf(writes(await uninstall("acme", { ...box.options, surfaces: ["memory"] }))), ["memory"]);
  assert.deepEqual(["CLAUDE.md", ".mcp.json"].map(box.exists), [false, true]);
  assert.deepEqual([(await doctor("acme", box.options)).ok, (await status(box.options)).length], [true, 1]);
  assert.equal(box.cli(["uninstall", "acme", "--surfaces", "mcp,commands,skills,subagents"]).status, 0);
  assert.deepEqual(box.snapshot(), {});
});

test("revert with `surfaces` or `targets` takes back only those", async (t) => {
  const box = await installed(t);
  await revert({ ...box.options, surfaces: ["mcp"], targets: ["codex"] });
  assert.deepEqual([".codex/config.toml", ".mcp.json", "AGENTS.md"].map(box.exists), [false, true, true]);
});

test("doctor and ingest look only at the `surfaces` named", async (t) => {
  const box = await installed(t);
  const options = { ...box.options, surfaces: ["skills"] };
  assert.deepEqual(surfacesOf((await doctor("acme", options)).checks), ["skills"]);
  assert.deepEqual(Object.keys((await ingest("claude-code", options)).config), ["skills"]);
});
