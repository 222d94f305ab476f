// Builds in place: the binaries into native/, the JavaScript into dist/.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildJs } from "./build-js.mjs";
import { buildNative } from "./build-native.mjs";
import { buildRunner } from "./build-runner.mjs";
import { root } from "./run.mjs";

const { values } = parseArgs({ options: { debug: { type: "boolean" }, js: { type: "boolean" } } });

await buildRunner();
if (!values.js) buildNative(values.debug ? ["build"] : ["build", "--release"], join(root, "native"));
await buildJs();
