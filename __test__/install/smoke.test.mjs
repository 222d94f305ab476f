// The main job through the example's command, in a way that holds on every platform. scripts/emulate.sh runs it too.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import { test } from "node:test";
import { scratch } from "../support/index.mjs";

const USERS_FILES = {
  "AGENTS.md": "\uFEFF# Mine\r\n",
  ".codex/config.toml": "# mine",
  "~/.claude.json": '{"numStartups":1}',
  "~/.claude/settings.json": '{\r\n\t"model": "opus"\r\n}\r\n',
};

for (const [scope, prefix] of [
  ["project", ""],
  ["user", "~/"],
]) {
  test(`install, a hook and uninstall at ${scope} scope`, (t) => {
    const box = scratch(t, USERS_FILES);
    const cli = box.addExample();
    const tree = () => box.snapshot({ skip: /^node_modules/ });
    const before = tree();
    const env = { PATH: dirname(process.execPath) };
    const acmeDb = (...args) => {
      const { status, stdout, stderr } = box.node([cli, ...args, "--scope", scope], { env });
      assert.equal(status, 0, stdout + stderr);
    };

    acmeDb("install", "--targets", "all");
    acmeDb("install", "--check");
    acmeDb("doctor");
    assert.match(box.read(`${prefix}.codex/config.toml`), /\[mcp_servers\.acme-db\]/);

    const { command } = box.parse(`${prefix}.claude/settings.json`).hooks.PreToolUse[0].hooks[0];
    // An emulator cannot start the launcher by itself.
    const emulator = scope === "user" ? (process.env.EMULATOR ?? "") : "";
    const reply = spawnSync(`${emulator} ${command}`.trim(), {
      shell: true,
      cwd: box.project,
      env: { ...box.processEnv, ...env },
      input: JSON.stringify({
        hook_event_name: "PreToolUse",
        tool_name: "Bash",
        tool_input: { command: "drop table a" },
      }),
      encoding: "utf8",
    });
    assert.match(reply.stdout, /"permissionDecision":"deny"/, reply.stderr);

    acmeDb("uninstall");
    assert.deepEqual(tree(), before);
  });
}
