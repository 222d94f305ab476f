// Hook scripts, plugins, plans, memories and projects; and the store's place in the package.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openStore } from "@agent-connector/core/store";
import { parse, scratch } from "../support/index.mjs";
import { root } from "../support/scratch.mjs";

const outcomes = ({ changes }) => changes.map(({ action, code }) => `${action} ${code}`);
const unix = { skip: process.platform === "win32" };

function open(t, files) {
  const box = scratch(t, files);
  return { box, ...openStore(box.options) };
}

test("a hook script keeps its mode, is linked, and takes no one's place", unix, async (t) => {
  const { box, hooks } = open(t, {
    "guard.sh": { content: "#!/bin/sh\n", mode: 0o755 },
    "taken.sh": "ours",
    "~/.claude/hooks/taken.sh": "theirs",
  });
  await hooks.add(box.path("guard.sh"));
  assert.equal(box.cli(["store", "hooks", "add", "taken.sh"]).status, 0);
  const before = box.snapshot();
  assert.equal(before["~/.agents/hooks/guard.sh"].mode, "755");

  const report = await hooks.link();
  assert.deepEqual(outcomes(report), ["create created", "warn foreign"]);
  assert.match(report.nextSteps[0], /runs only once/);
  assert.deepEqual(box.snapshot()["~/.claude/hooks/guard.sh"], { link: "../../.agents/hooks/guard.sh" });
  assert.deepEqual(
    (await hooks.list()).map(({ name, managed, hosts }) => `${name} ${managed} ${hosts}`),
    ["guard.sh true claude-code", "taken.sh true ", "taken.sh false claude-code"],
  );
  await hooks.unlink("guard.sh");
  assert.deepEqual(box.snapshot(), before);
  await assert.rejects(hooks.add(box.path("nope.sh")), { code: "not-found" });
});

test("plugins are listed by installation, and exported as YAML", async (t) => {
  const { box, plugins } = open(t);
  assert.deepEqual(await plugins.list(), []);
  const file = "~/.claude/plugins/installed_plugins.json";
  const installed = {
    "lint@acme": [{ scope: "user", version: "1.10", gitCommitSha: "1e10" }, { scope: "project" }],
    "@a/b@c": [{}],
    bare: [{}],
  };
  box.write({ [file]: `\uFEFF${JSON.stringify({ version: 2, plugins: installed })}` });
  assert.deepEqual(
    (await plugins.list()).map(({ plugin, marketplace, scope }) => `${plugin}|${marketplace}|${scope}`),
    ["@a/b|c|", "bare||", "lint|acme|project", "lint|acme|user"],
  );
  await plugins.export();
  assert.deepEqual(box.parse("~/.agents/plugins.yml")[3], {
    plugin: "lint",
    marketplace: "acme",
    scope: "user",
    version: "1.10",
    git_commit_sha: "1e10",
  });

  box.write({ [file]: "{ broken" });
  await assert.rejects(plugins.list(), { code: "unparsable", message: /installed_plugins\.json: line 1/ });
  assert.deepEqual([(await plugins.export()).ok, box.parse("~/.agents/plugins.yml").length], [false, 4]);
});

test("plans are imported with their metadata, and again unless edited", async (t) => {
  const brain = "~/.gemini/antigravity/brain/7c1e";
  const summary = "Split: the form\n---\ninto two";
  const { box, plans, remove } = open(t, {
    [`${brain}/implementation_plan.md`]: "Raw.",
    [`${brain}/implementation_plan.md.resolved`]: "\uFEFFResolved.\r\n",
    [`${brain}/implementation_plan.md.metadata.json`]: JSON.stringify({
      summary,
      updatedAt: "2026-03-01T09:00:00Z",
      artifactType: "PLAN",
    }),
    [`${brain}/task.md`]: "Task.",
    [`${brain}/task.md.metadata.json`]: "{ cut",
  });
  assert.deepEqual(outcomes(await plans.import()), ["create created", "create created", "warn unparsable"]);
  const [plan, task] = ["implementation-plan", "task"].map((base) => `~/.agents/plans/${base}-7c1e.md`);
  const [, fields, body] = box.read(plan).match(/^---\n([^]*?)\n---\n\n([^]*)$/);
  const rest = {
    source: "gemini-antigravity",
    session: "7c1e",
    artifact_type: "PLAN",
    updated_at: "2026-03-01T09:00:00Z",
  };
  assert.deepEqual(
    [parse("yaml", fields), body],
    [{ name: "implementation-plan-7c1e", description: summary, ...rest }, "Resolved.\n"],
  );
  assert.deepEqual(
    (await plans.list()).map(({ description }) => description),
    [summary, "Imported task plan"],
  );

  box.write({ [`${brain}/task.md`]: "Newer.", [plan]: "Mine." });
  await plans.import();
  assert.deepEqual([box.read(plan), box.read(task).endsWith("Newer.\n")], ["Mine.", true]);
  await remove("plan", "task-7c1e");
  assert.equal(box.exists(task), false);
});

const inHost = (name) => `~/.claude/projects/-srv-shop/memory/${name}`;
const inStore = (name) => `~/.agents/memories/-srv-shop/${name}`;

test("memories go each way, but never over a change on the other side", async (t) => {
  const { box, memories } = open(
    t,
    Object.fromEntries(["MEMORY.md", "a.md", "b.md"].map((name) => [inHost(name), "Old.\n"])),
  );
  const both = (name) => [box.read(inHost(name)), box.read(inStore(name))];
  assert.deepEqual(outcomes(await memories.pull()), Array(3).fill("create created"));

  box.write({
    [inHost("MEMORY.md")]: "Host.",
    [inStore("MEMORY.md")]: "Store.",
    [inHost("a.md")]: "Host.",
    [inStore("a.md")]: "Old.\r\n",
    [inStore("b.md")]: "Store.",
  });
  assert.deepEqual(
    (await memories.list()).map(({ state }) => state),
    ["both-changed", "host-changed", "store-changed"],
  );
  assert.deepEqual(outcomes(await memories.push()), ["update updated", "warn conflict", "skip newer"]);
  assert.deepEqual(outcomes(await memories.pull()), ["update updated", "warn conflict", "skip unchanged"]);
  assert.deepEqual(["MEMORY.md", "a.md", "b.md"].map(both), [
    ["Host.", "Store."],
    ["Host.", "Host."],
    ["Store.", "Store."],
  ]);

  const [{ backup }] = (await memories.pull({ force: true })).changes;
  assert.deepEqual([both("MEMORY.md"), fs.readFileSync(backup, "utf8")], [["Host.", "Host."], "Store."]);
  fs.rmSync(box.path(inHost("a.md")));
  await memories.pull();
  assert.equal(box.read(inStore("a.md")), "Host.");
});

test("a pull that could not write is not taken for one that did", async (t) => {
  const { box, memories } = open(t, { [inHost("a.md")]: "Old." });
  await memories.pull();
  box.write({ [inHost("a.md")]: "New." });
  fs.chmodSync(box.path(inStore("a.md")), 0o444);
  assert.equal((await memories.pull()).ok, false);
  await memories.push();
  assert.deepEqual([box.read(inHost("a.md")), (await memories.list())[0].state], ["New.", "host-changed"]);
});

test("a push goes only to projects that the host knows, and a filter takes a path", async (t) => {
  const { box, memories } = open(t, {
    [inStore("a.md")]: "A.",
    "~/.agents/memories/-srv-my-mall/b.md": "B.",
    "~/.claude/projects/-srv-my-mall": { folder: true },
  });
  assert.deepEqual(outcomes(await memories.push({ project: "/srv/my_mall" })), ["create created"]);
  assert.deepEqual(outcomes(await memories.push()), ["skip unchanged", "warn unknown-project"]);
  assert.equal(box.exists("~/.claude/projects/-srv-shop"), false);
});

test("a snapshot holds a project's instructions and memories, and follows it", unix, async (t) => {
  const files = [
    "AGENTS.md",
    "api/AGENTS.md",
    ".github/copilot-instructions.md",
    ".cursor/rules/a.mdc",
    ".cursorrules",
    "README.md",
  ];
  const { box, projects } = open(t, {
    ...Object.fromEntries(files.map((name) => [name, name])),
    "~/private": "Private.",
    "GEMINI.md": { link: "../home/private" },
  });
  box.write({ [`~/.claude/projects/${box.project.replace(/[^a-z0-9]/gi, "-")}/memory/m.md`]: "Memory." });
  const before = box.snapshot();
  await projects.snapshot();
  const [snapshot] = await projects.list();
  assert.deepEqual([snapshot.key, snapshot.projectDir], [box.project.replaceAll("/", "-"), box.project]);
  assert.deepEqual(snapshot.files, [
    "AGENTS.md",
    "api/AGENTS.md",
    "copilot-instructions.md",
    "cursor-rules/a.mdc",
    "cursorrules",
    "memories/m.md",
  ]);
  await projects.remove(box.project);
  assert.deepEqual(box.snapshot(), before);

  await projects.snapshot();
  box.write({ "AGENTS.md": "Newer." });
  fs.rmSync(box.path(".cursorrules"));
  await projects.sync();
  assert.deepEqual(
    [fs.readFileSync(join(snapshot.path, "AGENTS.md"), "utf8"), fs.existsSync(join(snapshot.path, "cursorrules"))],
    ["Newer.", false],
  );
});

test("projects with one name, or with paths that flatten alike, get keys of their own", async (t) => {
  const folders = ["a/shop", "b/shop", "a-shop"];
  const { box, projects } = open(t, Object.fromEntries(folders.map((folder) => [`${folder}/AGENTS.md`, folder])));
  for (const folder of [...folders, ...folders]) await projects.snapshot(box.path(folder));
  const kept = (await projects.list()).map(({ path, projectDir }) => [
    projectDir,
    fs.readFileSync(join(path, "AGENTS.md"), "utf8"),
  ]);
  assert.deepEqual(kept.toSorted(), folders.map((folder) => [box.path(folder), folder]).toSorted());
});

test("only the store's own entry point and verbs load its JavaScript", (t) => {
  const box = scratch(t);
  box.linkPackage();
  const loadsStore = (program) => {
    const check =
      'Object.keys(require.cache).some((file) => file.endsWith(".js") && fs.readFileSync(file, "utf8").includes("sessions-search"))';
    return box.node(["-e", `process.on("exit", () => console.error(${check})); ${program}`]).stderr.trim();
  };
  const cli = (...args) =>
    `process.argv = ["", "", ...${JSON.stringify(args)}]; require(${JSON.stringify(join(root, "dist", "bin.js"))})`;
  const programs = [
    'require("@agent-connector/core").hosts()',
    cli("status"),
    'require("@agent-connector/core/store")',
    cli("store", "list"),
  ];
  assert.deepEqual(programs.map(loadsStore), ["false", "false", "true", "true"]);
});
