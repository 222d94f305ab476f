// `npm test`: sets everything up, then runs the Rust and the JavaScript tests.
// --js: only the JavaScript tests, on the binaries that native/ holds. --e2e: only the end-to-end tests.
// --expected: writes the expected files of every host anew.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildExample } from "./build-example.mjs";
import { root, run } from "./run.mjs";
import { installPackages, setUp } from "./setup.mjs";

const { values } = parseArgs({
  options: { js: { type: "boolean" }, e2e: { type: "boolean" }, expected: { type: "boolean" } },
});

function nodeTests(folder) {
  const names = readdirSync(join(root, folder)).filter((name) => name.endsWith(".test.mjs"));
  run(process.execPath, ["--test", "--test-reporter=spec", ...names.map((name) => join(folder, name))]);
}

if (values.e2e) {
  setUp();
  installPackages(join(root, "__test__", "e2e"));
  nodeTests(join("__test__", "e2e"));
} else if (values.expected) {
  setUp();
  run(process.execPath, ["--test", "__test__/expected.test.mjs"], { env: { ...process.env, UPDATE_EXPECTED: "1" } });
} else if (values.js) {
  installPackages(root);
  run(process.execPath, ["scripts/build.mjs", "--js"]);
  buildExample();
  nodeTests("__test__");
} else {
  setUp();
  run("cargo", ["test"]);
  nodeTests("__test__");
}
