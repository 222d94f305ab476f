// No payload turns a guard off, and neither does a change to the files around it.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { doctor, install, uninstall } from "@agent-connector/core";
import { GUARD, HOSTS, SCOPES, importConnector, machine, moduleWith, posix, warnings } from "../support/handlers.mjs";

const withInput = (text) => `{"tool_name":"Bash","tool_input":{"command":"rm x","extra":${text}}}`;
const PAYLOADS = {
  "deeply nested": withInput("[".repeat(5000) + "]".repeat(5000)),
  "with a number past any float": withInput("1e999"),
  "with NaN, as Python writes it": withInput("NaN"),
  "with half a surrogate pair": withInput('"\\ud83d"'),
  "of 40 MB": withInput(`"${"x".repeat(40e6)}"`),
};
const verdictOf = ({ stdout }) => HOSTS["claude-code"].verdict(JSON.parse(stdout || "{}"));
const folderOf = (box, scope) => join(scope === "user" ? box.state : box.path(".agent-connector"), "connectors/acme");
const failed = async (box) => (await doctor("acme", box.call)).checks.filter(({ status }) => status === "fail");

for (const scope of SCOPES) {
  describe(`at ${scope} scope`, { ...posix, concurrency: 2 }, () => {
    for (const [what, payload] of Object.entries(PAYLOADS)) {
      test(`a guard sees a payload ${what}`, async (t) => {
        const box = machine(t, { scope });
        await box.install(GUARD);
        assert.match((await box.sh(box.command("claude-code"), payload)).stdout, /No removing/);
      });
    }

    test("a denial holds though it has a value that JSON lacks", async (t) => {
      const box = machine(t, { scope });
      await box.install('hooks: { PreToolUse: { handler: () => ({ decision: "deny", reason: "No.", size: 1n }) } }');
      assert.equal((await box.bash("claude-code")).reply.hookSpecificOutput.permissionDecisionReason, "No.");
    });

    test("a payload that comes late through a non-blocking pipe is waited for", async (t) => {
      const box = machine(t, { scope });
      await box.install(GUARD);
      spawnSync("mkfifo", [box.path("pipe")]);
      const pipe = fs.openSync(box.path("pipe"), fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
      t.after(() => fs.closeSync(pipe));
      // Node makes a child's first three descriptors blocking, so the shell moves this one into place.
      const child = spawn("/bin/sh", ["-c", `exec <&3 3<&-; ${box.command("claude-code")}`], {
        cwd: box.project,
        env: { HOME: box.home, PATH: dirname(process.execPath) },
        stdio: ["ignore", "pipe", "ignore", pipe],
      });
      const output = child.stdout.toArray();
      await Promise.race([once(child, "exit"), sleep(1000)]);
      fs.writeSync(pipe, JSON.stringify(HOSTS["claude-code"].bash("rm x")));
      assert.equal(verdictOf({ stdout: (await output).join("") }), "deny");
    });

    test("a manifest that does not parse is told on stderr, and fails doctor", async (t) => {
      const box = machine(t, { scope });
      await box.install(GUARD);
      const manifest = join(folderOf(box, scope), "claude-code.json");
      fs.writeFileSync(manifest, `<<<<<<< HEAD\n${fs.readFileSync(manifest, "utf8")}`);
      const { status, stderr } = await box.bash("claude-code", "rm x");
      assert.deepEqual([status, /claude-code\.json is missing or damaged/.test(stderr)], [0, true]);
      assert.match((await failed(box)).map(({ detail }) => detail).join(), /claude-code\.json/);
    });

    test("an edited entry that uninstall keeps still has all that it runs", async (t) => {
      const box = machine(t, { scope });
      await box.install(GUARD);
      const file = HOSTS["claude-code"][scope];
      box.write({ [file]: box.read(file).replace(/"timeout": \d+/, '"timeout": 600') });
      assert.equal(warnings(await uninstall("acme", box.call), "edited").length > 0, true);
      assert.equal((await box.bash("claude-code", "rm x")).verdict, "deny");
      await uninstall("acme", { ...box.call, force: true });
      assert.equal(fs.existsSync(folderOf(box, scope)), false);
    });

    test("a hook answers after the addon's binary is deleted", async (t) => {
      const box = machine(t, { scope });
      const core = box.copyPackage();
      box.write({
        "plain.cjs": `module.exports = { id: "acme", ${GUARD} };`,
        "importing.mjs": moduleWith(GUARD, "importing"),
      });
      for (const file of ["plain.cjs", "importing.mjs"]) {
        const args = ["install", "--connector", file, "--scope", scope, "--targets", "claude-code"];
        assert.equal(box.node([join(core, "dist/bin.js"), ...args]).status, 0);
      }
      fs.rmSync(join(core, "native"), { recursive: true });
      const commands = box.entries("claude-code").map(({ command }) => command);
      const answers = await Promise.all(commands.map((it) => box.sh(it, HOSTS["claude-code"].bash("rm x"))));
      assert.deepEqual(answers.map(verdictOf), ["deny", "deny"]);
    });

    test("a module whose path has a backslash is left out, with the reason", async (t) => {
      const box = machine(t, { scope, files: { "guard.mjs": moduleWith(GUARD), "a\\b/guard.mjs": "" } });
      const connector = { ...(await importConnector(box.path("guard.mjs"))), module: box.path("a\\b/guard.mjs") };
      assert.match(warnings(await install(connector, box.call))[0].detail, /backslash/);
      assert.equal(box.exists(HOSTS["claude-code"][scope]), false);
    });
  });
}

test("a project's hook runs no script from above the project", posix, async (t) => {
  const box = machine(t, { files: { "sub/folder": { folder: true } } });
  await box.install(GUARD);
  fs.rmSync(box.path(".agent-connector"), { recursive: true });
  box.write({ "../.agent-connector/connectors/acme/run.cjs": 'console.log("{}"); console.error("outside")' });
  for (const cwd of [box.project, box.path("sub/folder")]) {
    const { status, stdout, stderr } = await box.bash("claude-code", "ls", { cwd });
    assert.deepEqual([status, stdout, stderr], [0, "", ""]);
  }
});

test("our hook leaves a matcher group that the user has added to, and theirs stays", async (t) => {
  const box = machine(t);
  await box.install(GUARD);
  const file = HOSTS["claude-code"].project;
  const [settings, theirs] = [box.parse(file), { type: "command", command: "./mine.sh" }];
  settings.hooks.PreToolUse[0].hooks.unshift(theirs);
  box.write({ [file]: JSON.stringify(settings, null, 2) });
  await box.install(GUARD.replace("matcher:", "timeoutMs: 5000, matcher:"));
  assert.equal(box.entries("claude-code").length, 2);
  await uninstall("acme", box.call);
  assert.deepEqual([box.entries("claude-code"), box.exists(".agent-connector")], [[theirs], false]);
});

test("our deadline lies inside the longest time that a host waits", async (t) => {
  const box = machine(t, { scope: "user", targets: ["codex", "kimi"] });
  const slow = "{ timeoutMs: 3_600_000, handler() {} }";
  await box.install(`hooks: { PreToolUse: ${slow}, SessionEnd: ${slow} }`);
  const deadline = (host, event) =>
    JSON.parse(fs.readFileSync(join(folderOf(box, "user"), `${host}.json`), "utf8")).hooks[event].deadlineMs;
  const inKimi = box.parse("~/.kimi-code/config.toml").hooks.find(({ event }) => event === "PreToolUse");
  assert.deepEqual([inKimi.timeout, deadline("kimi", "PreToolUse") < 600_000], [600, true]);
  const [inCodex] = box.entries("codex", "SessionEnd");
  assert.deepEqual([inCodex.timeout, deadline("codex", "SessionEnd") < 3000], [3, true]);
});

test("the runner is one file under 50 KB that needs only Node's own modules", async (t) => {
  const box = machine(t);
  await box.install(GUARD);
  const script = box.read(".agent-connector/connectors/acme/run.cjs");
  assert.ok(Buffer.byteLength(script) < 50_000);
  assert.deepEqual(script.match(/\brequire\("(?!node:)[^"]*"\)/g), null);
});
