// Carries calls to the addon: one JSON request in, one JSON reply out. The addon is loaded on the first call.

import { homedir } from "node:os";
import { join, sep } from "node:path";
import type { Code } from "../../index.js";
import type { Calls, System } from "../generated/calls.js";
import type { Timer } from "../runner/addon.js";
import { binariesDir, loadAddon } from "./binaries.js";
import { ConnectorConfigError, failure, type Issue } from "./errors.js";

/** Gets JSON messages while a call runs. */
type Listener = (json: string) => void;
/** A watcher runs when an asynchronous call starts. The function that it returns runs when that call ends. */
type Watcher = () => () => void;
interface Addon {
  call(name: string, request: string): string;
  callAsync(name: string, request: string, listener?: Listener): Promise<string>;
  timer?: Timer;
}
type Reply<T> = { value: T } | { error: { code: Code; message: string; issues?: Issue[] } };

const SYSTEMS: Partial<Record<NodeJS.Platform, System["os"]>> = { win32: "windows", darwin: "macos" };

let loaded: Addon | undefined;
let watcher: Watcher | undefined;

export function setWatcher(next: Watcher | undefined): void {
  watcher = next;
}

export function call<Name extends keyof Calls>(name: Name, request: Calls[Name]["request"]): Calls[Name]["reply"] {
  return unwrap(addon().call(name, JSON.stringify(request)));
}

/** Makes the call off the event loop. */
export async function callAsync<Name extends keyof Calls>(
  name: Name,
  request: Calls[Name]["request"],
  listener?: Listener,
): Promise<Calls[Name]["reply"]> {
  const reply = addon().callAsync(name, JSON.stringify(request), listener);
  return unwrap(await reply.finally(watcher?.()));
}

/** Starts to parse these hosts' rows, or with `null` all rows, on another thread. A later call finds them ready. */
export function parseRowsAhead(hosts: Calls["parseRows"]["request"]): void {
  void addon().callAsync("parseRows", JSON.stringify(hosts));
}

/** Returns what the core may know of this process. It looks nothing up itself. */
export function system(): System {
  const launcher = join(binariesDir(), sep === "\\" ? "launcher.exe" : "launcher");
  const programs = { node: process.execPath, launcher };
  return { home: homedir(), cwd: process.cwd(), env: process.env, os: SYSTEMS[process.platform] ?? "linux", programs };
}

export function addon(): Addon {
  return (loaded ??= loadAddon() as Addon);
}

function unwrap<T>(json: string): T {
  const reply = JSON.parse(json) as Reply<T>;
  if ("value" in reply) return reply.value;
  const { code, message, issues } = reply.error;
  throw issues ? new ConnectorConfigError(message, issues) : failure(code, message);
}
