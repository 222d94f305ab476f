// Runs each hook's command exactly as it is saved in the host's file.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { uninstall } from "@agent-connector/core";
import { GUARD, HOSTS, SCOPES, machine, posix } from "../support/handlers.mjs";

/** The shell command that the hook is sent picks what its handler does. */
const MISBEHAVING = `{
  throw() { throw new Error("Boom"); },
  exit() { process.exit(2); },
  later() { return new Promise(() => setTimeout(() => { throw new Error("Boom"); })); },
  wait() { return new Promise(() => {}); },
  loop() { for (;;); },
  crash() { process.kill(process.pid, "SIGKILL"); },
  child() { process.childProcess.execSync("sleep 600", { stdio: "inherit" }); },
  print() {
    console.log('{"decision":"allow"}');
    fs.writeSync(1, "debug");
    process.childProcess.execSync("echo debug", { stdio: "inherit" });
    setInterval(() => {}, 1000);
    return { decision: "deny" };
  },
}`;
const misbehaving = (
  onError,
  timeoutMs = 300,
) => `hooks: { PreToolUse: { timeoutMs: ${timeoutMs}, onError: "${onError}",
  async handler({ toolInput }) {
    process.childProcess = await import("node:child_process");
    return (${MISBEHAVING})[toolInput.command]();
  } } }`;

const VERDICTS = { continue: undefined, deny: "deny" };

for (const scope of SCOPES) {
  describe(`at ${scope} scope`, posix, () => {
    test("on every host a denial blocks, and silence says nothing", async (t) => {
      const box = machine(t, { scope, targets: Object.keys(HOSTS) });
      await box.install(GUARD);
      for (const host of Object.keys(HOSTS)) {
        const [denied, passed] = await Promise.all([box.bash(host, "rm -r x"), box.bash(host, "ls")]);
        assert.deepEqual([denied.verdict, passed.reply, passed.status], ["deny", {}, 0], host);
        assert.match(denied.stdout, /No removing\./);
      }
    });

    test("the handler gets the same event from different hosts", async (t) => {
      const box = machine(t, { scope, targets: ["gemini-cli", "cursor"] });
      await box.install("hooks: { PreToolUse: { handler: note } }");
      await box.bash("gemini-cli");
      await box.bash("cursor");
      const common = {
        event: "PreToolUse",
        connectorId: "acme",
        sessionId: "s1",
        cwd: "/work",
        projectDir: scope === "project" ? box.project : "/work",
        toolName: "Bash",
        toolInput: { command: "ls" },
      };
      const expected = ["gemini-cli", "cursor"].map((host) => ({ ...common, host, raw: HOSTS[host].bash("ls") }));
      assert.deepEqual(box.notes(), expected);
    });

    for (const [onError, verdict] of Object.entries(VERDICTS)) {
      test(`with onError "${onError}", a handler that fails in any way gives ${verdict ?? "no"} verdict`, async (t) => {
        const box = machine(t, { scope, targets: ["copilot-cli"] });
        await box.install(misbehaving(onError));
        // Only the launcher outlives Node.
        const ways = ["throw", "exit", "later", "wait", "loop", "child", ...(scope === "user" ? ["crash"] : [])];
        for (const way of ways) assert.equal((await box.bash("copilot-cli", way)).verdict, verdict, way);
      });
    }

    test("what a handler prints or leaves running does not spoil the reply", async (t) => {
      const box = machine(t, { scope, targets: ["gemini-cli"] });
      await box.install(misbehaving("continue", 20_000));
      const { reply, stderr } = await box.bash("gemini-cli", "print");
      assert.deepEqual(reply, { decision: "deny", reason: 'Denied by "acme".' });
      assert.match(stderr, /debug/);
      // It would take stderr for the reply.
      assert.equal((await box.bash("gemini-cli", "throw")).stdout, "{}");
    });

    test("a whole payload is judged, however it is written and though the stream stays open", async (t) => {
      const box = machine(t, { scope });
      await box.install(GUARD);
      const pretty = JSON.stringify(HOSTS["claude-code"].bash(`rm \ud83d\\ud83d ${"x".repeat(200_000)}`), null, "\t");
      const payload = `\uFEFF${pretty.replaceAll("\n", "\r\n")}`;
      assert.match((await box.sh(box.command("claude-code"), payload, { keepOpen: true })).stdout, /No removing/);
    });

    test("a module that cannot be loaded denies with onError, but a missing package never does", async (t) => {
      const box = machine(t, { scope, targets: ["copilot-cli"] });
      await box.install(misbehaving("deny"));
      box.write({ "connector.mjs": "syntax error" });
      assert.equal((await box.bash("copilot-cli")).verdict, "deny");
      box.write({ "connector.mjs": 'import "gone";' });
      assert.equal((await box.bash("copilot-cli")).verdict, undefined);
    });

    test("the connector is not loaded when no matcher fits", async (t) => {
      const box = machine(t, { scope });
      await box.install(GUARD);
      box.write({ "connector.mjs": 'console.error("loaded")' });
      const result = await box.sh(box.command("claude-code"), { tool_name: "Read", tool_input: {} });
      assert.deepEqual(result, { status: 0, stdout: "", stderr: "" });
    });

    test("a host that also runs Claude Code's file runs the handler once", async (t) => {
      const box = machine(t, { scope, targets: ["claude-code", "cursor", "copilot-cli"] });
      const fields = `hooks: { PreToolUse: { matcher: "Bash", handler: ({ host }) => (note(host), { decision: "deny" }) } }`;
      await box.install(fields);
      const asCursor = () => box.sh(box.command("claude-code"), `\uFEFF${JSON.stringify(HOSTS.cursor.bash("ls"))}`);
      const asCopilot = () => {
        const payload = { ...HOSTS["claude-code"].bash("ls"), timestamp: "2026-01-01T00:00:00Z" };
        return box.sh(box.command("claude-code"), payload, { env: { COPILOT_PROJECT_DIR: box.project } });
      };
      assert.deepEqual([(await asCursor()).stdout, (await asCopilot()).stdout, box.notes()], ["", "", []]);

      // With no entry of their own, Claude Code's is their only one.
      await uninstall("acme", { ...box.call, targets: ["cursor", "copilot-cli"] });
      assert.equal(JSON.parse((await asCursor()).stdout).permission, "deny");
      assert.equal(JSON.parse((await asCopilot()).stdout).hookSpecificOutput.permissionDecision, "deny");
      await box.bash("claude-code", "ls", { env: { COPILOT_PROJECT_DIR: box.project } });
      assert.deepEqual(box.notes(), ["cursor", "copilot-cli", "claude-code"]);

      await box.install(`${fields}, platforms: { cursor: { hooks: false } }`, { targets: ["claude-code"] });
      assert.equal((await asCursor()).stdout, "");
    });
  });
}

describe("input that is empty, cut short or never closed", { ...posix, concurrency: true }, () => {
  for (const scope of SCOPES) {
    for (const [onError, verdict] of Object.entries(VERDICTS)) {
      test(`at ${scope} scope with onError "${onError}" gives ${verdict ?? "no"} verdict`, async (t) => {
        const box = machine(t, { scope, targets: ["copilot-cli"] });
        await box.install(misbehaving(onError));
        const command = box.command("copilot-cli");
        const waiting = box.sh(command, '{"toolName":', { keepOpen: true });
        const results = [];
        for (const input of ["", '{"toolName":"ba', "[]", "{}"]) results.push(await box.sh(command, input));
        for (const { status, stdout } of [...results, await waiting]) {
          assert.deepEqual([status, JSON.parse(stdout || "{}").permissionDecision], [0, verdict]);
        }
      });
    }
  }
});

test("Qwen Code's repeats of the prompt event run no handler", posix, async (t) => {
  const box = machine(t, { targets: ["qwen-code"] });
  await box.install("hooks: { UserPromptSubmit: { handler: ({ prompt }) => note(prompt) } }");
  for (const prompt of ["hello", ""]) await box.sh(box.command("qwen-code", "UserPromptSubmit"), { prompt });
  assert.deepEqual(box.notes(), ["hello"]);
});

describe("plugin modules", posix, () => {
  const FIELDS = `hooks: {
    SessionStart: { handler: () => ({ additionalContext: "Started." }) },
    PostToolUse: { handler: ({ toolOutput }) => ({ additionalContext: "Saw " + toolOutput }) },
    PreToolUse: [
      { matcher: "Bash", handler: ({ toolInput }) => ({ decision: toolInput.command, reason: "Because." }) },
      { matcher: "Read", handler: ({ toolInput }) => ({ updatedInput: { file_path: toolInput.file_path + ".safe" } }) },
    ],
  }`;

  for (const [host, scope, path] of [
    ["opencode", "project", ".opencode/plugins/acme-hooks.js"],
    ["kilo-cli", "user", "~/.config/kilo/plugins/acme-hooks.js"],
  ]) {
    test(`${host}'s throws to deny, changes the arguments in place, and adds context`, async (t) => {
      const box = machine(t, { scope, targets: [host] });
      await box.install(FIELDS);
      const [plugin, ...others] = Object.values(await box.plugin(path));
      assert.deepEqual(others, []);
      const hooks = await plugin({ directory: box.project });

      const before = (tool, args) => hooks["tool.execute.before"]({ tool, sessionID: "s1" }, { args });
      await assert.rejects(before("bash", { command: "deny" }), { message: "Because." });
      await before("bash", {});
      const args = { filePath: "a", limit: 1 };
      await before("read", args);
      assert.deepEqual(args, { filePath: "a.safe" });

      const [result, system] = [{ output: "it" }, []];
      await hooks["tool.execute.after"]({ tool: "bash", args: {} }, result);
      await hooks["chat.message"]({ sessionID: "s1" }, { parts: [] });
      await hooks["experimental.chat.system.transform"]({ sessionID: "s1" }, { system });
      assert.deepEqual([result.output, system], ["it\n\nSaw it", ["Started."]]);
    });
  }

  test("pi's asks where it has a screen, and blocks where it has none", async (t) => {
    const box = machine(t, { targets: ["pi"] });
    await box.install(FIELDS);
    const listeners = {};
    const extension = (await box.plugin(".pi/extensions/acme-hooks.ts")).default;
    extension({ on: (name, listener) => (listeners[name] = listener) });
    const call = (command, ui) =>
      listeners.tool_call({ toolName: "bash", input: { command } }, { cwd: box.project, hasUI: Boolean(ui), ui });
    const blocked = { block: true, reason: "Because." };
    assert.deepEqual(await call("deny"), blocked);
    assert.deepEqual(await call("ask"), blocked);
    assert.deepEqual(await call("ask", { confirm: async () => false }), blocked);
    assert.equal(await call("ask", { confirm: async () => true }), undefined);
  });
});
