// Guards hold on the hosts that deny in ways of their own. Each payload in vendor-payloads.json is shaped after the
// source that the host's row names.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { defineConnector, uninstall } from "@agent-connector/core";
import { simulate } from "@agent-connector/core/test";
import { machine, posix, SCOPES } from "../support/handlers.mjs";

const VENDORS = JSON.parse(readFileSync(new URL("vendor-payloads.json", import.meta.url), "utf8"));
const GUARD = `hooks: { PreToolUse: { matcher: "Bash|Write", handler({ toolInput: { command, file_path } }) {
  if (command === "drop table" || file_path === ".env") return { decision: "deny", reason: "No." };
} } }`;

const strings = (value) => (typeof value === "object" ? Object.values(value).flatMap(strings) : [value]);
const commandIn = (box, file) => strings(box.parse(file)).find((text) => / hook \S+ PreToolUse/.test(text));

describe("a saved command", posix, () => {
  for (const [host, { file, shell, write, denial }] of Object.entries(VENDORS)) {
    test(`denies a command and a write on ${host}, and lets others run`, async (t) => {
      const box = machine(t, { targets: [host], scope: file.startsWith("~/") ? "user" : "project" });
      const before = box.snapshot();
      await box.install(GUARD);
      const answer = async (payload) => {
        const { status, stdout, stderr } = await box.sh(commandIn(box, file), payload);
        return status === 2 ? `status 2: ${stderr}` : JSON.parse(stdout || "{}");
      };
      const expected = denial === "status 2" ? "status 2: No." : denial;
      assert.deepEqual([await answer(shell), await answer(write)], [expected, expected]);
      assert.deepEqual(await answer(JSON.parse(JSON.stringify(shell).replace("drop table", "ls"))), {});
      await uninstall("acme", box.call);
      assert.deepEqual(
        Object.keys(box.snapshot()).filter((name) => !(name in before)),
        ["connector.mjs"],
      );
    });
  }

  for (const scope of SCOPES) {
    for (const trouble of ["process.exit(0)", "for (;;);", "fs.readFileSync('pipe')"]) {
      test(`denies by its status after \`${trouble}\` at ${scope} scope, in a later handler too`, async (t) => {
        const box = machine(t, { targets: ["kiro"], scope });
        // Nothing writes to this, so whoever reads it is stuck in a system call.
        execFileSync("mkfifo", [box.path("pipe")]);
        const command = () => commandIn(box, `${scope === "user" ? "~/" : ""}.kiro/hooks/acme.json`);
        const failing = `timeoutMs: 300, handler() { ${trouble} }`;
        await box.install(`hooks: { PreToolUse: { onError: "deny", ${failing} } }`);
        assert.equal((await box.sh(command(), VENDORS.kiro.shell)).status, 2);
        await box.install(
          `hooks: { PreToolUse: [{ ${failing} }, { handler: () => ({ decision: "deny", reason: "No." }) }] }`,
        );
        const { status, stdout, stderr } = await box.sh(command(), VENDORS.kiro.shell);
        assert.deepEqual([status, stdout, stderr.endsWith("No.")], [2, "", true]);
      });
    }
  }

  test("denies by its status though the reason ends in half a surrogate pair", async (t) => {
    const box = machine(t, { targets: ["kiro"], scope: "user" });
    await box.install(`hooks: { PreToolUse: { handler: () => ({ decision: "deny", reason: "No 😀".slice(0, 4) }) } }`);
    const { status, stderr } = await box.sh(commandIn(box, "~/.kiro/hooks/acme.json"), VENDORS.kiro.shell);
    assert.deepEqual([status, stderr], [2, "No \ufffd"]);
  });

  test("knows a server whose hyphen the host has changed, and a prompt in parts", async (t) => {
    const box = machine(t, { targets: ["hermes", "kimi"], scope: "user" });
    await box.install(`servers: { "my-db": { command: "db" } }, hooks: {
      PreToolUse: { matcher: "mcp__my-db__drop", handler: ({ toolName }) => note(toolName) },
      UserPromptSubmit: { handler: ({ prompt }) => note(prompt) } }`);
    await box.sh(commandIn(box, VENDORS.hermes.file), { tool_name: "mcp__my_db__drop" });
    const prompt = [{ type: "text", text: "One" }, { type: "image" }, { type: "text", text: "two" }];
    await box.sh(commandIn(box, VENDORS.kimi.file).replace("PreToolUse", "UserPromptSubmit"), { prompt });
    assert.deepEqual(box.notes(), ["mcp__my-db__drop", "One\ntwo"]);
  });

  test("gets the workspace where Cursor sends an empty folder", async (t) => {
    const box = machine(t, { targets: ["cursor"] });
    await box.install("hooks: { PreToolUse: { handler: ({ cwd }) => note(cwd) } }");
    await box.sh(box.command("cursor"), { cwd: "", workspace_roots: ["/project"], tool_name: "Shell" });
    assert.deepEqual(box.notes(), ["/project"]);
  });

  test("matches a watched file by its name, and a change of settings by its source", async (t) => {
    const box = machine(t);
    await box.install(`hooks: {
      FileChanged: { matcher: "\\\\.env|.envrc", handler: ({ filePath, change }) => note([filePath, change]) },
      ConfigChange: { matcher: "skills", handler: () => ({ decision: "deny", reason: "No." }) } }`);
    const {
      FileChanged: [watched],
      ConfigChange: [config],
    } = box.parse(".claude/settings.json").hooks;
    assert.equal(watched.matcher, ".env|.envrc");
    for (const file_path of ["/p/.env", "/p/other"])
      await box.sh(watched.hooks[0].command, { file_path, event: "add" });
    assert.deepEqual(box.notes(), [["/p/.env", "add"]]);
    const reply = async (source) => (await box.sh(config.hooks[0].command, { source })).stdout;
    assert.deepEqual(
      [await reply("skills"), await reply("user_settings")],
      ['{"decision":"block","reason":"No."}', ""],
    );
  });
});

describe("a module", posix, () => {
  test("denies a batch on Cline if one of its commands is denied", async (t) => {
    const box = machine(t, { targets: ["cline"] });
    await box.install(GUARD);
    const { default: plugin } = await box.plugin(".cline/plugins/acme-hooks.js");
    plugin.setup({}, { cwd: box.project });
    const call = (toolName, input) => plugin.hooks.beforeTool({ toolCall: { toolName }, input });
    assert.deepEqual(await call("run_commands", { commands: ["ls", "drop table"] }), { skip: true, reason: "No." });
    assert.deepEqual(await call("editor", { path: ".env", new_text: "A=1" }), { skip: true, reason: "No." });
    assert.equal((await call("run_commands", { commands: ["ls"] })).skip, undefined);
  });

  test("rejects a call on Amp, under either key for the command", async (t) => {
    const box = machine(t, { targets: ["amp"] });
    await box.install(GUARD);
    const listeners = {};
    const amp = {
      on: (name, listener) => (listeners[name] = listener),
      system: { workspaceRoot: box.project },
      helpers: { filePathFromURI: String },
    };
    (await box.plugin(".amp/plugins/acme-hooks.js")).default(amp);
    const action = async (tool, input) => (await listeners["tool.call"]({ tool, input }, {})).action;
    assert.equal(await action("Bash", { cmd: "drop table" }), "reject-and-continue");
    assert.equal(await action("shell_command", { command: "drop table" }), "reject-and-continue");
    assert.equal(await action("Bash", { cmd: "ls" }), "allow");
  });
});

test("simulate gives the status and stderr of such a denial, and Cursor a plain rewrite", async () => {
  const run = (host, response) =>
    simulate(defineConnector({ id: "acme", hooks: { PreToolUse: { handler: () => response } } }), {
      host,
      event: "PreToolUse",
      input: { toolName: "Bash", toolInput: { command: "old" } },
    });
  assert.deepEqual(await run("windsurf", { decision: "deny", reason: "No." }), {
    honored: true,
    stdout: "",
    stderr: "No.",
    exitCode: 2,
  });
  const { stdout } = await run("cursor", { updatedInput: { command: "new" }, additionalContext: "Why." });
  assert.deepEqual(JSON.parse(stdout), { updated_input: { command: "new" }, additional_context: "Why." });
});
