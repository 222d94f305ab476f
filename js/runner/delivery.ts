// Gives the host its reply, where no launcher does.

import { EXIT_MS, msUntil, RESUME_VARIABLE, type Checkpoint } from "./checkpoint.js";
import { BY_STATUS } from "./reply.js";
import { log, writeAll } from "./streams.js";

/** This is all that it takes to run the same saved command again. */
export interface Restart {
  args: string[];
  payload: string;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/** Lets a new process run the handlers that are left, and then delivers the reply. */
export function resume({ args, payload, cwd, env = process.env }: Restart, { reply, progress }: Checkpoint): number {
  if (!progress) return deliver(reply);
  const { spawnSync } = require("node:child_process") as typeof import("node:child_process");
  const rest = spawnSync(process.execPath, args, {
    cwd,
    env: { ...env, [RESUME_VARIABLE]: "1" },
    input: `${JSON.stringify(progress)}\n${payload}`,
    encoding: "utf8",
    maxBuffer: Infinity,
    timeout: msUntil(progress.due) + EXIT_MS / 2,
    killSignal: "SIGKILL",
  });
  if (rest.status === 2) return deliver({ stdout: BY_STATUS + rest.stderr, failures: [] });
  writeAll(2, rest.stderr ?? "");
  return deliver(rest.status === 0 || rest.stdout ? { stdout: rest.stdout, failures: [] } : reply);
}

/** Writes the reply to the host, and returns the exit status that belongs to it. */
export function deliver({ stdout, failures }: Checkpoint["reply"]): number {
  failures.forEach(log);
  const isByStatus = stdout.startsWith(BY_STATUS);
  if (isByStatus) writeAll(2, stdout.slice(BY_STATUS.length));
  else writeAll(1, stdout);
  return isByStatus ? 2 : 0;
}
