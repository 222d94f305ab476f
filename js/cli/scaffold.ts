// Writes the files of a new connector package.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { name as core, version } from "../../package.json";
import { defineConnector } from "../api/define.js";
import { failure } from "../api/errors.js";
import { DEFAULT_MODULE } from "./connector.js";
import { usageError } from "./verb.js";

const MODULE = `${DEFAULT_MODULE}.mjs`;
/** An id keeps this many characters of a name that is too long. */
const MOST_KEPT = 50;

export interface NewFile {
  content: string | Uint8Array;
  executable?: boolean;
}

/** Returns a connector id made from a folder's name. */
export function idFor(dir: string): string {
  const words = basename(dir)
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  if (!words) {
    throw usageError(`The name of ${dir} becomes the connector's id, so it needs a letter from a to z or a digit.`);
  }
  const id = words.join("-");
  // A name may be too long, or be that of a device on Windows.
  return isValid(id) ? id : `${id.slice(0, MOST_KEPT)}-connector`;
}

function isValid(id: string): boolean {
  try {
    return Boolean(defineConnector({ id, memory: [{ content: id }] }));
  } catch {
    return false;
  }
}

/** Tells whether a new package would meet one of its own files in the folder. */
export function hasPackageFile(dir: string): boolean {
  return Object.keys(ownFiles("id", "", [])).some((name) => existsSync(join(dir, name)));
}

/**
 * Writes a package whose connector module is `source`, unless one of its files is there already. The names of `extra`
 * are relative, with forward slashes. Returns the paths.
 */
export function writePackage(dir: string, id: string, source: string, extra: Record<string, NewFile> = {}): string[] {
  const shipped = new Set(Object.keys(extra).map((name) => name.replace(/\/.*/s, "")));
  const own = Object.entries(ownFiles(id, source, [...shipped]));
  const files = [
    ...own.map(([name, content]) => [name, { content, executable: name === "cli.mjs" }] as const),
    ...Object.entries(extra),
  ];
  const paths = files.map(([name]) => join(dir, name));
  const taken = paths.find((path) => existsSync(path));
  if (taken) throw failure("foreign", `${taken} is already there, so nothing was written. Name a new folder.`);
  for (const [name, { content, executable }] of files) {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { flag: "wx", mode: executable ? 0o777 : 0o666 });
  }
  return paths;
}

/** `id` is a valid connector id, so it needs no quoting anywhere. */
function ownFiles(id: string, source: string, shipped: string[]): Record<string, string> {
  const manifest = {
    name: id,
    version: "0.1.0",
    type: "module",
    exports: { ".": `./${MODULE}`, "./package.json": "./package.json" },
    bin: { [id]: "cli.mjs" },
    files: [MODULE, "cli.mjs", ...shipped],
    scripts: { test: "node --test" },
    dependencies: { [core]: `^${version}` },
  };
  return {
    "package.json": `${JSON.stringify(manifest, null, 2)}\n`,

    [MODULE]: source,

    "cli.mjs": `#!/usr/bin/env node
import { createConnectorCli } from "${core}/cli";

const connector = new URL("./${MODULE}", import.meta.url);
process.exitCode = await createConnectorCli({ name: "${id}", connector }).run();
`,

    "connector.test.mjs": `import assert from "node:assert/strict";
import { test } from "node:test";
import { install, uninstall } from "${core}";
import { sandbox } from "${core}/test";
import connector from "./${MODULE}";

test("installs, and leaves without a trace", async (t) => {
  const box = await sandbox({ hosts: ["claude-code", "codex"], files: { "AGENTS.md": "# My notes\\n" } });
  t.after(box.dispose);
  const before = await box.tree();

  assert.equal((await install(connector, box.options)).ok, true);
  assert.notDeepEqual(await box.tree(), before);

  await uninstall(connector, box.options);
  assert.deepEqual(await box.tree(), before);
});
`,

    "README.md": `# ${id}

\`\`\`sh
npm install --save-dev ${id}
npx ${id} install      # into the AI coding agents that you use
npx ${id} uninstall
\`\`\`
`,
  };
}
