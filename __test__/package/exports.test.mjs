// The public names are frozen. One is added here on purpose, and none is ever taken away.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { root, scratch } from "../support/index.mjs";

const require = createRequire(import.meta.url);
const manifest = require("../../package.json");
const words = (text) => text.match(/\w+/g) ?? [];

const ENTRIES = {
  ".": {
    files: ["index.d.ts", "types/definition.d.ts", "types/handlers.d.ts", "types/host-id.d.ts", "types/results.d.ts"],
    values:
      words(`ConnectorConfigError add bundle defineConnector detect disable doctor enable history hosts ingest install listBlocks loadConnector loadSkill
      prune removeBlock revert runLifecycle status uninstall update upsertBlock`),
    types: words(`Action ActionContext ActionDef Change CommandDef Connector ConnectorConfig Context Diagnosis Evidence
      HookDef HookDefs HookEvent HookEventName HookResponse HostCtx HostId HostInfo HostOverride InstallOptions MemoryDef
      Report Scope ServerDef SkillDef StatuslineContext StatuslineDef StatuslineOptions SubagentDef Surface
      SurfaceToolPolicy WriteOptions Check CheckStatus Code DetectedHost EditedText HistoryEntry Installation ListedBlock
      SurfaceInfo HistoryItem Installed Selector CommandHookDef ModuleHookDef ConnectorHooks InputDef When Enforce AddOptions BundleFormat BundleOptions LoadedConnector InstalledSource PermissionsDef`),
  },
  "./cli": { files: ["types/cli.d.ts"], values: ["createConnectorCli"], types: [] },
  "./test": { files: ["types/test.d.ts"], values: ["explain", "sandbox", "simulate"], types: ["Simulated"] },
  "./store": {
    files: ["types/store.d.ts", "types/store-results.d.ts"],
    values: ["openStore"],
    types:
      words(`DiscoverOptions HandoffOptions HookScript LinkOptions MemoryFile MemoryFilter PermissionRule Permissions
      Plan Plugin ProjectSnapshot Resource ResourceKind ScanProgress SearchFilter SearchReport SearchResult ServerOptions
      Session SessionFilter SessionRole SessionSource Store StoreWarning StoredServer HostPermissions MemoryState
      RuleKind SearchMatch SessionExport SessionList`),
  },
};

const specifier = (entry) => manifest.name + entry.slice(1);
const declarations = (files) => files.map((file) => readFileSync(join(root, file), "utf8")).join("\n");

test("the package has no other entry point", () => {
  assert.deepEqual(Object.keys(manifest.exports), [
    ...Object.keys(ENTRIES),
    "./runner",
    "./schema.json",
    "./package.json",
  ]);
});

for (const [entry, { values }] of Object.entries(ENTRIES)) {
  test(`import and require of ${specifier(entry)} give its names, and the same things`, async () => {
    const imported = await import(specifier(entry));
    assert.deepEqual(Object.keys(imported), values);
    assert.deepEqual({ ...imported }, Object.fromEntries(Object.entries(require(specifier(entry)))));
  });
}

test("the runner has only `main` and `timer`, which saved commands call", async () => {
  const runner = require(specifier("./runner"));
  assert.deepEqual(Object.keys(runner), ["main", "timer"]);
  assert.equal((await import(specifier("./runner"))).main, runner.main);
});

test("the types declare those names and no others, under import and under require", (t) => {
  const lines = Object.entries(ENTRIES).flatMap(([entry, { files, values, types }], index) => {
    // A declaration file can export a name that has no `export`, so the compiler is asked about each.
    const declared = [...declarations(files).matchAll(/^(?:export |declare )*(?:type|interface) (\w+)/gm)];
    const hidden = declared.map(([, name]) => name).filter((name) => !types.includes(name));
    const from = JSON.stringify(specifier(entry));
    return [
      `import * as entry${index} from ${from};`,
      `({ ${values.map((name) => `${name}: 0`)} }) satisfies Record<keyof typeof entry${index}, 0>;`,
      `import type { ${types} } from ${from};`,
      ...hidden.map((name) => `// @ts-expect-error\nimport type { ${name} } from ${from};`),
    ];
  });
  const source = lines.join("\n");
  const box = scratch(t, { "names.mts": source, "names.cts": source });
  box.linkPackage();
  const modules = join(root, "node_modules");
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--types", "node", "--typeRoots"];
  const tsc = [join(modules, "typescript", "bin", "tsc"), ...flags, join(modules, "@types")];
  const { status, stdout } = box.node([...tsc, "names.mts", "names.cts"]);
  assert.deepEqual([status, stdout], [0, ""], `${stdout}\n${source}`);
});

test("no declaration uses `any`", () => {
  const text = declarations(Object.values(ENTRIES).flatMap(({ files }) => files));
  assert.doesNotMatch(text.replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, ""), /\bany\b/);
});
