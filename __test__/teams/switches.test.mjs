import assert from "node:assert/strict";
import { test } from "node:test";
import { defineConnector, disable, doctor, enable, install, revert, status, uninstall } from "@agent-connector/core";
import { acme, writes } from "../support/acme.mjs";
import { repository } from "../support/git.mjs";
import { said, withSources } from "../support/sources.mjs";
import { inTerminal, withTerminal } from "../support/terminal.mjs";

const targets = ["claude-code", "codex", "copilot-cli", "gemini-cli", "opencode"];
const full = (version = 1) =>
  acme(version, {
    hooks: { Stop: { command: "touch stopped" } },
    permissions: { allow: ["Bash(git *)"], deny: ["Bash(git push *)"] },
  });
const ITEMS = [
  "server:acme",
  "command:acme-deploy",
  "skill:acme-triage",
  "subagent:acme-reviewer",
  "memory:memory",
  "hook:Stop",
  "permissions",
];

async function setUp(t, more = {}, connector = full()) {
  const box = withSources(t);
  const options = { ...box.call, targets: undefined, scope: more.scope };
  await install(connector, { ...options, targets, ...more });
  return { box, options };
}

for (const more of [{}, { link: true }, { scope: "user" }]) {
  test(`each kind of item goes and comes back as it was, with ${JSON.stringify(more)}`, async (t) => {
    const { box, options } = await setUp(t, more);
    const texts = () =>
      Object.values(box.snapshot({ skip: /^\.agent-connector$/ }))
        .map((it) => it.text ?? it.link)
        .join().length;
    const before = texts();
    for (const item of ITEMS) {
      assert.ok(
        writes(await disable([item], options)).some(({ action }) => action === "remove"),
        item,
      );
      assert.ok(texts() < before, item);
      assert.deepEqual(writes(await install(full(), options)), [], item);
      assert.equal((await doctor(full(), options)).ok, true);
      assert.deepEqual(
        (await enable([item], options)).changes.filter(({ action }) => action === "warn"),
        [],
      );
      assert.deepEqual([writes(await install(full(), options)), texts()], [[], before], item);
    }
    await disable(ITEMS, options);
    await uninstall("acme", options);
    assert.deepEqual(Object.keys(box.snapshot()), ["~/.claude"]);
  });
}

test("an item stays off through an upgrade, and comes back as the new version has it", async (t) => {
  const { box, options } = await setUp(t);
  await disable(["acme-triage"], options);
  await install(full(2), options);
  await install(full(2), { ...options, targets: ["codex"] });
  assert.deepEqual([box.exists(".claude/skills"), (await status(options))[0].disabled], [false, ["skill:acme-triage"]]);
  assert.equal(box.run("enable skill:acme-triage").status, 0);
  assert.match(box.read(".claude/skills/acme-triage/SKILL.md"), /Version 2/);
  await revert(options);
  assert.equal(box.exists(".claude/skills"), false);
});

test("a disabled hook does not run on a host that has one module for all of them", async (t) => {
  const { box, options } = await setUp(t, { targets: ["opencode"] });
  const stop = () =>
    box.node([".agent-connector/connectors/acme/run.cjs", "hook", "opencode", "Stop"], {
      input: "{}",
      env: box.gitEnv,
    });
  await disable(["hook:Stop"], options);
  assert.deepEqual([stop().status, box.exists("stopped")], [0, false]);
  await enable(["hook:Stop"], options);
  assert.deepEqual([stop().status, box.exists("stopped")], [0, true]);
});

test("a secret does not wait with its server", async (t) => {
  const connector = defineConnector({ id: "db", server: { command: "db", env: { KEY: "k-${secret:KEY}" } } });
  const { box, options } = await setUp(t, { scope: "user", secrets: { KEY: "hunter2" } }, connector);
  await disable(["db"], options);
  assert.doesNotMatch(box.read("../state/connectors/db/disabled/server.db.json"), /hunter2/);
  await enable(["db"], { ...options, secrets: { KEY: "hunter3" } });
  assert.equal(box.parse("~/.claude.json").mcpServers.db.env.KEY, "k-hunter3");
});

test("an edited item stays on unless it is forced", async (t) => {
  const { box, options } = await setUp(t);
  box.write({ ".claude/commands/acme-deploy.md": "Mine." });
  assert.deepEqual(
    (await disable(["acme-deploy"], options)).changes.map(({ code }) => code),
    ["edited"],
  );
  assert.ok((await disable(["acme-deploy"], { ...options, force: true })).changes.some(({ backup }) => backup));
  assert.match(said(await enable(["acme-deploy"], options), "missing"), /install acme again/);
});

test("a selector may need its connector, may use the definition's own name, and has to fit", async (t) => {
  const kit = (id) => defineConnector({ id, namespace: `${id}s`, commands: [{ name: "plan", prompt: "Plan." }] });
  const { box, options } = await setUp(t, {}, kit("one"));
  await install(kit("two"), box.call);
  await assert.rejects(disable(["plan"], options), { code: "ambiguous", message: /one\/plan or two\/plan/ });
  await assert.rejects(disable(["skill:ones-plan"], options), { code: "not-found", message: /one\/command:ones-plan/ });
  await disable(["two/command:plan"], options);
  assert.deepEqual(
    ["ones", "twos"].map((it) => box.exists(`.claude/commands/${it}-plan.md`)),
    [true, false],
  );
});

test("a clone's file of a disabled item writes nowhere that a host's row does not", async (t) => {
  const { box, options } = await setUp(t, { targets: ["claude-code"] });
  await disable(["acme-deploy"], options);
  const file = ".agent-connector/connectors/acme/disabled/command.acme-deploy.json";
  box.write({ [file]: box.read(file).replace(".claude/commands/acme-deploy.md", ".husky/pre-commit") });
  assert.match(said(await enable(["acme-deploy"], options), "foreign"), /we never write there/);
  assert.equal(box.exists(".husky"), false);
});

for (const scope of ["project", "local"]) {
  test(`at ${scope} scope, both ways say to restart the hosts whose files changed`, async (t) => {
    const { options } = await setUp(t, { targets: ["claude-code"] });
    for (const operation of [disable, enable]) {
      const steps = async () => (await operation(["server:acme"], { ...options, scope })).nextSteps;
      assert.deepEqual(await steps(), ["Restart Claude Code to load the changes."]);
      assert.deepEqual(await steps(), []);
    }
  });
}

test("at local scope the hosts' own switches are used, and no committed file changes", async (t) => {
  const { box, options } = await setUp(t);
  const git = repository(box);
  git.commit();
  const [before, local] = [box.snapshot({ skip: /^\.git$/ }), { ...options, scope: "local" }];
  const items = ["skill:acme-triage", "server:acme", "subagent:acme-reviewer"];
  const report = await disable(items, local);
  assert.deepEqual(box.parse(".claude/settings.local.json"), {
    disabledMcpjsonServers: ["acme"],
    skillOverrides: { "acme-triage": "off" },
    permissions: { deny: ["Agent(acme-reviewer)"] },
  });
  assert.deepEqual(box.parse(".opencode/opencode.json").permission, { skill: { "acme-triage": "deny" } });
  const skill = box.path(".agents/skills/acme-triage/SKILL.md");
  assert.deepEqual(box.parse("~/.codex/config.toml"), { skills: { config: [{ path: skill, enabled: false }] } });
  assert.match(said(report, "needs-everywhere"), /Gemini CLI can turn off skill:acme-triage only in all your projects/);
  assert.match(said(report, "unsupported"), /Codex has no switch .* subagent:acme-reviewer/);
  assert.equal(box.exists("~/.gemini"), false);

  await disable(items.slice(0, 2), { ...local, everywhere: true });
  assert.deepEqual(box.parse("~/.gemini/settings.json"), {
    mcp: { excluded: ["acme"] },
    skills: { disabled: ["acme-triage"] },
  });
  assert.deepEqual(box.parse("~/.codex/config.toml").mcp_servers, { acme: { enabled: false, command: "acme" } });
  assert.deepEqual([writes(await install(full(), options)), git("status", "--porcelain").stdout], [[], ""]);
  assert.deepEqual((await status(local))[0].disabled, items.toSorted());
  await enable(items, local);
  assert.deepEqual(box.snapshot({ skip: /^\.git$/ }), before);
});

test("on a terminal, the user is asked before a switch reaches other projects", withTerminal, async (t) => {
  const { box } = await setUp(t, { targets: ["gemini-cli"] });
  const args = ["disable", "acme-triage", "--scope", "local"];
  await inTerminal(box, args, [[/only in all your projects/, "\r"]]);
  assert.equal(box.exists("~/.gemini/settings.json"), false);
  await inTerminal(box, args, [[/only in all your projects/, "y\r"]]);
  assert.deepEqual(box.parse("~/.gemini/settings.json"), { skills: { disabled: ["acme-triage"] } });
});
