// Runs programs for the other scripts.

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** Runs a program in the repository's root, and ends this process if it fails. Returns what was piped of its output. */
export function run(program, args, options = {}) {
  const result = spawnSync(program, args, {
    cwd: root,
    stdio: "inherit",
    encoding: "utf8",
    maxBuffer: Infinity,
    ...options,
  });
  if (result.error) console.error(`Cannot run ${program}: ${result.error.message}`);
  if (result.status !== 0) process.exit(result.status ?? 1);
  return result.stdout;
}

/** Runs the npm that started this script. By name it would be a batch file on Windows, which needs a shell. */
export function npm(args, options) {
  const script = process.env.npm_execpath;
  return script?.endsWith("npm-cli.js") ? run(process.execPath, [script, ...args], options) : run("npm", args, options);
}
