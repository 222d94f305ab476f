// Makes the tarballs to publish: node scripts/pack.mjs <out dir>
// One for each target whose binaries are in npm/<target>/, and the main package. Needs `npm run build:js` first.

import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { npm, root } from "./run.mjs";
import { TARGETS } from "./targets.mjs";

/** The main package and one platform's, installed. */
const MOST_BYTES = 12_000_000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    /** Pack native/ as this target's binaries, and no other target. */
    native: { type: "string" },
    /** Do not hold debug binaries to the size limit. */
    debug: { type: "boolean" },
  },
});
const outDir = resolve(positionals[0] ?? join(root, "target", "packages"));
mkdirSync(outDir, { recursive: true });

const readManifest = (dir) => JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
const { scripts: _scripts, devDependencies: _tools, ...main } = readManifest(root);
// Provenance wants each package to name the repository that built it.
const { GITHUB_SERVER_URL, GITHUB_REPOSITORY } = process.env;
const repository = GITHUB_REPOSITORY && { type: "git", url: `git+${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}.git` };

/** Returns the installed size. */
function pack(manifest, from, executable) {
  const stage = mkdtempSync(join(tmpdir(), "agent-connector-pack-"));
  for (const name of manifest.files) cpSync(join(from, name), join(stage, name), { recursive: true });
  // A build artifact loses its mode on the way.
  if (executable) for (const name of readdirSync(stage)) chmodSync(join(stage, name), 0o755);
  cpSync(join(root, "LICENSE"), join(stage, "LICENSE"));
  writeFileSync(join(stage, "package.json"), `${JSON.stringify({ ...manifest, repository }, null, 2)}\n`);
  const listing = npm(["pack", "--json", "--pack-destination", outDir], {
    cwd: stage,
    stdio: ["ignore", "pipe", "inherit"],
  });
  rmSync(stage, { recursive: true });
  return Object.values(JSON.parse(listing))[0].unpackedSize;
}

// The platform packages are named only here: a checkout could not lock a version that is not yet published.
const optionalDependencies = Object.fromEntries(TARGETS.map((target) => [`${main.name}-${target}`, main.version]));
const files = [...main.files.filter((name) => name !== "native"), "README.md"];
const mainSize = pack({ ...main, files, optionalDependencies }, root, false);

for (const target of values.native ? [values.native] : TARGETS) {
  const manifest = readManifest(join(root, "npm", target));
  const from = values.native ? join(root, "native") : join(root, "npm", target);
  if (!existsSync(join(from, manifest.main))) {
    console.error(`${target}: not built. Its binaries belong in ${from}.`);
    process.exitCode = 1;
    continue;
  }
  const size = mainSize + pack(manifest, from, true);
  console.log(`${target}: ${(size / 1e6).toFixed(2)} MB installed`);
  if (size > MOST_BYTES && !values.debug) {
    console.error(`${target}: over the limit of ${MOST_BYTES / 1e6} MB.`);
    process.exitCode = 1;
  }
}
