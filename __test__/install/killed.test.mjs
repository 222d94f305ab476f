// What a killed run leaves is repaired, also where its journal or its staged files have gone since.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { install, uninstall } from "@agent-connector/core";
import { acme } from "../support/acme.mjs";
import { scratch } from "../support/index.mjs";

const targets = ["claude-code"];
const hasStrace = spawnSync("strace", ["-o", "/dev/null", "true"]).status === 0;

/** Returns the arguments that make Node install the connector and print the report. */
function installing(box, connector, options = box.options) {
  const given = JSON.stringify([connector, { ...options, targets }]);
  return ["-e", `require("@agent-connector/core").install(...${given}).then((it) => console.log(JSON.stringify(it)))`];
}

/** The kill comes once the journal is committed and one folder is in place, and before the ledger is. */
function killed(t) {
  const box = scratch(t);
  box.linkPackage();
  const calls = "rename,renameat,renameat2";
  const flags = ["-f", "-o", "/dev/null", "-e", `trace=${calls}`, "-e", `inject=${calls}:signal=KILL:when=3`];
  const env = { ...box.processEnv, PATH: process.env.PATH };
  const run = spawnSync("strace", [...flags, process.execPath, ...installing(box, acme())], { cwd: box.project, env });
  assert.deepEqual([run.signal, box.exists(".agent-connector/ledger.json")], ["SIGKILL", false]);
  return box;
}

describe("after a kill", { skip: !hasStrace && "needs strace" }, () => {
  const staged = (box) => Object.keys(box.snapshot()).filter((name) => name.endsWith(".tmp"));
  for (const [what, lose] of Object.entries({
    "the state folder": (box) => fs.rmSync(box.state, { recursive: true }),
    "the staged files": (box) => staged(box).forEach((it) => fs.rmSync(box.path(it), { recursive: true, force: true })),
  })) {
    for (const again of [true, false]) {
      test(`and the loss of ${what}, ${again ? "an install and " : ""}an uninstall leave no trace`, async (t) => {
        const box = killed(t);
        lose(box);
        if (again) assert.equal((await install(acme(), { ...box.options, targets })).ok, true);
        await uninstall("acme", box.options);
        assert.deepEqual(box.snapshot(), {});
      });
    }
  }

  test("a project that has become read-only holds up no other", { skip: process.getuid?.() !== 0 }, async (t) => {
    const box = killed(t);
    const other = join(box.dir, "other");
    fs.mkdirSync(other);
    box.copyPackage();
    spawnSync("chown", ["-R", "5001:5000", box.dir]);
    fs.chmodSync(box.project, 0o555);
    const as = (options) => JSON.parse(box.node(installing(box, acme(), options), { uid: 5001, gid: 5000 }).stdout);
    assert.equal(as({ ...box.options, projectDir: other }).ok, true);
    assert.equal(as(box.options).changes[0].code, "interrupted");
    fs.chmodSync(box.project, 0o755);
    await uninstall("acme", box.options);
    assert.deepEqual(box.snapshot(), {});
  });
});

test("two users of one group can both install", { skip: process.getuid?.() !== 0 }, (t) => {
  const box = scratch(t);
  box.copyPackage();
  for (const [uid, id] of [
    [5001, "one"],
    [5002, "two"],
  ]) {
    spawnSync("sh", ["-c", 'chgrp -R 5000 "$0" && chmod -R g+rwX "$0"', box.dir]);
    const options = { ...box.options, env: { AGENT_CONNECTOR_STATE_DIR: join(box.dir, id) } };
    const { stdout } = box.node(installing(box, acme(1, { id }), options), { uid, gid: 5000 });
    assert.equal(JSON.parse(stdout).ok, true, stdout);
  }
  assert.deepEqual(Object.keys(box.parse(".mcp.json").mcpServers), ["one", "two"]);
});

const hasFlock = spawnSync("flock", ["--version"]).status === 0;

test("a run says which lock it waits for, and gives up after the stated time", { skip: !hasFlock }, (t) => {
  const box = scratch(t);
  box.linkPackage();
  const options = { ...box.options, env: { ...box.options.env, AGENT_CONNECTOR_LOCK_SECONDS: "3" } };
  const { stdout, stderr } = spawnSync("flock", [".", process.execPath, ...installing(box, acme(), options)], {
    cwd: box.project,
    env: { ...box.processEnv, PATH: process.env.PATH },
    encoding: "utf8",
  });
  assert.deepEqual([stderr.trimEnd().split("\n").length, stderr.includes(box.project)], [1, true]);
  const [{ code, detail }] = JSON.parse(stdout).changes;
  assert.deepEqual([code, /Gave up after 3 seconds/.test(detail), box.snapshot()], ["locked", true, {}]);
});
