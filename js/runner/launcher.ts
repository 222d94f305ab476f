// At user scope the launcher is the watchdog, and gives the host its reply. crates/launcher/src/runner.rs is the other side.

import { beforeWaiting, exit, EXIT_MS, msUntil, takeVariable, type Checkpoint, type Watchdog } from "./checkpoint.js";
import { endDescendants } from "./descendants.js";
import { flushChildOutput, writeLine } from "./streams.js";

/** The launcher names a descriptor in this, on which it wants each checkpoint as a line that starts with the mark. */
const LAUNCHER_VARIABLE = "AGENT_CONNECTOR_LAUNCHER";
const MARK = "\u001e";
/** The launcher waits this much longer than the timer here, which also ends detached children and shows their output. */
const MARGIN_MS = 100;

let pipe: number | undefined;
/** Returns that descriptor, or 0 if no launcher has started this process. */
export const launcherPipe = (): number => (pipe ??= Number(takeVariable(LAUNCHER_VARIABLE)));

export class LauncherWatchdog implements Watchdog {
  private timer?: NodeJS.Timeout;

  expect(due: number, onTimeout: Checkpoint, onExit: () => Checkpoint): void {
    beforeWaiting(() => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.end(onTimeout, true), msUntil(due));
    });
    send(onExit(), msUntil(due) + MARGIN_MS, onTimeout);
  }

  unref(): void {
    beforeWaiting(() => this.timer?.unref());
  }

  end(checkpoint: Checkpoint, isAbandoned: boolean): never {
    flushChildOutput();
    if (isAbandoned) endDescendants();
    // The launcher ends Node if its exit hangs. It waits less for that where later handlers may need the time.
    send(checkpoint, isAbandoned ? MARGIN_MS : EXIT_MS, checkpoint);
    return exit(0);
  }
}

function forLauncher({ reply, progress }: Checkpoint): object {
  return { reply: reply.stdout, failures: reply.failures, progress: progress && JSON.stringify(progress) };
}

/** `onTimeout` takes the place of `onExit` once Node has lived for `afterMs` more. */
function send(onExit: Checkpoint, afterMs: number, onTimeout: Checkpoint): void {
  const message = { ...forLauncher(onExit), timeout: { afterMs, checkpoint: forLauncher(onTimeout) } };
  writeLine(launcherPipe(), `\n${MARK}${JSON.stringify(message)}`);
}
