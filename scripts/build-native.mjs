import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { run } from "./run.mjs";

/** A debug build makes the whole workspace, so that the tests and the generator share what it compiled. */
const SHIPPED = ["--package", "agent-connector-node", "--package", "agent-connector-launcher"];

/** Runs Cargo with `args`, and copies the addon and the launcher into `outDir`. */
export function buildNative(args, outDir, env = process.env) {
  const messages = run(
    "cargo",
    [...args, ...(args.includes("--release") ? SHIPPED : []), "--message-format=json-render-diagnostics"],
    {
      stdio: ["ignore", "pipe", "inherit"],
      env,
    },
  );
  mkdirSync(outDir, { recursive: true });
  for (const line of messages.split("\n").filter((text) => text.startsWith("{"))) {
    const { reason, target, filenames, executable } = JSON.parse(line);
    if (reason !== "compiler-artifact") continue;
    if (target.name === "launcher") {
      replace(executable, join(outDir, basename(executable)));
    } else if (target.name === "agent_connector_node") {
      const library = filenames.find((file) => /\.(so|dylib|dll)$/.test(file));
      replace(library, join(outDir, "agent-connector.node"));
    }
  }
}

/** Writing over a binary would crash the processes that have it loaded. */
function replace(from, to) {
  rmSync(to, { force: true });
  copyFileSync(from, to);
}
