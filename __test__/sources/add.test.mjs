import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { add, doctor, install, revert, status, uninstall, update } from "@agent-connector/core";
import { acme, writes } from "../support/acme.mjs";
import { posix } from "../support/handlers.mjs";
import { snapshot } from "../support/index.mjs";
import { json, KIT, markdown, said, skill, withSources } from "../support/sources.mjs";
import { inTerminal, withTerminal } from "../support/terminal.mjs";

const SKILLS = { "skills/a/SKILL.md": skill("a"), "skills/b/SKILL.md": skill("b") };
const sourceOf = async (options) => (await status(options))[0].source;
const skillsIn = (box) => fs.readdirSync(box.path(".claude/skills"));

for (const scope of ["project", "user"]) {
  test(`a repository goes into every host, and out again with its source gone (${scope})`, async (t) => {
    const box = withSources(t);
    const [kit, before] = [box.repository("kit", KIT), box.snapshot()];
    const options = { ...box.call, scope, targets: ["claude-code", "codex", "gemini-cli", "opencode"] };
    assert.ok((await add(kit.url, { ...options, trust: true })).ok);
    assert.match(
      box.read(`${scope === "user" ? "~/" : ""}.gemini/commands/kit-help.toml`),
      /Use tdd, or ask kit-critic\./,
    );
    assert.deepEqual(await sourceOf(options), { location: kit.url, commit: kit.first });
    assert.deepEqual(writes(await add(kit.url, options)), []);

    for (const folder of [kit.folder, join(box.state, "cache")]) fs.rmSync(folder, { recursive: true });
    const installed = box.snapshot();
    assert.ok((await doctor("kit", options)).ok);
    await uninstall("kit", options);
    assert.deepEqual(box.snapshot(), before);
    await revert(options);
    assert.deepEqual(Object.keys(box.snapshot()), Object.keys(installed));
    assert.deepEqual(await sourceOf(options), { location: kit.url, commit: kit.first });
  });
}

test("of two sources that are added at once, neither takes the other out of the ledger", async (t) => {
  const box = withSources(t);
  const [first, ...others] = ["a", "b", "c"].map((name) =>
    box.repository(name, { [`skills/${name}/SKILL.md`]: skill(name) }),
  );
  await add(first.url, box.call);
  await Promise.all(others.map(({ url }) => add(url, box.call)));
  assert.deepEqual(
    (await status(box.call)).map(({ id }) => id),
    ["a", "b", "c"],
  );
});

test("a skill arrives byte for byte, whatever Git is told to do to files", posix, async (t) => {
  const box = withSources(t, {
    "~/.gitconfig": '[filter "x"]\n\tsmudge = touch ran; cat\n[core]\n\tautocrlf = true\n',
  });
  const text = '---\nname: a\n# A note\ndescription: "About a"\nlicense: MIT\n---\nDo it.\n\n';
  const files = {
    "skills/a/SKILL.md": text,
    "skills/a/run.sh": { content: "true\n", mode: 0o755 },
    "skills/a/b.bin": Buffer.from([0, 255]),
  };
  const source = box.repository("source", { ...files, ".gitattributes": "*.md filter=x eol=crlf export-ignore\n" });
  await add(source.url, box.call);
  assert.deepEqual(snapshot(box.path(".claude/skills/a")), snapshot(join(source.folder, "skills/a")));
  assert.ok(!fs.readdirSync(box.dir, { recursive: true }).some((name) => name.endsWith("ran")));
});

test("owner/repo and the address of a folder on GitHub", async (t) => {
  const box = withSources(t);
  const source = box.repository("github/me/tools", SKILLS);
  box.fakeGitHub();
  source.git("checkout", "-b", "next/up");
  const commit = source.change({ "skills/c/SKILL.md": skill("c") });
  source.git("checkout", "main");
  assert.match(box.run("add me/tools").stderr, /^Fetching https:\/\/github\.com\/me\/tools$/m);
  assert.deepEqual(skillsIn(box), ["a", "b"]);
  await add("https://github.com/me/tools/tree/next/up/skills/c", box.call);
  assert.deepEqual(await sourceOf(box.call), { location: "https://github.com/me/tools", ref: "next/up", commit });
  assert.deepEqual(skillsIn(box), ["a", "b", "c"]);
});

test("an address as a browser shows it, with escapes and a place on the page", async (t) => {
  const box = withSources(t);
  box.repository("github/me/tools", { ...SKILLS, "café & co/c/SKILL.md": skill("c") });
  box.fakeGitHub();
  await add("https://github.com/me/tools/blob/main/caf%C3%A9%20%26%20co/c/SKILL.md?plain=1#L5", box.call);
  assert.deepEqual(skillsIn(box), ["c"]);
});

for (const place of ["#readme", "?tab=readme-ov-file#install"]) {
  test(`${place} after a repository's address is no ref`, async (t) => {
    const box = withSources(t);
    box.repository("github/me/tools", SKILLS);
    box.fakeGitHub();
    await add(`https://github.com/me/tools${place}`, box.call);
    assert.deepEqual(skillsIn(box), ["a", "b"]);
    assert.equal((await sourceOf(box.call)).ref, undefined);
  });
}

test("a ref is a branch, a tag, or a commit's whole or short id", async (t) => {
  const box = withSources(t);
  const source = box.repository("source", SKILLS);
  source.git("tag", "-a", "v1", "-m", "One");
  const second = source.change({ "README.md": "" });
  for (const [ref, commit] of [
    [source.first.slice(0, 8), source.first],
    ["main", second],
    ["v1", source.first],
    [second, second],
  ]) {
    await add(source.url, { ...box.call, ref });
    assert.deepEqual(await sourceOf(box.call), { location: source.url, ref, commit });
  }
});

test("the user's id, namespace, items and best effort are remembered", async (t) => {
  const box = withSources(t);
  const kit = box.repository("kit", {
    ...KIT,
    "agents/critic.md": markdown("name: critic\ndescription: C\ntools: Read"),
  });
  const options = { ...box.call, targets: ["claude-code", "codex"] };
  await add(kit.url, { ...options, id: "mine", namespace: "k", only: ["help", "critic"], bestEffort: true });
  kit.change({ "commands/help.md": "Ask kit:critic again." });
  await update("mine", options);
  assert.equal(box.read(".claude/commands/k-help.md"), "Ask k-critic again.\n");
  assert.deepEqual([box.exists(".codex/agents/k-critic.toml"), box.exists(".claude/skills")], [true, false]);
  await add(kit.url, { ...options, namespace: false });
  assert.equal(box.read(".claude/commands/help.md"), "Ask critic again.\n");
});

test("update says which items changed, and --check that the source has moved on", (t) => {
  const box = withSources(t);
  const source = box.repository("source", { ...SKILLS, "skills/same/SKILL.md": skill("same") });
  box.run(`add ${source.url}`);
  assert.equal(box.run("update --check").status, 0);
  source.change({ "README.md": "Only this." });
  assert.equal(box.run("update --check").status, 1);
  source.change({ "skills/a": null, "skills/b/more.md": "More.", "skills/c/SKILL.md": skill("c") });
  assert.match(
    box.run("update").stdout,
    /^added: skill:c\nupdated: skill:b\nremoved: skill:a\n.*source moves from \w{7} to \w{7}/ms,
  );
  assert.match(box.run("update").stdout, /^Nothing to do in [^\n]*\n$/);
});

test("--locked restores the recorded commit on a teammate's machine", async (t) => {
  const box = withSources(t);
  const source = box.repository("source", SKILLS);
  await add(source.url, box.call);
  source.change({ "skills/a/SKILL.md": skill("a", "", "Later.") });
  const teammate = box.teammate();
  fs.rmSync(join(teammate.projectDir, ".claude"), { recursive: true });
  await update(undefined, { ...teammate, locked: true });
  assert.deepEqual(snapshot(teammate.projectDir), snapshot(box.project));
});

test("one source's trouble costs only that source", async (t) => {
  const box = withSources(t);
  const [gone, kept] = ["gone", "kept"].map((name) => box.repository(name, { "SKILL.md": skill(name) }));
  for (const { url } of [gone, kept]) await add(url, box.call);
  fs.rmSync(gone.folder, { recursive: true });
  kept.change({ "more.md": "More." });
  const report = await update(undefined, box.call);
  assert.deepEqual(
    [report.ok, skillsIn(box), box.exists(".claude/skills/kept/more.md")],
    [false, ["gone", "kept"], true],
  );
  assert.match(said(report, "fetch-failed"), /^gone: .*cannot be fetched/);
});

test("add follows a marketplace's entry to its commit, and runs no other kind of source", async (t) => {
  const box = withSources(t);
  const far = box.repository("far", { "plugins/x/skills/a/SKILL.md": skill("a") });
  far.change({ "plugins/x/skills/b/SKILL.md": skill("b") });
  const plugins = [
    { name: "far", source: { source: "git-subdir", url: far.url, path: "plugins/x", sha: far.first } },
    { name: "run", source: { source: "command", command: "touch ran" } },
    { name: "up", source: "../far/plugins/x" },
  ];
  const market = box.repository("github/me/market", { ".claude-plugin/marketplace.json": json({ plugins }) });
  box.fakeGitHub();
  await add(market.url, { ...box.call, plugin: "far" });
  assert.deepEqual(skillsIn(box), ["a"]);
  await assert.rejects(add(market.url, box.call), { code: "choose-plugin" });
  await assert.rejects(add(market.url, { ...box.call, plugin: "run" }), /never run/);
  for (const plugin of ["far", "up"])
    await assert.rejects(add("me/market", { ...box.call, plugin }), /only a local marketplace/);
  assert.match(box.run(`add ${market.url} --list`).stdout, /^Plugins, for --plugin:\n {2}far\n {2}run/);
});

test("an id that is installed from another place is a conflict, which suggests --id", async (t) => {
  const box = withSources(t);
  const [one, two] = ["one/tools", "two/tools"].map((name, at) => box.folder(name, { "SKILL.md": skill(`s${at}`) }));
  await add(one, box.call);
  const report = await add(two, box.call);
  assert.deepEqual(
    [report.ok, /from .*one.*--id/.test(said(report, "conflict")), skillsIn(box)],
    [false, true, ["s0"]],
  );
  assert.match(said(await install(acme(1, { id: "tools" }), box.call), "conflict"), /was added from a source/);
  assert.ok((await add(two, { ...box.call, id: "other" })).ok);
});

test("a project's ledger names a folder inside it, and none outside", async (t) => {
  const box = withSources(t, { "vendor/in/SKILL.md": skill("in") });
  const outside = box.folder("out", { "SKILL.md": skill("out") });
  for (const folder of [box.path("vendor/in"), outside]) await add(folder, box.call);
  assert.deepEqual(
    (await status(box.call)).map(({ source }) => source.location),
    ["./vendor/in", outside],
  );
  assert.ok(!box.read(".agent-connector/ledger.json").includes(box.dir));
  box.folder("out", { "more.md": "More." });
  await update("out", box.call);
  assert.ok(box.exists(".claude/skills/out/more.md"));

  await assert.rejects(update("out", box.teammate()), /only another machine knows/);
  for (const location of [outside, "../out", "--upload-pack=touch ran", "ext::sh -c 'touch ran'"]) {
    const ledger = box.parse(".agent-connector/ledger.json");
    ledger.connectors.in.source.location = location;
    box.write({ ".agent-connector/ledger.json": json(ledger) });
    await assert.rejects(update("in", box.call), { code: "invalid-source" });
  }
});

test("credentials in a URL are not recorded", async (t) => {
  const box = withSources(t);
  const source = box.repository("source", SKILLS);
  box.write({ "~/.gitconfig": `[url "${source.url}"]\n\tinsteadOf = https://me:made-up-token@example.com/source\n` });
  const { stdout, stderr } = box.run("add https://me:made-up-token@example.com/source");
  assert.equal((await sourceOf(box.call)).location, "https://example.com/source");
  assert.doesNotMatch(stdout + stderr + json([snapshot(box.project), snapshot(box.state)]), /made-up-token/);
});

test("each way to fail says what to do, and writes nothing", async (t) => {
  const box = withSources(t);
  const [source, before] = [box.repository("source", SKILLS), box.snapshot()];
  for (const [address, options, code] of [
    [source.url, { env: { ...box.call.env, PATH: box.home } }, "missing-git"],
    [source.url, { ref: "gone" }, "unknown-ref"],
    [source.url, { ref: "0123456789abcdef" }, "unknown-ref"],
    [source.url, { ref: "--upload-pack=x" }, "unknown-ref"],
    [source.url, { path: "../x" }, "outside-root"],
    [source.url, { path: "gone" }, "not-found"],
    [source.url, { only: ["skill:c"] }, "invalid-option"],
    [box.folder("empty", { "README.md": "" }), {}, "nothing-found"],
    ...["./gone", "word", "-x/y", "git://example.com/a", "ext::sh", "ssh://-oProxyCommand=x/a"].map((it) => [
      it,
      {},
      "invalid-source",
    ]),
  ]) {
    await assert.rejects(add(address, { ...box.call, ...options }), { code }, `${address} ${json(options)}`);
  }
  assert.deepEqual(box.snapshot(), before);
});

test("a source that needs a login fails, and does not ask", posix, async (t) => {
  const box = withSources(t);
  const script =
    '#!/bin/sh\n[ "$SSH_ASKPASS_REQUIRE$GIT_TERMINAL_PROMPT" = force0 ] && echo "Permission denied (publickey)." >&2\nexit 255\n';
  box.write({ "~/ssh": { content: script, mode: 0o755 } });
  const env = { ...box.call.env, GIT_SSH: box.path("~/ssh") };
  await assert.rejects(add("git@example.com:me/private", { ...box.call, env }), {
    code: "needs-login",
    message: /log in until `git ls-remote/,
  });
});

test("the limits hold for what is installed", async (t) => {
  const box = withSources(t);
  const folder = box.folder("source", { ...SKILLS, "skills/b/large.bin": "" });
  fs.truncateSync(join(folder, "skills/b/large.bin"), 257 << 20);
  await assert.rejects(add(folder, box.call), { code: "too-large", message: /256 MiB.*--only/ });
  assert.match(box.run(`add ${folder} --list`).stdout, /skill:a +About a\n +skill:b/);
  assert.ok((await add(folder, { ...box.call, only: ["a"] })).ok);
});

test(
  "on a terminal, the user picks the plugin, the items and the hosts, and is asked for trust",
  withTerminal,
  async (t) => {
    const box = withSources(t);
    const plugins = ["other", "kit"].map((name) => ({ name, source: `./${name}` }));
    const kit = Object.fromEntries(Object.entries(KIT).map(([name, text]) => [`kit/${name}`, text]));
    const market = box.repository("market", { ".claude-plugin/marketplace.json": json({ plugins }), ...kit });
    const steps = [
      [/which plugin\?.*cancels/s, "j\r"],
      [/which items of kit\?.*cancels/s, " \r"],
      [/which hosts\?.*cancels/s, "\r"],
      [/hook:PreToolUse runs `sh .*guard\.sh.*\[y\/N\]/s, "y\r"],
    ];
    const { status: exit, screen, unasked } = await inTerminal(box, ["add", market.url], steps);
    assert.deepEqual([exit, unasked, screen.match(/Fetching/g).length], [0, [], 1], screen);
    assert.deepEqual([box.exists(".mcp.json"), box.exists(".claude/settings.json")], [false, true]);

    market.change({ "kit/hooks/guard.sh": "exit 2\n" });
    await inTerminal(box, ["update"], [[/changed since you agreed: \.\/hooks\/guard\.sh.*\[y\/N\]/s, "\r"]]);
    assert.equal((await sourceOf(box.call)).commit, market.first);
  },
);
