// Where a project has the connector's package, a timer in its addon is the watchdog. It starts far sooner than a Worker.

import { beforeWaiting, exit, EXIT_MS, msUntil, type Checkpoint, type Watchdog } from "./checkpoint.js";
import { endDescendants } from "./descendants.js";
import { deliver, resume } from "./delivery.js";
import { readHandover } from "./streams.js";

/** crates/node/src/timer.rs is the other side. It may belong to any later release, so this shape is frozen. */
export interface Timer {
  readInput(withinMs: number): string;
  start(node: string, args: string[], payload: string): void;
  set(afterMs: number, checkpoint: string): void;
  stop(): void;
  exitAfter(ms: number, status: number): void;
}

export class AddonWatchdog implements Watchdog {
  /** Node does not wait for the addon's thread. */
  private keepAlive?: NodeJS.Timeout;

  constructor(private readonly timer: Timer) {}

  expect(due: number, onTimeout: Checkpoint): void {
    beforeWaiting(() => (this.keepAlive ??= setInterval(() => {}, 1e9)).ref());
    this.timer.set(msUntil(due), JSON.stringify(onTimeout));
  }

  unref(): void {
    beforeWaiting(() => this.keepAlive?.unref());
  }

  end(checkpoint: Checkpoint, isAbandoned: boolean): never {
    if (isAbandoned) this.expect(0, checkpoint);
    this.timer.stop();
    const status = deliver(checkpoint.reply);
    this.timer.exitAfter(EXIT_MS, status);
    return exit(status);
  }
}

/** This runs in the process that the timer starts when the time is up. */
export function takeOver(args: string[]): never {
  const [checkpoint, payload] = readHandover<Checkpoint>();
  endDescendants(process.ppid);
  return exit(resume({ args, payload }, checkpoint));
}
