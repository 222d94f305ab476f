// A checkpoint says what to do should the author's code never come back. A watchdog acts on it once the time is up.

import type { Reply } from "./reply.js";
import type { Outcome } from "./response.js";

/** While this is set, the input starts with a line that holds a `Progress`. */
export const RESUME_VARIABLE = "AGENT_CONNECTOR_RESUME";
/** The author's exit listeners get this long. So does Node's own exit, which waits for any file or DNS request. */
export const EXIT_MS = 500;

/** This says how far a hook has come, so that a new process can go on with the handlers that are left. */
export interface Progress {
  due: number;
  outcomes: Outcome[];
}

export interface Checkpoint {
  reply: Pick<Reply, "stdout" | "failures">;
  progress?: Progress;
}

export const SILENCE: Checkpoint["reply"] = { stdout: "", failures: [] };

/** A watchdog works outside the main thread, which the author's code may block. */
export interface Watchdog {
  /** `onTimeout` holds from `due` on, and `onExit` is asked for what holds if Node dies before that. */
  expect(due: number, onTimeout: Checkpoint, onExit: () => Checkpoint): void;
  /** Stops keeping the process alive until the time is up. */
  unref(): void;
  /** Acts on a checkpoint now, and ends the process. `isAbandoned` says that a handler has not finished. */
  end(checkpoint: Checkpoint, isAbandoned: boolean): never;
}

/** Takes a variable that is meant for this process alone, and must not reach another hook that a handler starts. */
export function takeVariable(name: string): string {
  const value = process.env[name] ?? "";
  delete process.env[name];
  return value;
}

/** Runs `work` before Node next waits for something. Most hooks have answered by then, and so never set up a timer. */
export const beforeWaiting = (work: () => void): void => process.nextTick(work);

export const msUntil = (due: number): number => Math.max(0, Math.ceil(due - Date.now()));

/** This also works inside an exit listener, and whatever status a handler has asked for. */
export function exit(status: number): never {
  return (process as unknown as { reallyExit(status: number): never }).reallyExit(status);
}
