// Bundles js/ into dist/. The code is CommonJS, once, so that `import` and `require` share its classes and state. Each
// ES entry point is a wrapper that uses `createRequire`, since importing CommonJS makes Node parse it a second time.

import { chmodSync, copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { RUNNER } from "./build-runner.mjs";
import { root } from "./run.mjs";

/** The public entry points, each with its types as seen from dist/. */
const ENTRIES = { index: "../index.js", cli: "../types/cli.js", test: "../types/test.js", store: "../types/store.js" };
/** This is started as a program, by its path. */
const PROGRAM = "bin";
/** Each file costs about a millisecond to load, so all that the main entry point needs is one. */
const CORE = { name: "core", test: /js[\\/]api[\\/](blocks|define|lifecycle|operations)\.ts$/ };
/** Likewise all that the CLI needs for an install. */
const CLI = {
  name: "main",
  test: /js[\\/]cli[\\/](main|call|connector|installed|paths|report[\\/]\w+|secrets|terminal|verb)\.ts$/,
};

export async function buildJs() {
  const dist = join(root, "dist");
  const source = (name) => join(root, "js", `${name}.ts`);
  const names = [...Object.keys(ENTRIES), PROGRAM];
  rmSync(dist, { recursive: true, force: true });
  const forNode = { platform: "node", transform: { target: "node20" } };
  const { output } = await build({
    input: Object.fromEntries(names.map((name) => [name, source(name)])),
    ...forNode,
    output: {
      dir: dist,
      format: "cjs",
      chunkFileNames: "[name]-[hash].js",
      strict: true,
      comments: false,
      codeSplitting: { groups: [CORE, CLI] },
    },
  });

  // This entry point alone shares no code. A project's hook loads it before it knows whether a matcher fits, and should
  // not have to load the whole API for that.
  await build({ input: source("runner"), ...forNode, output: { dir: dist, format: "cjs", strict: true } });
  copyFileSync(RUNNER, join(dist, "runner-script.js"));

  for (const { isEntry, name, exports, fileName } of output) {
    if (!isEntry) continue;
    if (name === PROGRAM) {
      chmodSync(join(dist, fileName), 0o755);
      continue;
    }
    // The main entry point only passes on what one chunk exports, so its wrapper saves a file by going there itself.
    const target = name === "index" ? output.find((chunk) => chunk.name === CORE.name).fileName : fileName;
    const wrapper = `import { createRequire } from "node:module";
export const { ${exports.join(", ")} } = createRequire(import.meta.url)("./${target}");
`;
    writeFileSync(join(dist, `${name}.mjs`), wrapper);
    writeFileSync(join(dist, `${name}.d.mts`), `export * from "${ENTRIES[name]}";\n`);
  }
}
