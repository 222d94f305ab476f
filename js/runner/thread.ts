// With neither a launcher nor the addon, a Worker is the watchdog, and either thread may give the host its reply.

import { closeSync } from "node:fs";
import type { Worker } from "node:worker_threads";
import { exit, EXIT_MS, type Checkpoint, type Watchdog } from "./checkpoint.js";
import { deliver, resume, type Restart } from "./delivery.js";
import { endDescendants } from "./descendants.js";
import { flushChildOutput } from "./streams.js";

/** These are the places in the memory that both threads share. */
const CHECKPOINTS = 0;
const REPLIER = 1;

/** This is all that it takes to answer from either thread. */
interface Setup extends Restart {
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

function abandon(setup: Setup, checkpoint: Checkpoint): number {
  endDescendants();
  return resume(setup, checkpoint);
}

/** The other thread is giving the reply, and will end the process. */
function waitForThread(shared: Int32Array): never {
  for (;;) Atomics.wait(shared, REPLIER, 1);
}
