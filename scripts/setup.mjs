// Takes a fresh clone to a debug build. It may import no package before they are installed.

import { statSync } from "node:fs";
import { join } from "node:path";
import { buildExample } from "./build-example.mjs";
import { npm, root, run } from "./run.mjs";

export function setUp() {
  installPackages(root);
  run(process.execPath, ["scripts/build.mjs", "--debug"]);
  buildExample();
}

/** Runs `npm ci`, unless it has run since the lock file last changed. */
export function installPackages(dir) {
  const changed = (path) => statSync(join(dir, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed("node_modules/.package-lock.json") >= changed("package-lock.json")) return;
  npm(["ci", "--include=dev", "--no-audit", "--no-fund"], { cwd: dir });
}
