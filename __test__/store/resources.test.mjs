import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { defineConnector, install, prune, revert, status } from "@agent-connector/core";
import { openStore } from "@agent-connector/core/store";
import { scratch } from "../support/index.mjs";
import { LOGS } from "../support/logs.mjs";

const doc = (name, body = "Body.", more = "") =>
  `---\nname: ${name}\ndescription: About ${name}\n${more}---\n\n${body}\n`;
const HOSTS = { "~/.claude/settings.json": "{}", "~/.codex/config.toml": "", "~/.gemini/settings.json": "{}" };
const STORED = "~/.agents/skills/triage/SKILL.md";
const IN_CLAUDE = "~/.claude/skills/triage/SKILL.md";
const outcomes = ({ changes }) => changes.map(({ action, code }) => `${action} ${code}`);

function open(t, files) {
  const box = scratch(t, { ...HOSTS, ...files });
  return { box, store: openStore(box.options) };
}

test("discovery finds all eight kinds, wherever they lie, and writes nothing", async (t) => {
  const { box, store } = open(t, {
    ...LOGS,
    [IN_CLAUDE]: doc("triage"),
    "~/.agents/skills/kept/SKILL.md": doc("kept"),
    "~/.claude/skills/kept": { link: "../../.agents/skills/kept" },
    "~/notes/loose/SKILL.md": doc("loose"),
    "~/notes/node_modules/skipped/SKILL.md": doc("skipped"),
    "~/.codex/agents/scout.toml": 'name = "scout"\ndescription = "Looks"\ndeveloper_instructions = "Look."\n',
    "~/.claude/CLAUDE.md": "Mine.",
    "~/.claude/projects/-srv-shop/memory/style.md": doc("tabs"),
    "~/.gemini/antigravity/brain/7c1e/task.md": "Do it.",
    "../AGENTS.md": "Above.",
    "AGENTS.md": "Here.",
    "api/AGENTS.md": "Below.",
    "node_modules/x/AGENTS.md": "Not ours.",
    "CLAUDE.local.md": "Local.",
    ".claude/CLAUDE.md": "Inner.",
    ".cursor/rules/style.mdc": "Rule.",
    "llms.txt": "# Shop\n\n> Order handling\n> for stores.\n",
  });
  const before = box.snapshot({ identity: true });
  const found = await store.discover();
  const above = found.find(({ path }) => path === join(box.dir, "AGENTS.md"));
  assert.equal(above.kind, "project-config");
  assert.deepEqual(
    found
      .filter((one) => one !== above)
      .map(({ kind, name, managed }) => `${kind} ${name}${managed ? " managed" : ""}`),
    [
      ...["kept managed", "loose", "triage"].map((name) => `skill ${name}`),
      "agent scout",
      ...[
        "global/CLAUDE.md",
        "project/.claude/CLAUDE.md",
        "project/AGENTS.md",
        "project/CLAUDE.local.md",
        "project/api/AGENTS.md",
      ].map((name) => `project-config ${name}`),
      "instruction-file project/cursor-rules/style.mdc",
      "llms-txt project/llms.txt",
      "memory shop/tabs",
      ...["claude-code/s1", "codex/s2", "copilot-cli/s3", "gemini-cli/s4"].map((name) => `session ${name}`),
      "plan task-7c1e",
    ],
  );
  const named = (name) => found.find((resource) => resource.name === name);
  assert.deepEqual(
    [named("triage").host, named("scout").host, named("loose").host],
    ["claude-code", "codex", undefined],
  );
  assert.equal(named("project/llms.txt").description, "Order handling for stores.");
  assert.deepEqual(
    found.flatMap(({ problems }) => problems),
    [],
  );
  assert.deepEqual(box.snapshot({ identity: true }), before);

  const skills = async (options) => (await store.discover({ kinds: ["skill"], ...options })).map(({ name }) => name);
  assert.deepEqual(await skills({ fast: true }), ["kept", "triage"]);
  assert.deepEqual(await skills({ roots: [box.path("~/notes")] }), ["kept", "loose", "skipped", "triage"]);
});

test("problems are named, and a file as people save it has none", async (t) => {
  const { store } = open(t, {
    "~/.claude/skills/a/SKILL.md": "\uFEFF---\r\nname: a\r\ndescription: Use when: asked\r\n---\r\nBody.\r\n",
    "~/.claude/skills/b/SKILL.md": "---\nname: Other\n---\nBody.",
    "~/.claude/skills/c/SKILL.md": Buffer.from([0xff, 0xfe, 0x2d, 0]),
    "llms.txt": "No title.",
  });
  const [a, b, c, llms] = await store.discover({ kinds: ["skill", "llms-txt"] });
  assert.deepEqual([a.description, a.problems], ["Use when: asked", []]);
  assert.match(b.problems.join(" "), /no `description`.*folder is "b".*lowercase/);
  assert.match(c.problems[0], /not UTF-8/);
  assert.match(llms.problems[0], /title/);
});

test("adopt copies a skill whole, leaves the original, and can be reverted", async (t) => {
  const { box, store } = open(t, {
    [IN_CLAUDE]: doc("triage"),
    "~/.claude/skills/triage/run.sh": { content: "#!/bin/sh\n", mode: 0o755 },
  });
  const before = box.snapshot();
  const [resource] = await store.discover({ kinds: ["skill"] });
  assert.deepEqual(outcomes(await store.adopt(resource, { dryRun: true })), ["create created", "create created"]);
  assert.deepEqual(box.snapshot(), before);

  await store.adopt(resource);
  const after = box.snapshot();
  for (const name of ["SKILL.md", "run.sh"])
    assert.deepEqual(after[`~/.agents/skills/triage/${name}`], before[`~/.claude/skills/triage/${name}`]);
  assert.deepEqual(
    (await store.discover({ kinds: ["skill"] })).map(({ managed, inStore }) => [managed, inStore]),
    [
      [true, true],
      [true, false],
    ],
  );
  assert.deepEqual(outcomes(await store.adopt(resource)), ["skip unchanged"]);
  await store.sync();
  await store.unlink("skill", "triage");
  assert.deepEqual(box.snapshot(), after, "the original is never taken for our copy");

  const other = open(t, { [IN_CLAUDE]: doc("triage") });
  await other.store.adopt({ kind: "skill", name: "triage" });
  await revert({ ...other.box.options, scope: "user" });
  assert.deepEqual([other.box.exists(STORED), other.box.exists(IN_CLAUDE)], [false, true]);
});

test("two contents under one name are a conflict; two spellings of one are not", async (t) => {
  const { box, store } = open(t, {
    [IN_CLAUDE]: doc("triage", "One."),
    "~/.claude/skills/triage/old.txt": "old",
    "~/.gemini/skills/triage/SKILL.md": doc("triage", "Two."),
    "~/.claude/skills/same/SKILL.md": doc("same"),
    "~/.gemini/skills/same/SKILL.md": `\uFEFF${doc("same").replaceAll("\n", "\r\n")}`,
  });
  assert.deepEqual(outcomes(await store.adoptAll()), ["create created", "warn conflict"]);
  assert.deepEqual(outcomes(await store.adopt({ kind: "skill", name: "triage" })), ["warn conflict"]);
  assert.equal(box.exists(STORED), false);

  const [first, second] = (await store.discover({ kinds: ["skill"] })).filter(({ name }) => name === "triage");
  assert.deepEqual(first.conflicts, [second.path]);
  await store.adopt(first);
  assert.deepEqual(outcomes(await store.adopt(second)), ["warn conflict"]);
  const { backup } = (await store.adopt(second, { force: true })).changes.find((change) => change.backup);
  assert.deepEqual([box.read(STORED), box.exists("~/.agents/skills/triage/old.txt")], [doc("triage", "Two."), false]);
  assert.equal(fs.readFileSync(join(backup, "old.txt"), "utf8"), "old");
});

test("link copies the person's own text, sync follows the store, and unlink leaves no trace", async (t) => {
  const text = doc("triage", "Costs $1 with $ARGUMENTS.", "context:   fork # mine\n");
  const { box, store } = open(t, { [STORED]: text });
  const before = box.snapshot();
  const { changes } = await store.link("skill", "triage");
  assert.deepEqual(
    Object.keys(box.snapshot()).filter((name) => name.endsWith("SKILL.md")),
    [STORED, IN_CLAUDE],
  );
  assert.equal(box.read(IN_CLAUDE), text);
  assert.deepEqual(
    changes.map(({ action, hosts }) => `${action} ${hosts}`),
    ["create claude-code", "skip codex", "skip gemini-cli"],
  );
  assert.deepEqual((await store.list())[0].links, ["claude-code", "codex", "gemini-cli"]);
  assert.equal((await store.discover({ kinds: ["skill"] })).length, 1);
  assert.deepEqual(
    [await status({ ...box.options, scope: "user" }), (await prune({ ...box.options, scope: "user" })).changes],
    [[], []],
  );

  box.write({ [STORED]: "\uFEFF---\ndescription: Use when: asked\n---\nNew." });
  await store.sync();
  assert.equal(box.read(IN_CLAUDE), '---\nname: triage\ndescription: "Use when: asked"\n---\n\nNew.\n');
  box.write({ [STORED]: text, [IN_CLAUDE]: doc("triage", "Edited.") });
  assert.ok(outcomes(await store.sync()).includes("warn edited"));
  await store.unlink("skill", "triage", { force: true });
  assert.deepEqual(box.snapshot(), before);
  await store.sync();
  assert.deepEqual(box.snapshot(), before, "a sync does not undo an unlink");
});

test("a skill can be linked instead of copied, and back", { skip: process.platform === "win32" }, async (t) => {
  const { box, store } = open(t, { [STORED]: doc("triage"), "~/.agents/skills/triage/notes.txt": "Notes." });
  const before = box.snapshot();
  await store.link("skill", "triage", { link: true });
  await store.sync();
  assert.deepEqual(box.snapshot()["~/.claude/skills/triage"], { link: "../../.agents/skills/triage" });
  await store.sync({ link: false });
  assert.equal(box.snapshot()["~/.claude/skills/triage/notes.txt"].text, "Notes.");
  await store.sync({ link: true });
  await store.unlink("skill", "triage");
  assert.deepEqual(box.snapshot(), before);
});

test(
  "a host folder that the person linked to the store is left alone",
  { skip: process.platform === "win32" },
  async (t) => {
    const { box, store } = open(t, {
      [STORED]: "---\ndescription: a: b\n---\nBody.",
      "~/.agents/agents/scout.md": doc("scout"),
      "~/.claude/skills/triage": { link: "../../.agents/skills/triage" },
      "~/.claude/agents": { link: "../.agents/agents" },
    });
    const before = box.snapshot();
    const options = { targets: ["claude-code"], force: true };
    await store.sync(options);
    await store.unlink("skill", "triage", options);
    await store.unlink("agent", "scout", options);
    assert.deepEqual(box.snapshot(), before);
  },
);

test("an agent is translated both ways, and never loses a restriction", async (t) => {
  const reviewer = doc("reviewer", "Review.", "tools: Read, Grep\ncolor: red\n");
  const { box, store } = open(t, {
    "~/.claude/agents/reviewer.md": reviewer,
    "~/.gemini/agents/scout.md": doc("scout", "Look.", "tools:\n  - read_file\n"),
  });
  await store.adoptAll();
  assert.equal(box.read("~/.agents/agents/reviewer.md"), reviewer);
  const { changes } = await store.sync();
  assert.equal(box.read("~/.claude/agents/scout.md"), doc("scout", "Look.", "tools: Read\n"));
  assert.match(box.read("~/.gemini/agents/reviewer.md"), /tools:\n\s*- read_file\n\s*- grep_search\n/);
  assert.equal(box.exists("~/.codex/agents/reviewer.toml"), false);
  const warnings = changes.filter(({ action }) => action === "warn");
  assert.ok(warnings.some(({ hosts, detail }) => hosts[0] === "gemini-cli" && detail.includes("`color`")));
  assert.deepEqual(
    warnings.filter(({ code }) => code === "foreign"),
    [],
    "each original is the store's agent already",
  );
});

test("at project scope, links go into the project", async (t) => {
  const { box, store } = open(t, { [STORED]: doc("triage") });
  const before = box.snapshot();
  await store.link("skill", "triage", { scope: "project", targets: ["codex"] });
  assert.equal(box.read(".agents/skills/triage/SKILL.md"), doc("triage"));
  await store.unlink("skill", "triage", { scope: "project" });
  assert.deepEqual(box.snapshot(), before);
});

test("remove deletes the store's copy after a backup, but not a connector's skill", async (t) => {
  const { box, store } = open(t, { [STORED]: doc("triage") });
  const skills = [{ name: "theirs", description: "A connector's", body: "Body." }];
  await install(defineConnector({ id: "acme", skills }), { ...box.options, scope: "user", targets: ["codex"] });
  await store.sync();
  assert.equal(box.exists("~/.claude/skills/theirs"), false);
  assert.equal((await store.list())[0].connectorId, "acme");
  assert.deepEqual(outcomes(await store.remove("skill", "theirs", { force: true })), ["warn conflict"]);

  const { backup } = (await store.remove("skill", "triage")).changes.find((change) => change.backup);
  assert.deepEqual([box.exists("~/.agents/skills/triage"), box.exists("~/.claude/skills")], [false, false]);
  assert.equal(fs.readFileSync(join(backup, "SKILL.md"), "utf8"), doc("triage"));
  await assert.rejects(store.remove("skill", "triage"), { code: "not-found" });
  for (const name of ["..", "../x", "a\\b", ""])
    await assert.rejects(store.remove("skill", name), { code: "invalid-option" });
});

test("other kinds are tracked where they lie, and removing one only forgets it", async (t) => {
  const { box, store } = open(t, { "AGENTS.md": "Here." });
  const before = box.snapshot();
  const name = "project/AGENTS.md";
  await store.adopt({ kind: "project-config", name });
  assert.deepEqual(
    (await store.list()).map(({ name, path, managed }) => [name, path, managed]),
    [[name, box.path("AGENTS.md"), true]],
  );
  await assert.rejects(store.link("project-config", name), { code: "invalid-option" });
  await store.remove("project-config", name);
  assert.deepEqual([await store.list(), box.snapshot()], [[], before]);
});

test("the CLI adopts, lists and links, with --json or without", (t) => {
  const { box } = open(t, { "mine/SKILL.md": doc("triage") });
  const cli = (line) => box.cli(["store", ...line.split(" ")]);
  assert.equal(JSON.parse(cli("adopt skill triage --from mine --json").stdout).ok, true);
  assert.equal(cli("sync --check").status, 1);
  assert.equal(cli("link skill triage --targets claude").status, 0);
  assert.equal(cli("sync --check").status, 0);
  assert.match(cli("list").stdout, /skill +triage +managed +claude-code +~.\.agents/);
  assert.deepEqual([cli("adopt").status, cli("link skil triage").status, cli("link skill nope").status], [2, 2, 1]);
});
