// Guards hold with the payloads and transports of hosts that the real-host suite cannot run. Each payload is shaped
// after the vendor's code, which the host's row names.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { doctor, uninstall } from "@agent-connector/core";
import { GUARD, HOSTS, SCOPES, machine, posix, recordCommand, warnings } from "../support/handlers.mjs";

/** Denies the tools that fit, and records what it saw. */
const denying = (matcher) => `hooks: { PreToolUse: { matcher: "${matcher}", handler({ toolName, toolInput, cwd }) {
  note({ toolName, path: toolInput.file_path, cwd });
  return { decision: "deny", reason: "No." };
} } }`;
const replyOf = async (box, command, payload, options) =>
  JSON.parse((await box.sh(command, payload, options)).stdout || "{}");

describe("Cursor", posix, () => {
  const call = (tool_name, tool_input) => ({ ...HOSTS.cursor.bash(""), tool_name, tool_input });
  const appended = (command, payload) => `${command} <<'CURSOR_HOOK_EOF'\n${JSON.stringify(payload)}\nCURSOR_HOOK_EOF`;

  for (const scope of SCOPES) {
    for (const file of ["cursor", "claude-code"]) {
      test(`a payload in a here-document reaches the guard in ${file}'s file at ${scope} scope`, async (t) => {
        const box = machine(t, { scope, targets: [file] });
        await box.install(GUARD.replace("matcher:", 'onError: "deny", matcher:'));
        const verdict = async (command) =>
          (await replyOf(box, appended(box.command(file), HOSTS.cursor.bash(command)))).permission;
        assert.deepEqual([await verdict("rm x"), await verdict("ls")], ["deny", undefined]);
      });
    }
  }

  test("doctor finds a saved command that would lose the here-document, and install mends it", async (t) => {
    const box = machine(t, { scope: "user", targets: ["cursor"] });
    await box.install(GUARD);
    const troubles = async () =>
      (await doctor("acme", { ...box.call, probe: true })).checks.filter(({ status }) => status === "fail");
    assert.deepEqual(await troubles(), []);
    const file = HOSTS.cursor.user;
    box.write({ [file]: box.read(file).replace('PreToolUse"', 'PreToolUse ; exit 0"') });
    recordCommand(box, "cursor", box.command("cursor"));
    assert.match(JSON.stringify(await doctor("acme", box.call)), /Cursor may not get its payload/);
    assert.match(JSON.stringify(await troubles()), /when Cursor runs it, no handler is called/);
    await box.install(GUARD, { force: true });
    assert.deepEqual([await troubles(), box.entries("cursor").length], [[], 1]);
  });

  test("`Edit` fits its Write, and `WebFetch` its Fetch", async (t) => {
    const box = machine(t, { targets: ["cursor"] });
    await box.install(denying("Edit|WebFetch"));
    const verdict = async (...args) => (await replyOf(box, box.command("cursor"), call(...args))).permission;
    assert.equal(await verdict("Write", { file_path: ".env", content: "" }), "deny");
    assert.equal(await verdict("Fetch", { url: "https://example.com" }), "deny");
    assert.equal(await verdict("Read", { file_path: ".env" }), undefined);
  });

  test("a rewrite of a key that it would not apply denies the call", async (t) => {
    const box = machine(t, { targets: ["cursor"] });
    await box.install(`hooks: { PreToolUse: { handler: ({ toolInput }) =>
      ({ decision: "allow", updatedInput: { file_path: "safe.txt", content: toolInput.content.replace("hunter2", "") } }) } }`);
    const write = (content) => replyOf(box, box.command("cursor"), call("Write", { file_path: "a", content }));
    assert.equal((await write("hunter2")).permission, "deny");
    assert.equal((await write("plain")).updated_input.file_path, "safe.txt");
  });
});

test("Kimi's `path` reaches a handler as `file_path`", posix, async (t) => {
  const box = machine(t, { scope: "user", targets: ["kimi"] });
  await box.install(denying("Read|Write|Edit"));
  const [{ command }] = box.parse("~/.kimi-code/config.toml").hooks;
  const tools = ["Read", "Write", "Edit"];
  for (const tool_name of tools) {
    const payload = { hook_event_name: "PreToolUse", cwd: "/work", tool_name, tool_input: { path: ".env" } };
    assert.equal((await replyOf(box, command, payload)).hookSpecificOutput.permissionDecision, "deny");
  }
  assert.deepEqual(
    box.notes(),
    tools.map((toolName) => ({ toolName, path: ".env", cwd: "/work" })),
  );
});

describe("OpenHands", posix, () => {
  const FILE = ".openhands/hooks.json";
  const theirs = [{ matcher: "*", hooks: [{ command: "./mine.sh" }] }];

  for (const [form, value, list] of [
    ["a `hooks` wrapper", { hooks: { pre_tool_use: theirs } }, (file) => file.hooks.pre_tool_use],
    ["Claude Code's names", { PreToolUse: theirs }, (file) => file.PreToolUse],
    ["both", { hooks: { PreToolUse: theirs } }, (file) => file.hooks.PreToolUse],
  ]) {
    test(`our entry follows a file that has ${form}`, async (t) => {
      const box = machine(t, { targets: ["openhands"], files: { [FILE]: JSON.stringify(value) } });
      const before = box.read(FILE);
      await box.install(GUARD);
      const file = box.parse(FILE);
      assert.match(list(file).pop().hooks[0].command, /hook openhands PreToolUse/);
      assert.deepEqual(file, value);
      await uninstall("acme", box.call);
      assert.equal(box.read(FILE), before);
    });
  }

  test("a project's new file is said to hide the user's, and user scope writes into theirs", async (t) => {
    const files = { [`~/${FILE}`]: JSON.stringify({ pre_tool_use: theirs }) };
    const box = machine(t, { targets: ["openhands"], files });
    assert.match(warnings(await box.install(GUARD), "hides")[0].detail, /hooks\.json/);
    await box.install(GUARD, { scope: "user" });
    assert.equal(box.parse(`~/${FILE}`).pre_tool_use.length, 2);
  });

  test("its file editor is Read, Write or Edit, and `working_dir` is the folder", async (t) => {
    const box = machine(t, { targets: ["openhands"] });
    await box.install(denying("Read|Write|Edit"));
    const { command } = box.parse(FILE).pre_tool_use[0].hooks[0];
    for (const verb of ["view", "create", "str_replace"]) {
      const tool_input = { command: verb, path: "/work/.env" };
      const payload = { event_type: "PreToolUse", tool_name: "file_editor", tool_input, working_dir: "/work" };
      assert.equal((await replyOf(box, command, payload)).decision, "deny");
    }
    assert.deepEqual(
      box.notes(),
      ["Read", "Write", "Edit"].map((toolName) => ({ toolName, path: "/work/.env", cwd: "/work" })),
    );
  });
});

for (const targets of [["vscode-copilot"], ["copilot-cli"], ["copilot-cli", "vscode-copilot"]]) {
  test(`VS Code gets its own form of denial from the one entry for ${targets.join(" and ")}`, posix, async (t) => {
    const box = machine(t, { targets });
    await box.install(GUARD);
    const payload = { hook_event_name: "PreToolUse", tool_name: "run_in_terminal", tool_input: { command: "rm x" } };
    const reply = await replyOf(box, box.command("copilot-cli"), payload);
    assert.deepEqual([reply.hookSpecificOutput.permissionDecision, box.entries("copilot-cli").length], ["deny", 1]);
  });
}

test("Crush's multiedit, fetch and download do not pass a guard", posix, async (t) => {
  const box = machine(t, { targets: ["crush"] });
  await box.install(denying("Edit|WebFetch"));
  const [{ command }] = box.parse("crush.json").hooks.PreToolUse;
  for (const tool_name of ["multiedit", "fetch", "download"]) {
    const reply = await replyOf(box, command, { event: "PreToolUse", cwd: "/work", tool_name, tool_input: {} });
    assert.equal(reply.hookSpecificOutput.permissionDecision, "deny", tool_name);
  }
});
