import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { defineConnector, install, uninstall } from "@agent-connector/core";
import { acme, outcome } from "../support/acme.mjs";
import { scratch, snapshot } from "../support/index.mjs";

const targets = ["claude-code"];

for (const [name, ours, theirs] of [
  ["a.css", ".a .b { color: red }\n", ".a.b { color: red }\n"],
  ["a.js", "return\nvalue\n", "return value\n"],
]) {
  test(`a change to ${name} that may be more than reformatting is not lost`, async (t) => {
    const box = scratch(t);
    const skills = [{ name: "knots", description: "d", body: "b", resources: { [name]: ours } }];
    await install(defineConnector({ id: "acme", skills }), { ...box.options, targets });
    const path = `.claude/skills/knots/${name}`;
    box.write({ [path]: theirs });
    const { backup } = (await uninstall("acme", box.options)).changes.find((it) => it.path === box.path(path));
    assert.equal(fs.readFileSync(backup ?? box.path(path), "utf8"), theirs);
  });
}

test("only the newest 200 backups stay, and what is still to come back outlasts them", async (t) => {
  const box = scratch(t, { ".mcp.json": '{"mcpServers":{"acme":{"command":"mine"}}}' });
  const [before, options] = [box.snapshot(), { ...box.options, targets, force: true }];
  await install(acme(), options);
  const backups = join(box.state, "backups");
  const [oldest] = fs.readdirSync(backups);
  for (let entry = 100; entry < 320; entry++) fs.mkdirSync(join(backups, oldest.replace(/\d+$/, entry)));
  fs.writeFileSync(join(backups, "notes.txt"), "Not ours.");
  box.write({ ".claude/commands/acme-deploy.md": "Edited.\n" });
  await install(acme(), options);
  const names = fs.readdirSync(backups);
  assert.deepEqual([names.length, names.includes(oldest), names.includes("notes.txt")], [201, false, true]);

  await uninstall("acme", options);
  assert.deepEqual(box.snapshot(), before);
});

test("a displaced value goes from the state folder once it has come back", async (t) => {
  const box = scratch(t, { ".mcp.json": '{"mcpServers":{"acme":{"command":"mine"}}}' });
  const displaced = () => Object.values(snapshot(box.state, { skip: /^(?!displaced)/ })).filter((it) => it.text);
  await install(acme(), { ...box.options, targets, force: true });
  assert.match(JSON.stringify(displaced()), /mine/);
  await uninstall("acme", box.options);
  assert.deepEqual(displaced(), []);
});

test("a file that our entry would take past the size limit is refused, so that all can come out", async (t) => {
  const file = "~/.codex/config.toml";
  const box = scratch(t, { [file]: `# ${"x".repeat((32 << 20) - 23)}\n` });
  const options = { ...box.options, scope: "user", targets: ["codex"] };
  assert.deepEqual(outcome(await install(acme(), options), box.path(file)), ["error too-large"]);
  assert.equal((await uninstall("acme", options)).ok, true);
  assert.equal(fs.statSync(box.path(file)).size, (32 << 20) - 20);
});
