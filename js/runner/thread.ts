// Where no launcher has started this process, a thread is the watchdog, and either thread may give the host its reply.

import { closeSync } from "node:fs";
import type { Worker } from "node:worker_threads";
import { exit, EXIT_MS, RESUME_VARIABLE, type Checkpoint, type Watchdog } from "./checkpoint.js";
import { endDescendants } from "./descendants.js";
import { BY_STATUS } from "./reply.js";
import { flushChildOutput, log, writeAll } from "./streams.js";

/** These are the places in the memory that both threads share. */
const [CHECKPOINTS, REPLIER] = [0, 1];

/** This is all that it takes to answer from either thread. */
interface Setup {
  /** These start the same saved command again. */
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  payload: string;
  shared: Int32Array;
}

export class ThreadWatchdog implements Watchdog {
  private readonly setup: Setup;
  private readonly thread: Worker;

  constructor(args: string[], payload: string) {
    const shared = new Int32Array(new SharedArrayBuffer(8));
    this.setup = { args, cwd: process.cwd(), env: { ...process.env }, payload, shared };
    const threads = require("node:worker_threads") as typeof import("node:worker_threads");
    const apart = { env: {}, execArgv: [], stdout: true, stderr: true };
    this.thread = new threads.Worker(__filename, { argv: ["watch"], workerData: this.setup, ...apart });
  }

  expect(due: number, onTimeout: Checkpoint): void {
    const { shared } = this.setup;
    if (Atomics.load(shared, REPLIER) !== 0) waitForThread(shared);
    this.thread.ref();
    this.thread.postMessage({ due, checkpoint: onTimeout });
    Atomics.add(shared, CHECKPOINTS, 1);
    Atomics.notify(shared, CHECKPOINTS);
  }

  unref(): void {
    this.thread.unref();
  }

  end(checkpoint: Checkpoint, isAbandoned: boolean): never {
    if (Atomics.exchange(this.setup.shared, REPLIER, 1) !== 0) waitForThread(this.setup.shared);
    flushChildOutput();
    return exit(isAbandoned ? abandon(this.setup, checkpoint) : deliver(checkpoint.reply));
  }
}

/** This runs in the watchdog's thread. */
export function watch(): void {
  const { workerData, parentPort, receiveMessageOnPort } =
    require("node:worker_threads") as typeof import("node:worker_threads");
  const setup = workerData as Setup;
  let latest: { due: number; checkpoint: Checkpoint } | undefined;
  for (let seen = 0; !latest || Date.now() < latest.due;) {
    Atomics.wait(setup.shared, CHECKPOINTS, seen, latest && latest.due - Date.now());
    for (; seen < Atomics.load(setup.shared, CHECKPOINTS); seen++) latest = receiveMessageOnPort(parentPort!)?.message;
  }
  if (Atomics.exchange(setup.shared, REPLIER, 1) !== 0) return;
  const status = abandon(setup, latest.checkpoint);
  // Only a kill ends a main thread that is stuck in the system, and that costs the exit status.
  setTimeout(() => process.kill(process.pid, "SIGKILL"), EXIT_MS / 2);
  try {
    const session = new (require("node:inspector") as typeof import("node:inspector")).Session();
    session.connectToMainThread();
    // Node would say on its way out that it waits for a debugger.
    closeSync(2);
    session.post("Runtime.evaluate", { expression: `process.reallyExit(${status})` });
  } catch {
    // This Node was built without the inspector.
  }
}

/** Ends what the handler started, lets a new process run the handlers that are left, and gives the reply. */
function abandon({ args, cwd, env, payload }: Setup, { reply, progress }: Checkpoint): number {
  endDescendants();
  if (!progress) return deliver(reply);
  const { spawnSync } = require("node:child_process") as typeof import("node:child_process");
  const rest = spawnSync(process.execPath, args, {
    cwd,
    env: { ...env, [RESUME_VARIABLE]: "1" },
    input: `${JSON.stringify(progress)}\n${payload}`,
    encoding: "utf8",
    maxBuffer: Infinity,
    timeout: Math.max(0, progress.due - Date.now()) + EXIT_MS / 2,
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

/** The other thread is giving the reply, and will end the process. */
function waitForThread(shared: Int32Array): never {
  for (;;) Atomics.wait(shared, REPLIER, 1);
}
