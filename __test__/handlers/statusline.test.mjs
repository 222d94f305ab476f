import assert from "node:assert/strict";
import { test } from "node:test";
import { install, uninstall } from "@agent-connector/core";
import { SCOPES, machine, posix, warnings } from "../support/handlers.mjs";

const SETTINGS = ".claude/settings.json";
const MINE = '{\n  "statusLine": {"type":"command","command":"mine","padding":2}\n}\n';
const LINE = 'statusline: { render: () => "acme" }';
const PAYLOAD = {
  session_id: "s1",
  model: { id: "m", display_name: "Model" },
  workspace: { current_dir: "/srv/shop/sub", project_dir: "/srv/shop" },
  cost: { total_cost_usd: 0.5 },
  context_window: { used_percentage: null, context_window_size: 1000 },
};

test("each host gets its own key, options and renderer", posix, async (t) => {
  const box = machine(t, { scope: "user", targets: ["claude-code", "qwen-code", "copilot-cli", "antigravity-cli"] });
  const report = await box.install(`statusline: {
    render: ({ host }) => host + "\\nsecond\\nthird",
    options: { padding: 1, maxLines: 2 },
    hosts: {
      claude: { render: async () => "é own", options: { padding: 0, refreshInterval: 5 } },
      "qwen-code": { options: { respectUserColors: true, maxLines: 1 } },
    },
  }`);
  const expected = [
    [box.parse("~/.claude/settings.json").statusLine, { padding: 0, refreshInterval: 5 }, "é own"],
    [box.parse("~/.qwen/settings.json").ui.statusLine, { respectUserColors: true }, "qwen-code"],
    [box.parse("~/.copilot/settings.json").statusLine, { padding: 1 }, "copilot-cli\nsecond"],
    [box.parse("~/.gemini/antigravity-cli/settings.json").statusLine, { padding: 1 }, "antigravity-cli\nsecond"],
  ];
  for (const [{ command, ...rest }, options, stdout] of expected) {
    assert.deepEqual(rest, { type: "command", ...options });
    assert.deepEqual(await box.sh(command, PAYLOAD), { status: 0, stdout, stderr: "" });
  }
  assert.deepEqual(
    warnings(report).map(({ hosts, detail }) => [hosts, /`padding`/.test(detail)]),
    [[["qwen-code"], true]],
  );
});

test("the renderer gets the host's figures under the common names", posix, async (t) => {
  const box = machine(t);
  await box.install("statusline: { render: JSON.stringify }");
  assert.deepEqual(JSON.parse((await box.sh(box.parse(SETTINGS).statusLine.command, PAYLOAD)).stdout), {
    host: "claude-code",
    connectorId: "acme",
    sessionId: "s1",
    projectDir: box.project,
    cwd: "/srv/shop/sub",
    model: { id: "m", displayName: "Model" },
    cost: { totalUsd: 0.5 },
    context: { maxTokens: 1000 },
    raw: PAYLOAD,
  });
});

for (const scope of SCOPES) {
  test(
    `at ${scope} scope, a renderer that fails or never ends prints nothing and leaves no process`,
    posix,
    async (t) => {
      const box = machine(t, { scope });
      await box.install(`statusline: { render({ sessionId }) {
      console.log("debug");
      note(process.pid);
      if (sessionId === "throw") throw new Error("Boom");
      if (sessionId === "wait") return new Promise(() => setInterval(() => {}, 1000));
      while (sessionId === "loop") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    } }`);
      const { command } = box.parse(scope === "user" ? `~/${SETTINGS}` : SETTINGS).statusLine;
      const inputs = [...["throw", "wait", "loop", "nothing"].map((session_id) => ({ session_id })), "not JSON"];
      for (const { status, stdout } of await Promise.all(inputs.map((input) => box.sh(command, input)))) {
        assert.deepEqual([status, stdout], [0, ""]);
      }
      assert.equal(box.notes().length, 4);
      for (const pid of box.notes()) assert.throws(() => process.kill(pid, 0), { code: "ESRCH" });
    },
  );
}

test("the user's own line is kept unless forced, and comes back whole", async (t) => {
  const box = machine(t, { files: { [SETTINGS]: MINE } });
  assert.equal(warnings(await box.install(LINE), "foreign").length, 1);
  assert.equal(box.read(SETTINGS), MINE);
  await install(box.connector, { ...box.call, force: true });
  await install(box.connector, box.call);
  assert.match(box.parse(SETTINGS).statusLine.command, /statusline claude-code$/);
  await uninstall("acme", box.call);
  assert.equal(box.read(SETTINGS), MINE);
});

test("a line that the user sets after the install outlasts the uninstall", async (t) => {
  const box = machine(t);
  await box.install(LINE);
  box.write({ [SETTINGS]: MINE });
  await uninstall("acme", box.call);
  assert.equal(box.read(SETTINGS), MINE);
});

test("after two connectors have forced their way in and gone, the user's line is back", async (t) => {
  const box = machine(t, { files: { [SETTINGS]: MINE } });
  await box.install(LINE, { id: "a", at: "a.mjs", force: true });
  await box.install(LINE, { id: "b", at: "b.mjs", force: true });
  await uninstall("a", box.call);
  await uninstall("b", box.call);
  assert.equal(box.read(SETTINGS), MINE);
});
