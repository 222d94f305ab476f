import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { defineConnector, loadConnector } from "@agent-connector/core";
import { posix } from "../support/handlers.mjs";
import { hooksFile, json, KIT, markdown, skill, withSources } from "../support/sources.mjs";

function load(t, files, options) {
  const folder = withSources(t).folder("My Source", files);
  const { config, warnings } = loadConnector(folder, options);
  defineConnector(config);
  const names = (field) => config[field]?.map(({ name }) => name);
  return { config, names, folder, warnings: warnings.join("\n").replaceAll(folder, "").replaceAll("\\", "/") };
}

test("a manifest's path of 100,000 folders costs only what it names", (t) => {
  const manifest = json({ name: "kit", commands: `./${"a/".repeat(100_000)}b` });
  const { names } = load(t, { ...KIT, ".claude-plugin/plugin.json": manifest });
  assert.deepEqual(names("skills"), ["tdd"]);
});

test("links that lead out by way of a path too long to open bring in nothing", posix, (t) => {
  const box = withSources(t);
  box.folder("outside", { "secret.md": markdown("description: Secret") });
  const folder = box.folder("source", {
    ".claude-plugin/plugin.json": json({ name: "kit", commands: "./out/secret.md" }),
    "skills/a/SKILL.md": skill("a"),
  });
  // Each link is a short way into a folder with a long name.
  const [name, levels] = ["d".repeat(250), Array.from({ length: 17 }, (_, depth) => join(folder, "in/".repeat(depth)))];
  for (const level of levels) {
    fs.mkdirSync(join(level, name));
    fs.symlinkSync(name, join(level, "in"));
  }
  try {
    fs.symlinkSync(`${"in/".repeat(17)}${"../".repeat(18)}outside`, join(folder, "out"));
    assert.ok(fs.existsSync(join(folder, "out/secret.md")));
    assert.equal(loadConnector(folder).config.commands, undefined);
  } finally {
    for (const level of levels.toReversed()) fs.rmSync(join(level, name), { recursive: true });
  }
});

test("a plugin's name is its id and its namespace, and its variables become ours", (t) => {
  const { config, folder, warnings } = load(t, KIT);
  assert.deepEqual(config, {
    id: "kit",
    version: "1.0.0",
    description: "A kit.",
    namespace: "kit",
    root: folder,
    servers: {
      db: { transport: "stdio", command: "node", args: ["{{root}}/db.mjs"], env: { TOKEN: "${env:DB_TOKEN}" } },
    },
    commands: [{ name: "help", description: "Helps", prompt: "Use kit:tdd, or ask kit:critic." }],
    subagents: [
      {
        name: "critic",
        description: "Criticises",
        prompt: "Do it.",
        platforms: { "claude-code": { extra: { color: "red" } } },
      },
    ],
    skills: [{ name: "tdd", description: "About tdd", body: "Do it.", resources: { "notes.md": "Notes.\n" } }],
    hooks: { PreToolUse: [{ matcher: "Bash", command: 'sh "{{root}}/hooks/guard.sh"' }] },
  });
  assert.equal(warnings, "");
});

test("a BOM, CRLF, comments and no last newline change nothing", (t) => {
  const untidy = ([name, text]) => {
    const isRead = /\.json$|SKILL|commands|agents/.test(name);
    return [
      name,
      isRead ? `\uFEFF${name.endsWith(".json") ? "// A note\n" : ""}${text.trimEnd()}`.replaceAll("\n", "\r\n") : text,
    ];
  };
  const [tidy, other] = [load(t, KIT), load(t, Object.fromEntries(Object.entries(KIT).map(untidy)))];
  assert.deepEqual({ ...other.config, root: "" }, { ...tidy.config, root: "" });
});

test("a manifest's paths add to or replace the usual places, as on its host", (t) => {
  const files = {
    "commands/a.md": "A",
    "more/b.md": "B",
    "skills/a/SKILL.md": skill("a"),
    "other/b/SKILL.md": skill("b"),
  };
  const manifest = json({ name: "p", commands: "./more", skills: ["./other"] });
  const claude = load(t, { ...files, ".claude-plugin/plugin.json": manifest });
  assert.deepEqual([claude.names("commands"), claude.names("skills")], [["b"], ["a", "b"]]);
  assert.deepEqual(load(t, { ...files, ".codex-plugin/plugin.json": manifest }).names("skills"), ["b"]);
});

test("settings become inputs, and the plugin's prefix leaves the names of tools", (t) => {
  const userConfig = {
    api_key: { description: "Key", sensitive: true, required: true },
    url: { title: "URL", default: "https://a" },
  };
  const mcpServers = { s: { type: "http", url: "${user_config.url}/mcp", headers: { Key: "${user_config.api_key}" } } };
  const { config } = load(t, {
    ".claude-plugin/plugin.json": json({ name: "p", userConfig, mcpServers }),
    "agents/a.md": markdown(
      "name: a\ndescription: A\ntools: mcp__plugin_p_s__get",
      "Ask ${user_config.url} with ${user_config.api_key}.",
    ),
    "hooks/hooks.json": hooksFile("PreToolUse", "true", { matcher: "mcp__plugin_p_s__.*" }),
  });
  assert.deepEqual(config.inputs, {
    "api-key": { description: "Key", required: true, secret: true, env: "P_API_KEY" },
    url: { description: "URL", required: false, default: "https://a" },
  });
  assert.deepEqual(config.servers.s, {
    transport: "http",
    url: "${input:url}/mcp",
    headers: { Key: "${input:api-key}" },
  });
  assert.deepEqual(
    [config.subagents[0].tools.allow, config.subagents[0].prompt],
    [["mcp__s__get"], "Ask ${input:url} with [a secret]."],
  );
  assert.equal(config.hooks.PreToolUse[0].matcher, ".*(?:mcp__s__.*).*");
});

test("a Gemini extension", (t) => {
  const mcpServers = { s: { command: "node", args: ["${extensionPath}${/}s.js"] } };
  const settings = [{ name: "Key", description: "Your key", envVar: "S_KEY", sensitive: true }];
  const { config } = load(t, {
    "gemini-extension.json": json({ name: "g", mcpServers, settings, contextFileName: "CONTEXT.md" }),
    "CONTEXT.md": "Be brief.\n",
    "commands/git/log.toml": 'prompt = "Explain !{git log {{args}}} and @{a.md}"',
    "agents/a.md": markdown("name: a\ndescription: A\ntools: [read_file]"),
    "hooks/hooks.json": json({
      hooks: {
        BeforeTool: [{ matcher: "run_shell_command", hooks: [{ type: "command", command: "x", timeout: 5000 }] }],
      },
    }),
  });
  assert.deepEqual(config.servers.s, {
    transport: "stdio",
    command: "node",
    args: ["{{root}}/s.js"],
    env: { S_KEY: "${input:s-key}" },
  });
  assert.deepEqual(config.commands, [
    { name: "git-log", syntax: "claude-code", prompt: "Explain !`git log $ARGUMENTS` and @a.md" },
  ]);
  assert.deepEqual([config.memory[0].content, config.subagents[0].tools], ["Be brief.", { allow: ["Read"] }]);
  assert.deepEqual(config.hooks, { PreToolUse: [{ matcher: "Bash", command: "x", timeoutMs: 5000 }] });
});

test("a server keeps the working folder that its format gives it", (t) => {
  const server = (manifest, fields, file, entry) =>
    load(t, {
      [manifest]: json({ name: "p", ...fields }),
      [file]: json({ mcpServers: { s: { command: "node", args: ["./s.js"], ...entry } } }),
    }).config.servers.s;
  const inPlugin = { transport: "stdio", command: "node", args: ["{{root}}/s.js"], cwd: "{{root}}" };
  assert.deepEqual(server(".codex-plugin/plugin.json", {}, ".mcp.json", { cwd: "." }), inPlugin);
  assert.deepEqual(server("plugin.json", { $schema: "x" }, "mcp.json", { type: "stdio" }), inPlugin);
  assert.equal(server(".claude-plugin/plugin.json", {}, ".mcp.json", { cwd: "." }).cwd, undefined);
  const dotted = server(".codex-plugin/plugin.json", {}, ".mcp.json", { cwd: "./", args: ["./...", "./a/./"] });
  assert.deepEqual([dotted.cwd, dotted.args], ["{{root}}", ["{{root}}/...", "{{root}}/a"]]);
});

test("the plugins of Cursor, Copilot, Droid, Qwen Code and pi", (t) => {
  const agent = markdown("name: a\ndescription: A");
  const cursor = load(t, {
    ".cursor-plugin/plugin.json": json({ name: "c" }),
    "rules/style.mdc": markdown("alwaysApply: true", "Be brief."),
    "hooks/hooks.json": json({ version: 1, hooks: { sessionStart: [{ command: "./start.sh" }] } }),
  });
  assert.deepEqual(
    [cursor.names("memory"), cursor.config.hooks.SessionStart[0].command],
    [["style"], "cd {{root}} && ./start.sh"],
  );
  const copilot = load(t, {
    ".github/plugin/plugin.json": json({ name: "c" }),
    "agents/a.agent.md": markdown("description: A\ntools: [edit/editFiles]"),
  });
  assert.deepEqual([copilot.names("subagents"), copilot.config.subagents[0].tools.allow], [["a"], ["Edit"]]);
  assert.deepEqual(
    load(t, { ".factory-plugin/plugin.json": json({ name: "d" }), "droids/a.md": agent }).names("subagents"),
    ["a"],
  );
  assert.deepEqual(load(t, { "qwen-extension.json": json({ name: "q" }), "QWEN.md": "Hi." }).names("memory"), [
    "memory",
  ]);
  const pi = load(t, {
    "package.json": json({ name: "@me/tools", pi: { prompts: ["./p"], extensions: ["./x.ts"] } }),
    "p/go.md": "Go.",
  });
  assert.deepEqual([pi.config.id, pi.names("commands")], ["tools", ["go"]]);
  assert.match(pi.warnings, /`pi\.extensions` is left out/);
});

test("a marketplace names its choices, and an entry gives its own share of a folder", (t) => {
  const entry = (name, ...skills) => ({
    name,
    source: "./",
    strict: false,
    skills: skills.map((it) => `./skills/${it}`),
  });
  const files = {
    ".claude-plugin/marketplace.json": json({
      plugins: [entry("one", "a"), entry("two", "b", "c"), { name: "far", source: { source: "github", repo: "a/b" } }],
    }),
    ...Object.fromEntries(["a", "b", "c"].map((name) => [`skills/${name}/SKILL.md`, skill(name)])),
  };
  assert.throws(() => load(t, files), { code: "choose-plugin", message: /one, two, far\./ });
  assert.throws(() => load(t, files, { plugin: "twoo" }), /did you mean "two"\?/);
  assert.throws(() => load(t, files, { plugin: "far" }), /`add` can fetch/);
  const { config, names } = load(t, files, { plugin: "two" });
  assert.deepEqual([config.id, names("skills")], ["two", ["b", "c"]]);
});

test("a source with no name takes its folder's", (t) => {
  const one = load(t, { "SKILL.md": skill("solo"), "agents/grader.md": "Grade." });
  assert.deepEqual([one.config.id, one.names("skills"), one.config.subagents], ["my-source", ["solo"], undefined]);
  const many = load(t, {
    "skills/writing/a/SKILL.md": skill("a"),
    "skills/.curated/b/SKILL.md": skill("b"),
    ".claude/skills/a/SKILL.md": skill("a", "", "A copy."),
    "skills/hidden/SKILL.md": skill("hidden", "\nmetadata:\n  internal: true"),
    "test/fixtures/c/SKILL.md": skill("c"),
  });
  assert.deepEqual(many.names("skills"), ["a", "b"]);
  assert.deepEqual(load(t, { "packages/x/docs/c/SKILL.md": skill("c") }).names("skills"), ["c"]);
  assert.deepEqual(load(t, { ".claude/commands/go.md": "Go." }).names("commands"), ["go"]);
});

test("a folder of subagents alone", (t) => {
  const folder = withSources(t).folder("agents", { "a.agent.md": markdown("description: A") });
  assert.deepEqual(loadConnector(folder).config.subagents, [{ name: "a", description: "A", prompt: "Do it." }]);
});

test("commands that share a subfolder have it for their namespace", (t) => {
  const { config, names, warnings } = load(t, {
    "commands/gs/plan.md": markdown("name: gs:plan", "Then /gs:do."),
    "commands/gs/do.md": "Do.",
  });
  assert.deepEqual([config.namespace, names("commands"), warnings], ["gs", ["gs-do", "gs-plan"], ""]);
});

test("one bad item costs only itself, and is named", (t) => {
  const long = `${"It does one thing. ".repeat(56)}The end.`;
  const { config, names, warnings } = load(t, {
    ".claude-plugin/plugin.json": json({ name: "p", agents: ["./gone.md"], lspServers: { x: { command: "x" } } }),
    "commands/bad.md": "---\ntools:\n  - a\n b: [\n---\nX",
    "commands/Good_One.md": "Good.",
    "skills/long/SKILL.md": markdown(`name: long\ndescription: ${long}`),
    "skills/long/.env": "KEY=x",
    "hooks/hooks.json": json({
      hooks: { Stop: [{ hooks: [{ type: "prompt", prompt: "x" }] }], Other: [{ hooks: [{ command: "y" }] }] },
    }),
    "bin/tool": "",
  });
  assert.deepEqual([names("commands"), config.skills[0].resources, config.hooks], [["good-one"], undefined, undefined]);
  assert.match(config.skills[0].description, /one thing\.$/);
  assert.equal(`${config.skills[0].description} ${config.skills[0].body}`, `${long}\n\nDo it.`);
  for (const named of [
    "bad.md: line",
    "gone.md",
    "lspServers",
    '".env"',
    "Stop hook",
    "Other hook `y`",
    "/bin:",
    "Good_One",
    "1,024",
  ]) {
    assert.ok(warnings.includes(named), `${named} is not in:\n${warnings}`);
  }
});

test("a template of the source's own stays text", (t) => {
  assert.equal(load(t, { "SKILL.md": skill("a", "", "Write {{data}}.") }).config.root, undefined);
});

test("no path or link leads out of the source", posix, (t) => {
  const { config, names, warnings } = load(t, {
    ...KIT,
    "../outside/secret.md": "SECRET",
    "../outside/s/SKILL.md": skill("s", "", "SECRET"),
    ".claude-plugin/plugin.json": json({ name: "kit", skills: ["../outside", "/etc"] }),
    "commands/out.md": { link: "../../outside/secret.md" },
    "skills/out": { link: "../../outside/s" },
    "skills/tdd/out.md": { link: "../../../outside/secret.md" },
    "skills/tdd/in.md": { link: "../../db.mjs" },
    "skills/tdd/loop": { link: ".." },
  });
  assert.doesNotMatch(json(config), /SECRET/);
  assert.deepEqual([names("skills"), Object.keys(config.skills[0].resources)], [["tdd"], ["in.md", "notes.md"]]);
  assert.deepEqual(config.files, ["!commands/out.md", "!skills/out", "!skills/tdd/loop", "!skills/tdd/out.md"]);
  assert.match(warnings, /outside: it leads to .*not among the source's files/);
});

test("a folder with nothing in it, a missing one and a broken manifest each say what to do", (t) => {
  assert.throws(() => load(t, { "README.md": "Hi." }), { code: "nothing-found", message: /--path/ });
  assert.throws(() => loadConnector(join(withSources(t).dir, "gone")), { code: "not-found" });
  assert.throws(() => load(t, { ".claude-plugin/plugin.json": "{\n  name" }), {
    code: "unparsable",
    message: /plugin\.json: line 2/,
  });
});

test("many skills, which are read on several cores, keep their files and the order of their warnings", (t) => {
  const all = Array.from({ length: 80 }, (_, index) => `s${String(index).padStart(2, "0")}`);
  const filesOf = (name) => [
    [`skills/${name}/SKILL.md`, skill(name)],
    [`skills/${name}/notes.md`, name],
    [`skills/${name}/.env`, "KEY=1"],
  ];
  const { config, warnings } = load(t, Object.fromEntries(all.flatMap(filesOf)));
  assert.deepEqual(
    config.skills.map(({ name, resources }) => [name, resources]),
    all.map((name) => [name, { "notes.md": name }]),
  );
  assert.deepEqual(warnings.match(/s\d\d/g), all);
});

test("the first skill that is past the limit of files is named", (t) => {
  const filesOf = (_, index) => [
    [`skills/s${100 + index}/SKILL.md`, skill(`s${100 + index}`)],
    ...Array.from({ length: 249 }, (__, note) => [`skills/s${100 + index}/${note}.md`, ""]),
  ];
  const files = Object.fromEntries(Array.from({ length: 44 }, filesOf).flat());
  assert.throws(() => load(t, files), { code: "too-large", message: /^With "s140", .*10,000 files/ });
});
