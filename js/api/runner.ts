import { join } from "node:path";

/** Loads the package's copy of the very file that install puts beside the manifests. */
export function runner(): typeof import("../runner/main.js") {
  return require(join(__dirname, "runner-script.js"));
}
