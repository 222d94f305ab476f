import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { machine, posix, warnings } from "../support/handlers.mjs";

const LABEL = `Say: "it's" \`$&\` <command> SETTINGS #1`;
const ACTIONS = `actions: [
  { id: "refresh", label: ${JSON.stringify(LABEL)}, icon: "🔄", description: "Read it again", placement: "palette",
    run: ({ host, connectorId }) => ({ message: connectorId + " on " + host }) },
  { id: "wipe", confirm: "Wipe it all?", run: () => ({ message: "Wiped." }) },
  { id: "fail", run() { throw new Error("No database."); } },
]`;

async function installed(t, scope, targets, files) {
  const box = machine(t, { scope, targets, files });
  return Object.assign(box, { report: await box.install(ACTIONS) });
}
const ran = (host) => ({ status: 0, stdout: `acme on ${host}\n`, stderr: "" });

test("at project scope, the command that each host has saved runs the action", posix, async (t) => {
  const box = await installed(t, "project", ["zed", "warp", "kiro", "droid"]);
  const [task] = box.parse(".zed/tasks.json");
  const workflow = box.parse(".warp/workflows/acme-refresh.yaml");
  const hook = box.parse(".kiro/hooks/acme-refresh.kiro.hook", "json");
  assert.deepEqual([task.label, workflow.name, hook.name], Array(3).fill(`🔄 ${LABEL}`));
  assert.deepEqual([workflow.description, hook.when], ["Read it again", { type: "userTriggered" }]);
  assert.doesNotMatch(workflow.command, /\{\{/);
  const commands = {
    zed: task.command,
    warp: workflow.command,
    kiro: hook.then.command,
    droid: ".factory/commands/refresh",
  };
  for (const [host, command] of Object.entries(commands)) assert.deepEqual(await box.sh(command), ran(host));
});

test("at user scope too, beside the user's own entries", posix, async (t) => {
  const config = "# mine\nquick_commands:\n    up: { type: exec, command: uptime }\n";
  const box = await installed(t, "user", ["hermes", "droid"], { "~/.hermes/config.yaml": config });
  assert.ok(box.read("~/.hermes/config.yaml").startsWith(config));
  const { type, command } = box.parse("~/.hermes/config.yaml").quick_commands.refresh;
  assert.deepEqual([type, await box.sh(command)], ["exec", ran("hermes")]);
  assert.deepEqual(await box.sh("~/.factory/commands/refresh"), ran("droid"));
  assert.ok(
    warnings(box.report, "lossy").some(({ hosts, detail }) => hosts[0] === "hermes" && /`confirm`/.test(detail)),
  );
});

for (const [scope, folder] of Object.entries({ project: ".factory/commands", user: "~/.factory/commands" })) {
  test(
    `at ${scope} scope, a failure, a missing package and a missing confirmation each exit with 1`,
    posix,
    async (t) => {
      const box = await installed(t, scope, ["droid"]);
      const refused = async (command, message) => {
        const { status, stdout, stderr } = await box.sh(`${folder}/${command}`, "y\n");
        assert.deepEqual([status, stdout], [1, ""]);
        assert.match(stderr, message);
      };
      await refused("fail", /No database\./);
      await refused("wipe", /Wipe it all\?.*--yes/);
      assert.equal((await box.sh(`${folder}/wipe --yes`)).stdout, "Wiped.\n");
      rmSync(box.path("connector.mjs"));
      await refused("refresh", /connector\.mjs is (gone|not installed)/);
    },
  );
}

const hasScript = process.platform === "linux" && spawnSync("script", ["--version"]).status === 0;
test("in a terminal, the action runs only on a yes", { skip: !hasScript }, async (t) => {
  const box = await installed(t, "user", ["droid"]);
  const answer = (text) => box.sh("script -qec ~/.factory/commands/wipe /dev/null", text, { keepOpen: true });
  const [yes, no] = await Promise.all([answer("y\n"), answer("\n")]);
  assert.match(yes.stdout, /Wipe it all\? \[y\/N\].*Wiped\./s);
  assert.deepEqual([yes.status, no.status, no.stdout.includes("Wiped")], [0, 1, false]);
});

for (const [host, path] of Object.entries({ pi: ".pi", omp: ".omp" })) {
  test(`${host}'s extension registers each action, and asks in the host's own dialog`, posix, async (t) => {
    const box = await installed(t, "project", [host]);
    const [commands, shown] = [{}, []];
    (await box.plugin(`${path}/extensions/acme-actions.ts`)).default({
      registerCommand: (id, command) => (commands[id] = command),
    });
    const run = (id, agrees) => {
      const ui = { confirm: async () => agrees, notify: (...notice) => shown.push(notice) };
      return commands[id].handler("", { cwd: box.project, hasUI: true, ui });
    };
    for (const [id, agrees] of [["refresh"], ["wipe", false], ["wipe", true], ["fail"]]) await run(id, agrees);
    assert.equal(commands.refresh.description, `🔄 ${LABEL}: Read it again`);
    assert.deepEqual(shown, [
      [`acme on ${host}`, "info"],
      ["Wiped.", "info"],
      ['The action "fail" failed: No database.', "error"],
    ]);
  });
}

test("OpenClaw and NemoClaw share one plugin", posix, async (t) => {
  const box = await installed(t, "user", ["openclaw", "nemoclaw"]);
  const folder = "~/.openclaw/extensions/acme-actions";
  assert.deepEqual([warnings(box.report), box.parse(`${folder}/openclaw.plugin.json`).id], [[], "acme-actions"]);
  const commands = {};
  const plugin = await box.plugin(`${folder}/index.js`);
  plugin.default({ registerCommand: ({ name, handler }) => (commands[name] = handler) });
  assert.deepEqual(await commands.refresh({}), { text: "acme on openclaw" });
  assert.match((await commands.wipe({})).text, /^Wipe it all\? Send \/wipe --yes/);
  assert.deepEqual(await commands.wipe({ args: "--yes" }), { text: "Wiped." });
});

test("a host without actions warns, and so does one where a command has the name", async (t) => {
  const box = machine(t, { targets: ["claude-code", "droid"] });
  const report = await box.install('actions: [{ id: "a", run() {} }], commands: [{ name: "a", prompt: "A" }]');
  const said = warnings(report, "unsupported").map(({ hosts, surface }) => `${hosts} ${surface}`);
  assert.deepEqual([said.sort(), box.exists(".factory/commands/a")], [["claude-code actions", "droid actions"], false]);
});

for (const scope of ["project", "user", "local"]) {
  test(`the action verb finds a connector by its id at ${scope} scope, whatever its hosts`, async (t) => {
    const box = await installed(t, scope, ["claude-code"]);
    const action = (...args) => box.cli(["action", ...args]);
    assert.equal(action("acme", "refresh", "--host", "claude").stdout, "acme on claude-code\n");
    assert.deepEqual(JSON.parse(action("./connector.mjs", "wipe", "--yes", "--json").stdout), {
      ok: true,
      message: "Wiped.",
    });
    const statuses = [["acme", "wipe"], ["acme", "fail"], ["acme", "other"], []].map((args) => action(...args).status);
    assert.deepEqual(statuses, [1, 1, 1, 2]);
  });
}
