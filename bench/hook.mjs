// What a hook with an empty handler costs. Each case is the command that Claude Code has saved, run through `sh -c`
// from start to exit, and so is the baseline.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AGAINST, binOf, compare, reportPeak, root, runOnce, scratch } from "./measure.mjs";
import { writeSkills } from "./reference.mjs";

// Each handler denies only the command "deny", which lets the benchmark show that it is reached.
const HANDLER = `({ toolInput }) => (toolInput.command === "deny" ? { decision: "deny" } : undefined)`;
const SCRIPT = `read -r line; case $line in *'"deny"'*) echo deny >&2; exit 2 ;; esac`;
const inline = `module: import.meta.url, hooks: { PreToolUse: { matcher: "Bash", handler: ${HANDLER} } }`;
const withSkills = (folder) =>
  `${inline}, skills: readdirSync(at("${folder}")).map((name) => loadSkill(at("${folder}/" + name)))`;
const ownFile = (hook) => `root: at("own/"), hooks: { PreToolUse: { matcher: "Bash", ${hook} } }`;

const box = scratch();
const { homeDir, projectDir } = box;
writeSkills(box, "project/100", 100);
writeSkills(box, "project/1000", 1000);
box.write("project/own/guard.mjs", `export default ${HANDLER};\n`);
const script = box.write("project/own/guard.sh", SCRIPT);

function connectorModule(id, fields) {
  // Node takes a seventh of its start to import this as an ES module, so only those that need it do.
  const imports = fields.includes("readdirSync") ? 'import { readdirSync } from "node:fs";\n' : "";
  return `${imports}import * as core from "@agent-connector/core";
const { defineConnector, loadConnector, loadSkill } = core;
const at = (path) => new URL(path, import.meta.url);
export default defineConnector({ ${fields}, id: "${id}" });\n`;
}

// Here the package's name leads to a stand-in that does nothing.
const standIn = "project/bare/node_modules/@agent-connector/core";
box.write(`${standIn}/package.json`, '{ "exports": "./index.mjs" }');
box.write(`${standIn}/index.mjs`, "export const defineConnector = (it) => it, loadSkill = defineConnector;\n");
box.write("project/bare/connector.mjs", connectorModule("bare", withSkills("../100")));

// These do only what a hook cannot do without, and so show the least that one can cost.
const floor = (name, code) => box.write(`${name}.cjs`, code);
const EXIT = "process.reallyExit(0)";
const FLOORS = {
  "load a module": floor("load", `require("./project/own/guard.mjs"); ${EXIT}`),
  "load a module, and start a thread": floor(
    "thread",
    `new (require("node:worker_threads").Worker)("", { eval: true }); require("./project/own/guard.mjs"); ${EXIT}`,
  ),
  "start /bin/true": floor("child", `require("node:child_process").spawn("/bin/true").on("close", () => ${EXIT})`),
  "load the connector of 100 skills": floor("connector", `require("./project/bare/connector.mjs"); ${EXIT}`),
};

const calling = (name, line, tool_name = "Bash", command = "x".repeat(1000)) => ({
  name,
  command: "/bin/sh",
  args: ["-c", line],
  input: JSON.stringify({ session_id: "s", tool_name, tool_input: { command } }),
  check: ({ stderr }) => assert.equal(stderr, ""),
});

let installed = 0;

/** Installs a connector with these fields, and gives its saved command. */
function saved(fields, scope, checkout = root) {
  box.useBuild(checkout);
  const id = `bench-${installed++}`;
  const module = box.write(`project/${id}.mjs`, connectorModule(id, fields));
  const flags = ["--scope", scope, "--targets", "claude-code", "--surfaces", "hooks"];
  // In this process an install would take memory, and so slow the start of every case, the baseline too.
  runOnce(box, {
    name: id,
    args: [binOf(checkout), "install", "--connector", module, ...flags],
  });
  const settings = readFileSync(join(scope === "user" ? homeDir : projectDir, ".claude", "settings.json"), "utf8");
  const [{ command }] = JSON.parse(settings).hooks.PreToolUse.at(-1).hooks;
  assert.match(runOnce(box, calling(id, command, "Bash", "deny")).stdout, /"deny"/);
  return command;
}

for (const scope of ["user", "project"]) {
  const timed = (name, fields, more) => ({ ...calling(name, saved(fields, scope)), ...more });
  // Each build saves a command of its own. An inline hook is the kind that every release has.
  const inBothBuilds = (name, tool, more) => ({
    ...calling(name, saved(inline, scope), tool),
    otherArgs: AGAINST && ["-c", saved(inline, scope, AGAINST)],
    ...more,
  });
  const scriptAlone = calling("The command hook's script alone", `/bin/sh ${script}`);
  compare(`A hook with an empty handler, at ${scope} scope`, box, 61, [
    calling("node -e 0", "node -e 0"),
    ...Object.entries(FLOORS).map(([name, file]) => calling(`Node alone: ${name}`, `node ${file}`)),
    inBothBuilds("Inline", "Bash", { most: 1.8 }),
    inBothBuilds("Inline, where no matcher fits", "Read"),
    timed("Inline, beside loadSkill of 100 skills", withSkills("100"), { most: 1.5 }),
    timed("Inline, beside loadSkill of 1,000 skills", withSkills("1000")),
    timed("Inline, beside loadConnector of 100 skills", `...loadConnector(at("100")).config, ${inline}`, {
      most: 1.5,
    }),
    timed("A module", ownFile(`module: "guard.mjs"`), { most: 1.3 }),
    scriptAlone,
    timed("A command, less its script", ownFile(`command: "/bin/sh {{root}}/guard.sh"`), {
      less: scriptAlone,
      most: 1.3,
    }),
  ]);
}

saved(withSkills("100"), "project");
const runner = join(projectDir, ".agent-connector", "connectors", `bench-${installed - 1}`, "run.cjs");
const { input } = calling();
reportPeak(box, { name: "Inline, beside 100 skills", args: [runner, "hook", "claude-code", "PreToolUse"], input }, 200);
