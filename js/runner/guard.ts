// Makes this process give exactly one reply, with the exit status that belongs to it, whatever the author's code does.
//
// Before each piece of that code runs, the runner sets a checkpoint. If the code ends the process, the exit listener
// acts on the checkpoint. If it outlasts its time, the watchdog does. If Node dies, the launcher does, where there is one.

import { readFileSync } from "node:fs";
import { AddonWatchdog, type Timer } from "./addon.js";
import { exit, EXIT_MS, msUntil, SILENCE, type Checkpoint, type Watchdog } from "./checkpoint.js";
import { deliver } from "./delivery.js";
import { launcherPipe, LauncherWatchdog } from "./launcher.js";
import { packageRunner } from "./load.js";
import type { Start } from "./manifest.js";
import { divertOutput, readInput } from "./streams.js";
import { ThreadWatchdog } from "./thread.js";

/** The package, or its addon, may be missing or too old, and on Windows it has no timer. */
function timerOf(start: Start): Timer | undefined {
  try {
    return start.module ? packageRunner(start).timer() : undefined;
  } catch {
    return undefined;
  }
}

/** It takes long to set up `process.stdin`. The launcher has waited for the host already, and closes the stream. */
export async function readPayload(start: Start, due: number): Promise<string> {
  return launcherPipe() ? readFileSync(0, "utf8") : (timerOf(start)?.readInput(msUntil(due)) ?? readInput(due));
}

/** Answers where none of the author's code has run. */
export function answer(reply: Checkpoint["reply"]): never {
  return launcherPipe() ? new LauncherWatchdog().end({ reply }, false) : exit(deliver(reply));
}

/** Returns the watchdog that costs least. With each, what the author's code prints goes to stderr. */
function startWatchdog(start: Start, payload: string): Watchdog {
  if (launcherPipe()) {
    if (launcherPipe() === 1) divertOutput();
    return new LauncherWatchdog();
  }
  const args = [`${start.folder}/run.cjs`, start.verb, start.host, ...start.rest];
  try {
    const timer = timerOf(start)!;
    timer.start(process.execPath, [__filename, "take-over", ...args], payload);
    return new AddonWatchdog(timer);
  } catch {
    // There is no timer, or no folder for its temporary file.
    divertOutput();
    return new ThreadWatchdog(args, payload);
  }
}

export class Guard {
  private readonly watchdog: Watchdog;
  private onExit = (): Checkpoint => ({ reply: SILENCE });
  private readonly giveUp = (): never => this.watchdog.end(this.onExit(), true);

  constructor(start: Start, payload: string) {
    this.watchdog = startWatchdog(start, payload);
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

  /** Gives the reply once the author's exit listeners have run. It holds also if one throws or ends the process. */
  finish(reply: Checkpoint["reply"]): never {
    const due = Date.now() + EXIT_MS;
    for (const listener of process.listeners("exit").filter((it) => it !== this.giveUp)) {
      this.expect(due, { reply });
      try {
        listener.call(process, 0);
      } catch (error) {
        console.error(error);
      }
    }
    return this.watchdog.end({ reply }, false);
  }
}
