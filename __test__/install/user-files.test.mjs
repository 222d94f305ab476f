// Host files as people and other programs leave them: broken, oddly spelled, reformatted, or in another encoding.

import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { test } from "node:test";
import { defineConnector, doctor, install, uninstall } from "@agent-connector/core";
import { parse, prettify, root, scratch } from "../support/index.mjs";
import { warnings } from "../support/installed.mjs";

const BOM = "\uFEFF";
const CODEX = "~/.codex/config.toml";
const HERMES = "~/.hermes/config.yaml";
/** Files whose hosts read more than their ending says. */
const LENIENT = { "opencode.json": "jsonc", "settings.json": "jsonc", "openclaw.json": "json5" };

const acme = (more) => defineConnector({ id: "acme", server: { command: "acme", env: { OLD: "1" } }, ...more });
const upgraded = acme({ server: { command: "acme-2", args: ["dir\\users\\new"], env: { NEW: "2" } } });
const everySurface = (word) =>
  acme({
    commands: [{ name: "ship", description: "Ship it", prompt: `Use *${word}*.\n\n* one\n* two` }],
    skills: [{ name: "query", description: "Query: it", body: `Use *${word}*.`, resources: { "a.md": `* ${word}\n` } }],
    subagents: [{ name: "dba", description: "Knows it", prompt: `Use *${word}*.\n* one` }],
    memory: [{ name: "memory", content: `Use *${word}*.\n* one` }],
  });

const toCrlf = (text) => text.replace(/\r?\n/g, "\r\n");
const outline = (report) =>
  report.changes.map(({ diff: _diff, backup: _backup, detail: _detail, ...change }) => change);
const isLedger = (name) => name.startsWith(".agent-connector/");
const texts = (tree) => Object.entries(tree).filter(([, entry]) => entry.text !== undefined);
const read = (box, name) => box.parse(name, LENIENT[name.split("/").at(-1)] ?? name);

/** A scratch tree. The scope is that of the first file. */
function among(t, files, targets) {
  const box = scratch(t, files);
  const scope = Object.keys(files)[0]?.startsWith("~/") ? "user" : "project";
  return { ...box, options: { ...box.options, scope, targets }, before: box.snapshot() };
}

/** Installs, and checks that a dry run foretells it, that what it writes parses, and that a second run is idle. */
async function sync(box, connector, options) {
  const all = { ...box.options, ...options };
  const before = box.snapshot({ identity: true });
  const dry = await install(connector, { ...all, dryRun: true });
  assert.deepEqual(box.snapshot({ identity: true }), before, "a dry run wrote something");

  const report = await install(connector, all);
  assert.deepEqual(outline(dry), outline(report));
  const after = box.snapshot({ identity: true });
  for (const [name, entry] of texts(after).filter(([name, entry]) => entry.time !== before[name]?.time)) {
    read(box, name);
    assert.ok(isLedger(name) || dry.changes.some((change) => change.path === box.path(name)), `${name} was not listed`);
    assert.ok(name in before || !entry.text.startsWith(BOM), `${name} is new, and has a BOM`);
  }

  await install(connector, all);
  assert.deepEqual(box.snapshot({ identity: true }), after, "a second install wrote something");
  return report;
}

/** Checks that each of the user's files has only gained text, at no more than two places: a comma and an entry. */
function assertOnlyAdded(box, except = "") {
  for (const [name, { text }] of texts(box.before)) {
    const [old, now] = [text.replace(except, ""), box.read(name)];
    let [start, end] = [0, 0];
    while (start < old.length && old[start] === now[start]) start++;
    while (end < old.length - start && old.at(-1 - end) === now.at(-1 - end)) end++;
    const between = old.slice(start, old.length - end);
    assert.ok(now.slice(start, now.length - end).includes(between), `${name} lost text:\n${now}`);
  }
}

async function assertUninstalls(box, expected = box.before) {
  const report = await uninstall("acme", box.options);
  assert.deepEqual([report.ok, warnings(report)], [true, []]);
  assert.deepEqual(box.snapshot(), expected);
}

/** One install and uninstall beside one file of the user's. Gives that file as it was in between. */
async function roundTrip(t, host, name, text, { connector = acme(), replaced } = {}) {
  const box = among(t, { [name]: text }, [host]);
  const report = await sync(box, connector);
  assert.ok(report.ok, JSON.stringify(report.changes));
  assertOnlyAdded(box, replaced);
  const installed = { text: box.read(name), value: read(box, name), report };
  await assertUninstalls(box);
  return installed;
}

/** The file stays as it is, even with `force`, the report names it and the cause, and another host goes on. */
async function assertRefused(t, host, name, content, code, cause) {
  for (const force of [false, true]) {
    const box = among(t, { [name]: content }, [host, "cursor"]);
    const report = await sync(box, acme({ memory: [{ name: "memory", content: "Use acme." }] }), { force });
    const errors = report.changes.filter((change) => change.action === "error");
    assert.equal(report.ok, false);
    assert.deepEqual(
      errors.map((error) => [error.code, error.path]),
      [[code, box.path(name)]],
    );
    assert.match(errors[0].detail, cause);
    assert.doesNotMatch(JSON.stringify(report), /hunter2/);
    assert.deepEqual(box.snapshot()[name], box.before[name]);
    assert.ok(box.parse(`${name.startsWith("~/") ? "~/" : ""}.cursor/mcp.json`).mcpServers.acme);
    await uninstall("acme", box.options);
    assert.deepEqual(box.snapshot(), box.before);
  }
}

test("a file that does not parse is refused with its line and column", async (t) => {
  const broken = [
    ["claude-code", ".mcp.json", '{"theme":"hunter2" "mcpServers":{}}', /line 1, column 20: expected `,`/],
    ["claude-code", ".mcp.json", "{\n  // hunter2\n}", /line 2, column 3: .*comments/],
    ["gemini-cli", ".gemini/settings.json", '{"a":"hunter2",}', /line 1, column 15: .*comma/],
    ["codex", CODEX, "a = 1\ntoken = hunter2\n", /line 2, column 9: /],
    ["hermes", HERMES, "a: 1\ntoken: [hunter2\n", /line 2, column 8: /],
  ];
  for (const [host, name, text, cause] of broken) await assertRefused(t, host, name, text, "unparsable", cause);
});

test("a value's type is never changed to make room", async (t) => {
  const misshapen = [
    ["claude-code", ".mcp.json", "[]", /top level is an array/],
    ["claude-code", ".mcp.json", '{"mcpServers":[]}', /`mcpServers` is an array/],
    ["codex", CODEX, 'mcp_servers = "hunter2"\n', /`mcp_servers` is a single value/],
    ["hermes", HERMES, "mcp_servers:\n  - hunter2\n", /`mcp_servers` is an array/],
    ["hermes", HERMES, "a: 1\n---\nb: 2\n", /one document/],
  ];
  for (const [host, name, text, cause] of misshapen) await assertRefused(t, host, name, text, "wrong-shape", cause);
  await assertRefused(t, "hermes", HERMES, "mcp_servers: &all {}\ncopy: *all\n", "unsafe-edit", /anchor/);
});

test("a refused file makes the command fail", (t) => {
  const box = scratch(t, { ".mcp.json": "{", "acme.mjs": 'export default { id: "acme", server: { command: "a" } };' });
  const { status, stdout, stderr } = box.cli(["install", "--connector", "./acme.mjs", "--targets", "claude-code"]);
  assert.equal(status, 1);
  assert.match(stdout + stderr, /\.mcp\.json.*line 1, column 2/);
});

test("a file that cannot be read is not taken for a missing one", { skip: process.platform === "win32" }, (t) => {
  const box = scratch(t, { ".mcp.json": { content: '{"mine":1}', mode: 0o200 } });
  for (const folder of [box.dir, box.home, box.project]) chmodSync(folder, 0o777);
  // Root can read anything, so the child stops being root once the addon is loaded.
  const script = `
    const { defineConnector, install } = require(${JSON.stringify(root)} + "/dist/index.js");
    const connector = defineConnector({ id: "acme", server: { command: "acme" } });
    if (process.getuid() === 0) process.setuid(65534);
    install(connector, { targets: ["claude-code", "cursor"] }).then((report) => console.log(JSON.stringify(report)));`;
  const { changes } = JSON.parse(box.node(["-e", script]).stdout);
  const codes = Object.fromEntries(changes.map((change) => [change.path, change.code]));
  assert.deepEqual([codes[box.path(".mcp.json")], codes[box.path(".cursor/mcp.json")]], ["unreadable", "created"]);
  chmodSync(box.path(".mcp.json"), 0o600);
  assert.equal(box.read(".mcp.json"), '{"mine":1}');
});

test("an empty or blank file is an empty config, and stays after an uninstall", async (t) => {
  for (const blank of ["", " \n\n"]) {
    assert.ok((await roundTrip(t, "claude-code", ".mcp.json", blank)).value.mcpServers.acme);
    assert.ok((await roundTrip(t, "codex", CODEX, blank)).value.mcp_servers.acme);
    assert.ok((await roundTrip(t, "hermes", HERMES, blank)).value.mcp_servers.acme);
  }
  assert.ok((await roundTrip(t, "opencode", "opencode.json", "// mine")).value.mcp.acme);
});

test("comments, trailing commas and the spelling of values stay", async (t) => {
  const oneLine = await roundTrip(t, "opencode", "opencode.json", '{/* mine */"docs":"https://example.com/a//b",}');
  assert.equal(oneLine.value.docs, "https://example.com/a//b");
  assert.ok(oneLine.value.mcp.acme);

  const tabs = '{\n\t// mine\n\t"a": 1.0,\n\t"b": 9007199254740993,\n\t"c": "\\u00e9" // last\n}';
  const { text } = await roundTrip(t, "gemini-cli", ".gemini/settings.json", tabs);
  assert.match(text, /"\\u00e9", \/\/ last\n\t"mcpServers": \{\n\t\t"acme": \{\n\t\t\t"command"[^]*\n\}$/);

  const json5 = await roundTrip(t, "openclaw", "~/.openclaw/openclaw.json", "{\n  port: 0x1F, // mine\n  a: 'b',\n}\n");
  assert.ok(json5.value.mcp.servers.acme);
});

test("a comment between our entry and the next stays after an uninstall", async (t) => {
  const cases = [
    [
      "opencode",
      "opencode.json",
      '{\n  "mcp": {\n  }\n}\n',
      /\n {2}\}\n\}\n$/,
      '\n    // mine\n    "z": {}\n  }\n}\n',
      ",",
    ],
    ["codex", CODEX, "a = 1\n", /\n$/, "\n# mine\n[mcp_servers.z]\n", ""],
    ["hermes", HERMES, "mcp_servers:\n", /\n$/, "\n  # mine\n  z: {}\n", ""],
  ];
  for (const [host, name, text, end, added, comma] of cases) {
    const box = among(t, { [name]: text }, [host]);
    await sync(box, acme());
    box.write({ [name]: box.read(name).replace(end, comma + added) });
    await assertUninstalls(box, { ...box.before, [name]: { ...box.before[name], text: text.replace(end, added) } });
  }
});

test("a block is appended to the user's instructions", async (t) => {
  const connector = defineConnector({ id: "acme", memory: [{ name: "memory", content: "Use acme." }] });
  for (const mine of ["# Mine\n\nText.\n", "Text.", `${BOM}Text.\r\n`]) {
    const { text } = await roundTrip(t, "claude-code", "CLAUDE.md", mine, { connector });
    assert.ok(text.startsWith(mine));
    assert.match(text, /\nUse acme\.\r?\n/);
  }
});

test("our TOML entry is known in any spelling", async (t) => {
  for (const respelled of [
    "model = 'o'\n[mcp_servers.\"acme\"]\ncommand = 'acme'\nenv = { OLD = '1' }\n",
    "mcp_servers.acme.command = 'acme'\nmodel = 'o'\nmcp_servers.acme.env.OLD = '1'\n",
    "model = 'o'\nmcp_servers = { acme = { env.OLD = '1', command = 'acme' } }\n",
    "model = 'o'\n[mcp_servers.acme.env]\nOLD = '1'\n[mcp_servers]\n[mcp_servers.acme]\ncommand = 'acme'\n",
  ]) {
    const box = among(t, { [CODEX]: "model = 'o'\n" }, ["codex"]);
    await sync(box, acme());
    assert.deepEqual(parse("toml", respelled), box.parse(CODEX));
    box.write({ [CODEX]: respelled });
    assert.deepEqual(warnings(await sync(box, acme())), []);
    assert.equal(box.read(CODEX), respelled);

    await sync(box, upgraded);
    const entry = { command: "acme-2", args: ["dir\\users\\new"], env: { NEW: "2" } };
    assert.deepEqual(box.parse(CODEX), { model: "o", mcp_servers: { acme: entry } });
    await assertUninstalls(box);
  }
});

test("an inline table of servers is extended", async (t) => {
  const { text } = await roundTrip(t, "codex", CODEX, 'mcp_servers = { other = { command = "o" } }\n');
  assert.equal(text, 'mcp_servers = { other = { command = "o" }, acme = { command = "acme", env = { OLD = "1" } } }\n');
});

test("tables that a host adds right after ours outlast an upgrade and an uninstall", async (t) => {
  const added = "[desktop]\ntheme = 'dark'\n[[rules]]\nallow = true\n# end\n";
  const box = among(t, { [CODEX]: "model = 'o'\n" }, ["codex"]);
  await sync(box, acme());
  box.write({ [CODEX]: box.read(CODEX) + added });
  await sync(box, upgraded);
  assert.ok(box.read(CODEX).endsWith(added));
  assert.equal(box.parse(CODEX).mcp_servers.acme.command, "acme-2");
  await assertUninstalls(box, { ...box.before, [CODEX]: { ...box.before[CODEX], text: `model = 'o'\n${added}` } });
});

test("awkward arguments read back the same from every format", async (t) => {
  const args = ["dir\\users\\new", "no", "1.10", "---", "a: b #c", 'a\n"', "'''", "é😀\u2028"];
  const connector = acme({ server: { command: "acme", args } });
  const argsIn = async (host, name, key) => (await roundTrip(t, host, name, "", { connector })).value[key].acme.args;
  assert.deepEqual(await argsIn("claude-code", ".mcp.json", "mcpServers"), args);
  assert.deepEqual(await argsIn("codex", CODEX, "mcp_servers"), args);
  assert.deepEqual(await argsIn("hermes", HERMES, "mcp_servers"), args);
});

test("YAML keeps one key for its servers, however that is spelled", async (t) => {
  for (const [before, entry] of [
    ["mcp_servers:\r\nmodel: o\r\n", "\r\n  acme:\r\n    command: acme\r\n"],
    ["mcp_servers: {}\nmodel: o\n", "\n  acme:\n    command: acme\n"],
    ["mcp_servers:\n    other:\n        command: o\nmodel: o\n", "\n    acme:\n        command: acme\n"],
  ]) {
    const { text, value } = await roundTrip(t, "hermes", HERMES, before, { replaced: " {}" });
    assert.ok(text.includes(entry), text);
    assert.equal(text.match(/mcp_servers/g).length, 1);
    assert.deepEqual([value.model, value.mcp_servers.acme.env], ["o", { OLD: "1" }]);
  }
  const list = await roundTrip(t, "continue", "~/.continue/config.yaml", "mcpServers:\n- name: other\nname: mine\n");
  assert.deepEqual(
    list.value.mcpServers.map((server) => server.name),
    ["other", "acme"],
  );
});

test("a BOM is kept, with a warning where the host rejects one", async (t) => {
  for (const [host, name, text, expected] of [
    ["claude-code", ".mcp.json", "{}\n", []],
    ["gemini-cli", ".gemini/settings.json", "{}\n", ["inactive gemini-cli"]],
    ["codex", CODEX, "[a]\n", []],
    ["hermes", HERMES, "a: 1\n", []],
  ]) {
    const installed = await roundTrip(t, host, name, BOM + text);
    assert.equal(installed.text.lastIndexOf(BOM), 0);
    assert.deepEqual(warnings(installed.report), expected);
  }
});

test("new lines follow the file's line ends, and old lines keep theirs", async (t) => {
  const connector = acme({ memory: [{ name: "memory", content: "One.\nTwo." }] });
  for (const [host, name, text] of [
    ["claude-code", ".mcp.json", '{\n  "a": 1,\n  "b": 2\n}\n'],
    ["claude-code", "CLAUDE.md", "# Mine\n\nText.\n"],
    ["codex", CODEX, "a = 1\nb = 2\n"],
    ["hermes", HERMES, "a: 1\nb: 2\n"],
  ]) {
    const crlf = await roundTrip(t, host, name, toCrlf(text), { connector });
    assert.equal(crlf.text, toCrlf(crlf.text));
    const mixed = await roundTrip(t, host, name, text.replace("\n", "\r\n"), { connector });
    assert.equal(toCrlf(mixed.text), crlf.text);
  }
});

test("a file in another encoding is refused, with that as the cause", async (t) => {
  const utf16 = (text) => Buffer.from(text, "utf16le");
  const latin1 = (text) => Buffer.from(text, "latin1");
  for (const [host, name, bytes] of [
    ["claude-code", ".mcp.json", utf16(`${BOM}{}`)],
    ["claude-code", ".mcp.json", latin1('{"a":"café"}')],
    ["claude-code", "CLAUDE.md", utf16("Text.")],
    ["claude-code", "CLAUDE.md", latin1("café")],
    ["codex", CODEX, latin1("# café\n")],
    ["hermes", HERMES, utf16(`${BOM}a: 1`).swap16()],
  ]) {
    await assertRefused(t, host, name, bytes, "unparsable", /not UTF-8/);
  }
});

for (const [how, reformat] of Object.entries({
  "a change to CRLF": (_name, text) => toCrlf(text),
  "a pass of Prettier": (name, text) => (name.endsWith(".toml") ? text : prettify(name, text)),
})) {
  test(`${how} over the whole project is no edit, and the next upgrade applies`, async (t) => {
    const mine = { "AGENTS.md": "# Mine\n", ".mcp.json": '{\n  "a": 1\n}\n', ".codex/config.toml": "a = 1\n" };
    const box = among(t, mine, ["claude-code", "codex", "continue", "cursor", "gemini-cli", "opencode"]);
    const expected = warnings(await sync(box, everySurface("acme")));
    const reformatted = async (tree) => {
      const files = texts(tree).map(async ([name, it]) => [name, { ...it, text: await reformat(name, it.text) }]);
      return { ...tree, ...Object.fromEntries(await Promise.all(files)) };
    };
    const written = box.snapshot();
    for (const [name, { text }] of texts(await reformatted(written))) box.write({ [name]: text });
    assert.notEqual(box.read("AGENTS.md"), written["AGENTS.md"].text);

    const idle = box.snapshot({ identity: true });
    assert.deepEqual(warnings(await sync(box, everySurface("acme"))), expected);
    assert.deepEqual(box.snapshot({ identity: true }), idle);
    const { checks } = await doctor(everySurface("acme"), box.options);
    assert.deepEqual(
      checks.filter((check) => ["edited", "outdated", "missing"].includes(check.code)),
      [],
    );

    assert.deepEqual(warnings(await sync(box, everySurface("second"))), expected);
    const saying = (tree, word) => texts(tree).flatMap(([name, { text }]) => (text.includes(word) ? [name] : []));
    assert.deepEqual(saying(box.snapshot(), "*second*"), saying(written, "*acme*"));
    await assertUninstalls(box, await reformatted(box.before));
  });
}

test("many entries of one connector come, change and go around the user's own", async (t) => {
  const many = (numbers, word) =>
    defineConnector({
      id: "acme",
      servers: Object.fromEntries(numbers.map((n) => [`s${n}`, { command: `${word}${n}` }])),
      subagents: numbers.map((n) => ({ name: `a${n}`, description: "d", prompt: `${word}${n}` })),
      memory: numbers.map((n) => ({ name: `m${n}`, content: `${word}${n}` })),
    });
  const files = {
    ".mcp.json": `${BOM}{\r\n\t"mcpServers": {\r\n\t\t"mine": { "command": "m" }\r\n\t}\r\n}`,
    ".codex/config.toml": "[mcp_servers.mine] # mine\ncommand = 'm'\n\n[other]\na = 1",
    ".roomodes": "customModes:\n    - slug: mine # mine\n      roleDefinition: m\nother: 1",
    "AGENTS.md": "# Mine",
  };
  const box = among(t, files, ["claude-code", "codex", "roo-code"]);
  for (const [numbers, word] of [
    [[1, 2, 3, 4, 5, 6, 7, 8], "old"],
    [[2, 6, 9, 10, 11, 12], "new"],
  ]) {
    assert.ok((await install(many(numbers, word), box.options)).ok);
    const wanted = ["m", ...numbers.map((n) => `${word}${n}`)];
    const commands = (servers) => Object.values(servers).map(({ command }) => command);
    assert.deepEqual(commands(box.parse(".mcp.json").mcpServers).toSorted(), wanted.toSorted());
    assert.deepEqual(commands(box.parse(".codex/config.toml").mcp_servers).toSorted(), wanted.toSorted());
    const roles = box.parse(".roomodes", "yaml").customModes.map(({ roleDefinition }) => roleDefinition);
    assert.deepEqual(roles, wanted);
    assert.deepEqual(box.read("AGENTS.md").match(/^(old|new)\d+$/gm), wanted.slice(1));
  }
  await uninstall("acme", box.options);
  assert.deepEqual(box.snapshot(), box.before);
});
