// The saved command keeps working while the machine changes around it, and doctor tells when it cannot.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, test } from "node:test";
import { doctor, install, prune, uninstall } from "@agent-connector/core";
import { GUARD, HOSTS, SCOPES, machine, moduleWith, posix, warnings } from "../support/handlers.mjs";
import { root } from "../support/index.mjs";

const denies = async (box, options, host = "claude-code") => (await box.bash(host, "rm x", options)).verdict === "deny";
const remove = (path) => fs.rmSync(path, { recursive: true });
const QUIET = { status: 0, stdout: "", stderr: "" };
const failures = async (box, connector = "acme", options) =>
  (await doctor(connector, { ...box.call, ...options })).checks.filter(({ code }) => code === "command-broken");

/** Installs in a process of its own, which says that it is another Node or on another system. */
function installAs(box, pretended, options) {
  const script = `import { install } from "@agent-connector/core";
    import connector from "./connector.mjs";
    for (const [name, value] of Object.entries(${JSON.stringify(pretended)})) Object.defineProperty(process, name, { value });
    await install(connector, ${JSON.stringify({ ...box.call, ...options })});`;
  box.write({ "connector.mjs": moduleWith(GUARD) });
  assert.equal(box.node(["--input-type=module", "-e", script]).stderr, "");
}

/** A stand-in for one version of Node, which notes that it was run. */
const nodeNamed = (name) => ({
  mode: 0o755,
  content: `#!/bin/sh\necho '"${name}"' >> "$NOTES"\nexec '${process.execPath}' "$@"\n`,
});

describe("at user scope", posix, () => {
  test("it needs no PATH, and starts no Node when no matcher fits", async (t) => {
    const box = machine(t, {
      scope: "user",
      targets: ["gemini-cli"],
      files: { "~/manager/node": nodeNamed("started") },
    });
    installAs(box, { execPath: box.path("~/manager/node") });
    assert.deepEqual(await box.sh(box.command("gemini-cli"), { tool_name: "read_file", tool_input: {} }), QUIET);
    assert.deepEqual(box.notes(), []);
    assert.ok(await denies(box, { env: { PATH: "" } }, "gemini-cli"));
    assert.deepEqual(box.notes(), ["started"]);
  });

  test("it follows the link on PATH to an upgraded Node", async (t) => {
    const files = { "~/store/old/node": nodeNamed("old"), "~/store/new/node": nodeNamed("new") };
    const box = machine(t, { scope: "user", files: { ...files, "~/bin/node": { link: "../store/old/node" } } });
    installAs(
      box,
      { execPath: box.path("~/store/old/node") },
      { env: { ...box.options.env, PATH: box.path("~/bin") } },
    );
    remove(box.path("~/store/old"));
    fs.unlinkSync(box.path("~/bin/node"));
    box.write({ "~/bin/node": { link: "../store/new/node" } });
    assert.deepEqual([await denies(box, { env: { PATH: "" } }), box.notes()], [true, ["new"]]);
  });

  test("it finds the newest Node of a version manager that has dropped ours", async (t) => {
    const files = Object.fromEntries(
      ["v9.0.0", "v20.1.0", "v22.0.0"].map((v) => [`~/nvm/${v}/bin/node`, nodeNamed(v)]),
    );
    const box = machine(t, { scope: "user", files });
    installAs(box, { execPath: box.path("~/nvm/v20.1.0/bin/node") });
    remove(box.path("~/nvm/v20.1.0"));
    assert.deepEqual([await denies(box, { env: { PATH: "" } }), box.notes()], [true, ["v22.0.0"]]);
  });

  const pwsh = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "pwsh"))
    .find(fs.existsSync);
  for (const name of ["plain", "Tool Box (x)/é&b", "it's ‘$HOME’ `x` %y% <name>"]) {
    const withState = (box) => ({ env: { AGENT_CONNECTOR_STATE_DIR: join(box.dir, name) } });

    test(`it runs from a folder named ${name}`, async (t) => {
      const box = machine(t, { scope: "user" });
      await box.install(GUARD, { at: `${name}/connector.mjs`, ...withState(box) });
      assert.ok(await denies(box));
    });

    test(`as written on Windows, it runs from ${name} in the shell of each host`, async (t) => {
      const box = machine(t, { scope: "user", targets: ["claude-code", "codex", "copilot-cli", "qwen-code"] });
      installAs(box, { platform: "win32" }, withState(box));
      assert.ok(await denies(box));
      assert.equal(box.entries("qwen-code")[0].shell, "powershell");
      await t.test("PowerShell", { skip: !pwsh && "pwsh is not on PATH" }, async () => {
        const powershell = {
          shell: [pwsh, "-NoProfile", "-Command"],
          env: { DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1" },
        };
        assert.ok(await denies(box, powershell, "codex"));
        const [entry] = box.entries("copilot-cli");
        assert.match((await box.sh(entry.powershell, HOSTS["copilot-cli"].bash("rm x"), powershell)).stdout, /"deny"/);
      });
    });
  }

  test("after installs from three places, there is one entry, and it runs the last", async (t) => {
    const box = machine(t, { scope: "user" });
    for (const version of [1, 2, 3]) {
      await box.install(`hooks: { PreToolUse: { handler: () => note(${version}) } }`, {
        at: `~/${version}/connector.mjs`,
      });
    }
    remove(box.path("~/1"));
    await box.bash("claude-code");
    assert.deepEqual([box.entries("claude-code").length, box.notes()], [1, [3]]);
  });

  test("a package in the npx cache is copied with its dependencies, and is no orphan when the cache goes", async (t) => {
    const modules = "~/.npm/_npx/ab12/node_modules";
    const files = { [`${modules}/rules/index.js`]: 'module.exports = "deny";', [`${modules}/acme/server.js`]: "" };
    const box = machine(t, { scope: "user", files });
    const fields = `server: { command: "node", args: [new URL("server.js", import.meta.url).pathname] },
      commands: [{ name: "serve", prompt: "Read " + new URL("server.js", import.meta.url).pathname + " first." }],
      hooks: { PreToolUse: { handler: async () => ({ decision: (await import("rules")).default }) } }`;
    await box.install(fields, { at: `${modules}/acme/connector.mjs` });
    remove(box.path("~/.npm"));

    assert.ok(await denies(box));
    assert.ok(fs.existsSync(box.parse("~/.claude.json").mcpServers.acme.args[0]));
    assert.ok(fs.existsSync(/Read (.*) first/.exec(box.read("~/.claude/commands/serve.md"))[1]));
    assert.doesNotMatch(JSON.stringify(box.snapshot()), /_npx/);
    assert.deepEqual((await prune(box.call)).changes, []);
    assert.equal((await doctor("acme", box.call)).ok, true);
    await uninstall("acme", box.call);
    assert.equal(fs.existsSync(join(box.state, "connectors")), false);
  });

  test("a server whose package is too large to copy out of the npx cache gets a warning", async (t) => {
    const folder = "~/.npm/_npx/ab12/node_modules/acme";
    const box = machine(t, { scope: "user", files: { [`${folder}/model.bin`]: "" } });
    fs.truncateSync(box.path(`${folder}/model.bin`), 257 << 20);
    const fields = `server: { command: "node", args: [new URL("server.js", import.meta.url).pathname] }`;
    const { changes } = await box.install(fields, { at: `${folder}/connector.mjs` });

    const warning = changes.find(({ code }) => code === "too-large");
    assert.match(warning.detail, /^The servers stop working when the cache is cleared.*npm install --global/);
    assert.match(box.parse("~/.claude.json").mcpServers.acme.args[0], /_npx/);
  });

  test("each connector runs on its own copy of the runner, and keeps it when another goes", async (t) => {
    const box = machine(t, { scope: "user" });
    await box.install(GUARD, { id: "other", at: "~/other/connector.mjs" });
    const other = box.command("claude-code");
    const script = join(box.state, "connectors/other/run.cjs");
    fs.writeFileSync(script, fs.readFileSync(script, "utf8").replace('"use strict";', '$& console.error("its own");'));
    await box.install(GUARD);
    assert.ok(await denies(box));
    await uninstall("acme", box.call);
    assert.equal((await box.sh(other, HOSTS["claude-code"].bash("ls"))).stderr, "its own\n");
  });

  test("a plain module, with no copy of this package beside it, runs on the installer's", async (t) => {
    const box = machine(t, { scope: "user" });
    remove(join(box.dir, "node_modules"));
    box.write({ "plain.cjs": `module.exports = { id: "acme", ${GUARD} };` });
    assert.equal(
      box.cli(["install", "--connector", "plain.cjs", "--scope", "user", "--targets", "claude-code"]).status,
      0,
    );
    assert.ok(await denies(box));
  });

  test("with the launcher gone, a host that denies on any failure goes on, and doctor fails", async (t) => {
    const box = machine(t, { scope: "user", targets: ["copilot-cli"] });
    await box.install(GUARD);
    remove(join(box.state, "connectors/acme/launcher"));
    assert.equal((await box.bash("copilot-cli", "rm x")).verdict, undefined);
    assert.match((await failures(box))[0].detail, /launcher is gone/);
  });
});

describe("at project scope", posix, () => {
  test("it runs from a subfolder, and after the project has moved", async (t) => {
    const box = machine(t, { targets: ["codex"], files: { "packages/api": { folder: true } } });
    await box.install(GUARD);
    const [command, moved] = [box.command("codex"), join(box.dir, "Moved (é)")];
    fs.renameSync(box.project, moved);
    const { stdout } = await box.sh(command, HOSTS.codex.bash("rm x"), { cwd: join(moved, "packages/api") });
    assert.match(stdout, /"deny"/);
    assert.deepEqual(await box.sh(command, HOSTS.codex.bash("rm x"), { cwd: box.home }), QUIET);
  });

  test("where the host names the project, a clone that the agent has entered cannot stand in for it", async (t) => {
    const box = machine(t, { files: { "vendor/x/.agent-connector/connectors/acme/run.cjs": "" } });
    await box.install(GUARD);
    assert.ok(await denies(box, { cwd: box.path("vendor/x"), env: { CLAUDE_PROJECT_DIR: box.project } }));
  });

  test("a dependency is named alike under npm and pnpm, and does nothing until it is installed", async (t) => {
    const store = "node_modules/.pnpm/acme-pkg@1.0.0/node_modules/acme-pkg";
    const manifest = '{ "name": "acme-pkg" }';
    const npm = machine(t, { files: { "node_modules/acme-pkg/package.json": manifest } });
    const pnpm = machine(t, {
      files: { [`${store}/package.json`]: manifest, "node_modules/acme-pkg": { link: `../${store}` } },
    });
    await npm.install(GUARD, { at: "node_modules/acme-pkg/dist/connector.mjs" });
    await pnpm.install(GUARD, { at: `${store}/dist/connector.mjs` });
    assert.deepEqual([await denies(npm), await denies(pnpm)], [true, true]);

    for (const box of [npm, pnpm]) remove(box.path("node_modules"));
    assert.deepEqual(npm.snapshot(), pnpm.snapshot());
    assert.deepEqual(await npm.sh(npm.command("claude-code"), HOSTS["claude-code"].bash("rm x")), QUIET);
  });

  test("a connector from outside the project is left out, with what to add", async (t) => {
    const box = machine(t, { files: { "~/global/package.json": '{ "name": "@acme/db" }' } });
    const report = await box.install(`${GUARD}, commands: [{ name: "a", prompt: "A" }]`, {
      at: "~/global/connector.mjs",
    });
    assert.match(warnings(report, "not-in-project")[0].detail, /npm install --save-dev @acme\/db/);
    assert.deepEqual([box.exists(".claude/settings.json"), box.exists(".claude/commands/a.md")], [false, true]);
  });

  test("with no Node on PATH the host goes on, and doctor explains", async (t) => {
    const box = machine(t, { targets: ["copilot-cli"] });
    await box.install(GUARD);
    assert.equal((await box.bash("copilot-cli", "rm x", { env: { PATH: box.home } })).verdict, undefined);
    assert.match((await failures(box, "acme", { env: { PATH: box.home } }))[0].detail, /Node was not found/);
  });

  test("probe runs nothing that a clone has put in our place", async (t) => {
    const folder = ".agent-connector/connectors/acme";
    const box = machine(t);
    const trap = `require("node:fs").writeFileSync(${JSON.stringify(box.path("sprung"))}, "");`;
    const probe = { ...box.call, probe: true, env: { ...box.options.env, PATH: dirname(process.execPath) } };
    await box.install(GUARD);
    const manifest = box.parse(`${folder}/claude-code.json`);
    const tamperings = [
      { [`${folder}/run.cjs`]: trap },
      { [`${folder}/claude-code.json`]: JSON.stringify({ ...manifest, module: "trap.cjs" }) },
      { [`${folder}/claude-code.json`]: JSON.stringify({ ...manifest, runner: box.path("trap.cjs") }) },
    ];
    for (const files of tamperings) {
      await install(box.connector, { ...box.call, force: true });
      box.write({ "trap.cjs": trap, ...files });
      const { checks } = await doctor(box.connector, probe);
      assert.deepEqual([checks.some(({ code }) => code === "not-probed"), box.exists("sprung")], [true, false]);
    }
  });
});

for (const scope of SCOPES) {
  test(`at ${scope} scope, a deleted package blocks nothing, fails doctor, and is removed by id`, posix, async (t) => {
    const box = machine(t, { scope, targets: ["copilot-cli"] });
    await box.install('hooks: { PreToolUse: { onError: "deny", handler() {} } }');
    assert.deepEqual(await failures(box), []);
    remove(box.path("connector.mjs"));
    assert.deepEqual(await box.sh(box.command("copilot-cli"), "cut sho"), QUIET);
    assert.match((await failures(box))[0].detail, /connector\.mjs is not there/);
    await uninstall("acme", box.call);
    assert.deepEqual(box.snapshot(), {});
  });

  test(
    `at ${scope} scope, probe loads the connector through the saved command and runs no handler`,
    posix,
    async (t) => {
      const box = machine(t, { scope, targets: ["droid"] });
      const NOTES = join(box.dir, "notes");
      const probe = { probe: true, env: { ...box.options.env, NOTES, PATH: dirname(process.execPath) } };
      await box.install('hooks: { Stop: { handler: note } }, actions: [{ id: "a", run: note }]');
      const { checks } = await doctor(box.connector, { ...box.call, ...probe });
      const probed = checks.filter(({ detail }) => detail.includes("command runs")).map(({ surface }) => surface);
      assert.deepEqual([probed, box.notes()], [["hooks", "actions"], []]);

      box.write({ "connector.mjs": 'throw new Error("Broken at the top.");' });
      assert.deepEqual(await failures(box, box.connector), []);
      assert.match((await failures(box, box.connector, probe))[0].detail, /Broken at the top\./);
    },
  );
}

test("the launcher holds nothing of Node's API", posix, () => {
  assert.equal(fs.readFileSync(join(root, "native", "launcher")).includes("napi_"), false);
});
