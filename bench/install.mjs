// What importing and installing cost, as whole processes.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { defineConnector, install } from "@agent-connector/core";
import { bin, compare, NODE_ALONE, reportPeak, runOnce, scratch } from "./measure.mjs";
import { HOSTS, reference, writeModule } from "./reference.mjs";

const box = scratch();
const changed = ({ stdout }) => assert.match(stdout, /changed \d+ files?/);
const unchanged = ({ stdout }) => assert.match(stdout, /nothing to do|changed nothing/);

function installing(name, definition, more) {
  const module = writeModule(box, name.replaceAll(/\W/g, "-"), definition);
  return { name, args: [bin, "install", "--connector", module, "--targets", HOSTS.join()], check: changed, ...more };
}

const first = installing(`CLI install into ${HOSTS.length} hosts`, reference(), { before: box.empty, most: 2.5 });
const tenTimes = installing("Ten times the content", reference(10), { before: box.empty, most: 5 });
compare("Import and install, project scope", box, 61, [
  NODE_ALONE,
  { name: "An empty ES module", args: [box.write("empty.mjs", "")] },
  { name: "Import the package", args: [box.write("import.mjs", 'import "@agent-connector/core";')], most: 1.5 },
  first,
  { name: "The same again, nothing to do", args: first.args, check: unchanged, most: 2 },
  tenTimes,
]);

// This is handed the finished files, and keeps no journal or history, so it shows the disk's share.
const WRITE_ALL = `const fs = require("node:fs");
for (const [path, text] of JSON.parse(fs.readFileSync(process.argv[1], "utf8")))
  text === null ? fs.mkdirSync(path) : fs.writeFileSync(path, text);`;
runOnce(box, tenTimes);
const written = fs
  .readdirSync(box.projectDir, { recursive: true })
  .toSorted()
  .map((name) => join(box.projectDir, name))
  .map((path) => [path, fs.statSync(path).isFile() ? fs.readFileSync(path, "utf8") : null]);
compare("The files of ten times the content", box, 15, [
  NODE_ALONE,
  {
    name: "Node alone: write them",
    args: ["-e", WRITE_ALL, box.write("written.json", JSON.stringify(written))],
    before: box.empty,
  },
]);

for (const times of [1, 10, 100]) {
  const fresh = installing(`Install ${times}`, reference(times), { before: box.empty });
  compare(`${times} × the content`, box, times < 100 ? 21 : 5, [
    NODE_ALONE,
    { ...fresh, name: "Install" },
    { name: "Again, nothing to do", args: fresh.args, check: unchanged },
    { ...installing(`Upgrade ${times}`, reference(times, "acme", "2.0.0")), name: "Upgrade, all of it changed" },
    { name: "Uninstall", args: [bin, "uninstall", "acme"], check: changed },
  ]);
}

box.empty();
const newcomer = installing("Install one more", reference(1, "newcomer"));
const leaving = { name: "Uninstall it", args: [bin, "uninstall", "newcomer"], check: changed };
let installed = 0;
for (const count of [1, 10, 100]) {
  for (; installed < count; installed++) {
    const options = { homeDir: box.homeDir, projectDir: box.projectDir, targets: HOSTS };
    assert.ok((await install(defineConnector(reference(1, `c${installed}`)), options)).ok);
  }
  compare(`Beside ${count} installed`, box, 21, [NODE_ALONE, newcomer, leaving]);
}

/** Like the file of someone who has used Claude Code for long: many projects, each with a history of prompts. */
function largeConfig(bytes) {
  const prompt = (n) => ({
    display: `Fix "cart" ${n}:\n${"see src/cart.rs, then run the tests. ".repeat(1 + (n % 7))}`,
    pastedContents: {},
  });
  const project = {
    allowedTools: [],
    history: Array.from({ length: 100 }, (_, n) => prompt(n)),
    lastCost: 0.25,
    hasTrustDialogAccepted: true,
  };
  const count = Math.ceil(bytes / JSON.stringify({ projects: { project } }, null, 2).length);
  const projects = Object.fromEntries(Array.from({ length: count }, (_, n) => [`/srv/project-${n}`, project]));
  return JSON.stringify({ numStartups: 1, projects, mcpServers: { mine: { command: "mine" } } }, null, 2);
}

const [config, text] = [join(box.homeDir, ".claude.json"), largeConfig(50e6)];
const withLargeConfig = {
  before() {
    box.empty();
    fs.writeFileSync(config, text, { flush: true });
  },
  check: () => assert.ok(fs.readFileSync(config).includes('"acme-mcp"')),
};
const rewrite = `import * as fs from "node:fs";
const config = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
config.mcpServers.acme = { command: "acme-mcp" };
fs.writeFileSync(process.argv[2], JSON.stringify(config, null, 2));`;
const module = writeModule(box, "server", { id: "acme", server: { command: "acme-mcp" } });
const adding = {
  name: "CLI install",
  args: [bin, "install", "--connector", module, "--scope", "user", "--targets", "claude-code"],
  most: 0.75,
  ...withLargeConfig,
};
compare("Add a server to a 50 MB ~/.claude.json", box, 11, [
  { name: "Node: parse, stringify, write", args: [box.write("rewrite.mjs", rewrite), config], ...withLargeConfig },
  adding,
]);
reportPeak(box, adding, 300);
