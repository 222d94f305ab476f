// The exact files, warnings and next steps that each host gets are kept in expected/<id>/<scope>.txt.
// After a deliberate change, run `npm run expected` and read the diff.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { defineConnector, hosts, install } from "@agent-connector/core";
import { root, scratch, snapshot } from "../support/index.mjs";
import { on, SCOPES } from "../support/rows.mjs";

const folder = join(root, "__test__", "expected");
const ids = hosts().map(({ id }) => id);
/** These are the same for every host, and other tests look into them. */
const NOT_LISTED = /(^|\/)(ledger\.json|run\.cjs|launcher(\.exe)?|lock)$|^<state>\/(history|folders)\//;
const handler = () => {};

function everySurface(box) {
  box.write({ "connector.mjs": "export default {};\n" });
  return defineConnector({
    id: "acme",
    module: box.path("connector.mjs"),
    servers: {
      cache: { command: "acme-cache", args: ["--size", "8"], env: { MODE: "fast" }, timeoutMs: 1500 },
      wiki: { url: "https://acme.example/wiki", headers: { "X-Team": "blue" } },
      db: { command: "npx", args: ["-y", "acme-db"], env: { ACME_TOKEN: "${env:ACME_TOKEN}" } },
      docs: { url: "https://acme.example/mcp", headers: { Authorization: "Bearer ${env:ACME_TOKEN}" } },
      feed: { transport: "sse", url: "https://acme.example/sse" },
    },
    commands: [
      { name: "deploy", description: "Deploy a service", argumentHint: "<service>", prompt: "Deploy {{args}}." },
    ],
    skills: [
      {
        name: "schema",
        description: "Answer schema questions",
        body: "Read tables.md.",
        resources: { "tables.md": "users\n" },
      },
    ],
    subagents: [
      { name: "writer", description: "Writes migrations", prompt: "Write the migration." },
      { name: "reviewer", description: "Reviews migrations", prompt: "Review the migration.", readonly: true },
    ],
    memory: [{ content: "Never edit a migration by hand." }],
    hooks: {
      SessionStart: { handler },
      UserPromptSubmit: { handler },
      PreToolUse: { matcher: "Bash", handler },
      PostToolUse: { handler },
      Stop: { handler },
    },
    statusline: { render: () => "acme" },
    actions: [{ id: "reindex", description: "Rebuild the index", run: handler }],
  });
}

/** Installs on a bare machine, and gives the report and the new files with no path of this machine in them. */
async function installOn(t, platform, scope, targets) {
  const box = scratch(t);
  const connector = everySurface(box);
  const report = await on(platform, () => install(connector, { ...box.options, scope, targets }));
  const places = { [box.state]: "<state>", [box.home]: "~", [box.project]: "<project>" };
  const portable = (text) =>
    Object.entries({ ...places, [process.execPath]: "<node>", [root.slice(0, -1)]: "<package>" }).reduce(
      (rest, [place, name]) => rest.replaceAll(place, name),
      text,
    );
  const tree = { ...box.snapshot(), ...snapshot(box.state, { prefix: "<state>/" }) };
  const files = Object.entries(tree).filter(
    ([name, entry]) => !entry.folder && name !== "connector.mjs" && !NOT_LISTED.test(name),
  );
  const fromProject = (key, value) => (key === "path" ? value.replace("<project>/", "") : value);
  return JSON.parse(portable(JSON.stringify({ report, files })), fromProject);
}

/** Gives one paragraph for each warning, next step and file, as `[heading, body]`. */
function paragraphs({ report, files }) {
  const notes = report.changes.filter(({ action }) => action !== "create");
  const surfacesOf = (name) => new Set(report.changes.filter(({ path }) => path === name).map((it) => it.surface));
  return [
    ...notes.map(({ code, surface, name, detail }) => [[code, surface, name].filter(Boolean).join(" "), detail]),
    ...report.nextSteps.map((step) => ["next step", step]),
    ...files.map(([name, { text, mode }]) => {
      const marks = [...surfacesOf(name), mode[0] === "7" && "executable", mode === "600" && "private"];
      return [[name, ...marks.filter(Boolean)].join(" | "), text];
    }),
  ];
}

const print = ([heading, body]) => `==> ${heading} <==\n${body.trimEnd()}\n`;

/** Lists all that Linux gets, and then only what differs on each other system. */
async function listing(t, id, scope) {
  const linux = paragraphs(await installOn(t, "linux", scope, [id]));
  const parts = linux.map(print);
  for (const platform of ["darwin", "win32"]) {
    const other = paragraphs(await installOn(t, platform, scope, [id]));
    const onlyIn = (these, those) => these.filter((it) => !those.some((that) => print(that) === print(it)));
    const [added, dropped] = [onlyIn(other, linux), onlyIn(linux, other)];
    if (added.length + dropped.length === 0) continue;
    const isMoved = (body) => dropped.some(([, old]) => old === body);
    parts.push(`#### On ${platform}, in place of: ${dropped.map(([heading]) => heading).join("; ")}\n`);
    parts.push(...added.map(([heading, body]) => print([heading, isMoved(body) ? "(the same text)" : body])));
  }
  return parts.join("\n");
}

function assertExpected(name, text) {
  const path = join(folder, name);
  if (process.env.UPDATE_EXPECTED) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  assert.ok(existsSync(path), `${path} is missing; run \`npm run expected\`, and read what it wrote.`);
  assert.equal(text, readFileSync(path, "utf8").replaceAll("\r\n", "\n"));
}

// The files hold POSIX paths and modes. The rows for Windows are still listed, since the core is told its system.
const options = { skip: process.platform === "win32" };

for (const scope of SCOPES) {
  for (const id of ids) {
    test(`what ${id} gets at ${scope} scope`, options, async (t) => {
      assertExpected(join(id, `${scope}.txt`), await listing(t, id, scope));
    });
  }

  test(`which hosts share which file at ${scope} scope`, options, async (t) => {
    const { report } = await installOn(t, "linux", scope, "all");
    const shown = report.changes.filter(({ action, code }) => action === "create" || code === "overlap");
    const lines = shown.map((it) => [it.code, it.path, it.name, it.hosts.join(",")].filter(Boolean).join(" "));
    assertExpected(`all-hosts.${scope}.txt`, `${lines.join("\n")}\n`);
  });
}

test("no expected files are left of a host that is gone", () => {
  const folders = readdirSync(folder).filter((name) => !name.endsWith(".txt"));
  assert.deepEqual(folders.sort(), ids.toSorted());
});
