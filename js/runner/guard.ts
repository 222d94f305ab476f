// Makes this process give exactly one reply, with the exit status that belongs to it, whatever the author's code does.
//
// Before each piece of that code runs, the runner sets a checkpoint. If the code ends the process, the exit listener
// acts on the checkpoint. If it outlasts its time, the watchdog does. If Node dies, the launcher does, where there is one.

import { readFileSync } from "node:fs";
import { exit, EXIT_MS, type Checkpoint, type Watchdog } from "./checkpoint.js";
import { hasLauncher, LauncherWatchdog } from "./launcher.js";
import { divertOutput, readInput } from "./streams.js";
import { deliver, ThreadWatchdog } from "./thread.js";

/** The launcher has waited for the host already, and closes the stream. That spares setting up `process.stdin`. */
export async function readPayload(due: number, options?: { toEnd: boolean }): Promise<string> {
  return hasLauncher() ? readFileSync(0, "utf8") : readInput(due, options);
}

/** Answers where none of the author's code has run. */
export function answer(reply: Checkpoint["reply"]): never {
  return hasLauncher() ? new LauncherWatchdog().end({ reply }, false) : exit(deliver(reply));
}

export class Guard {
  private readonly watchdog: Watchdog;
  private onExit = (): Checkpoint => ({ reply: { stdout: "", failures: [] } });
  private readonly giveUp = (): never => this.watchdog.end(this.onExit(), true);

  /** `args` start the same saved command again. */
  constructor(args: string[], payload: string) {
    this.watchdog = hasLauncher() ? new LauncherWatchdog() : new ThreadWatchdog(args, payload);
    divertOutput();
    process.on("exit", this.giveUp);
  }

  /** `onTimeout` holds from `due` on, and `onExit` is asked if the process ends before that. */
  expect(due: number, onTimeout: Checkpoint, onExit: () => Checkpoint = () => onTimeout): void {
    this.onExit = onExit;
    this.watchdog.expect(due, onTimeout, onExit);
  }

  /** Lets the process end as soon as nothing is left to wait for, and not only when the time is up. */
  stopWaiting(): void {
    this.watchdog.unref();
  }

  /** Gives the reply once the author's exit listeners have run. */
  finish(reply: Checkpoint["reply"]): never {
    this.expect(Date.now() + EXIT_MS, { reply });
    process.off("exit", this.giveUp).on("exit", () => this.watchdog.end({ reply }, false));
    return process.exit();
  }
}
