// `npm test`: sets everything up, then runs the Rust and the JavaScript tests.
// --js: only the JavaScript tests, on the binaries that native/ holds. --e2e: only the end-to-end tests.
// --js --portable: only those of portable-tests.txt, which hold on Windows too.
// --expected: writes the expected files of every host anew.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildExample } from "./build-example.mjs";
import { root, run } from "./run.mjs";
import { installPackages, setUp } from "./setup.mjs";

const { values } = parseArgs({
  options: {
    js: { type: "boolean" },
    portable: { type: "boolean" },
    e2e: { type: "boolean" },
    expected: { type: "boolean" },
  },
});

/** These need more than a build, and have commands of their own. */
const RUN_APART = ["e2e", "real-hosts"];

function portableTests() {
  const list = readFileSync(join(root, "scripts", "portable-tests.txt"), "utf8");
  return list.trim().split("\n");
}

function nodeTests(areas = readdirSync(join(root, "__test__")).filter((area) => !RUN_APART.includes(area))) {
  const inArea = (area) => readdirSync(join(root, "__test__", area)).map((name) => join("__test__", area, name));
  const files = areas.flatMap(inArea).filter((file) => file.endsWith(".test.mjs"));
  run(process.execPath, ["--test", "--test-reporter=spec", ...(values.portable ? portableTests() : files)]);
}

if (values.e2e) {
  setUp();
  installPackages(join(root, "__test__", "e2e"));
  nodeTests(["e2e"]);
} else if (values.expected) {
  setUp();
  run(process.execPath, ["--test", "__test__/hosts/expected.test.mjs"], {
    env: { ...process.env, UPDATE_EXPECTED: "1" },
  });
} else if (values.js) {
  installPackages(root);
  run(process.execPath, ["scripts/build.mjs", "--js"]);
  buildExample();
  nodeTests();
} else {
  setUp();
  run("cargo", ["test"]);
  nodeTests();
}
