// Reads the host's payload and writes its reply, and keeps the author's code away from both of the host's pipes.

import type { ChildProcess } from "node:child_process";
import { isObject, Scanner } from "./json.js";

const fs = require("node:fs") as typeof import("node:fs");
const { writeSync } = fs;
const MAX_INPUT_BYTES = 256 << 20;

/** Reads to the end of one JSON value, since a host may keep the stream open. It gives what it has at `due`. */
export function readInput(due: number): Promise<string> {
  const [chunks, scanner] = [[] as Buffer[], new Scanner()];
  let size = 0;
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      process.stdin.destroy();
      resolve(Buffer.concat(chunks).toString());
    };
    const timer = setTimeout(finish, due - Date.now());
    process.stdin.on("end", finish).on("error", finish);
    process.stdin.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      if ((size += chunk.length) > MAX_INPUT_BYTES || scanner.feed(chunk)) finish();
    });
  });
}

/** Reads the input of a process that goes on for another: one line of JSON, and then the host's payload. */
export function readHandover<State>(): [state: State, payload: string] {
  const input = fs.readFileSync(0, "utf8");
  const end = input.indexOf("\n");
  return [JSON.parse(input.slice(0, end)) as State, input.slice(end + 1)];
}

/** Writes all of the text before it returns, also to a pipe that does not block. */
export function writeAll(descriptor: number, text: string | Buffer): void {
  for (let rest = Buffer.from(text); rest.length > 0;) {
    try {
      rest = rest.subarray(writeSync(descriptor, rest));
    } catch (error) {
      // A host that has stopped listening needs no reply.
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export const writeLine = (descriptor: number, text: string): void => writeAll(descriptor, `${text}\n`);
export const log = (message: string): void => writeLine(2, `agent-connector: ${message}`);

/** This file takes the output of child processes. It has no name, so it goes with the last of them. */
let childOutput: number | "ignore" | undefined;

/**
 * Sends what the author's code prints to stderr. A child process gets a file in place of either pipe, since a host
 * waits until its pipes close, and a child may outlive the reply. Node cannot point a descriptor elsewhere, so the
 * functions that take one are wrapped.
 */
export function divertOutput(): void {
  Object.defineProperty(process, "stdout", { get: () => process.stderr, configurable: true });
  for (const name of ["write", "writeSync", "writev", "writevSync", "writeFileSync", "appendFileSync"]) {
    wrap(fs, name, ([descriptor, ...rest]) => [descriptor === 1 ? 2 : descriptor, ...rest]);
  }
  const processes = require("node:child_process") as typeof import("node:child_process");
  for (const name of ["spawnSync", "execSync", "execFileSync"]) wrap(processes, name, withoutHostPipes);
  wrap(processes.ChildProcess.prototype satisfies ChildProcess, "spawn", withoutHostPipes);
}

/** Passes on what child processes have printed so far. */
export function flushChildOutput(): void {
  if (typeof childOutput !== "number") return;
  const printed = Buffer.alloc(Math.min(fs.fstatSync(childOutput).size, 1 << 20));
  writeAll(2, printed.subarray(0, fs.readSync(childOutput, printed, 0, printed.length, 0)));
}

function wrap(holder: object, name: string, change: (args: unknown[]) => unknown[]): void {
  const original = Reflect.get(holder, name) as (...args: unknown[]) => unknown;
  const apply = (target: typeof original, self: unknown, args: unknown[]): unknown => target.apply(self, change(args));
  Reflect.set(holder, name, new Proxy(original, { apply }));
}

function withoutHostPipes(args: unknown[]): unknown[] {
  const replaced = (stream: unknown, at: number): unknown => {
    const descriptor = stream === "inherit" ? at : isObject(stream) ? stream["fd"] : stream;
    return descriptor === 1 || descriptor === 2 ? (childOutput ??= namelessFile()) : stream;
  };
  return args.map((options) => {
    if (!isObject(options)) return options;
    const stdio = options["stdio"] === "inherit" ? [0, 1, 2] : options["stdio"];
    return Array.isArray(stdio) ? { ...options, stdio: stdio.map(replaced) } : options;
  });
}

function namelessFile(): number | "ignore" {
  const { tmpdir } = require("node:os") as typeof import("node:os");
  const path = `${tmpdir()}/agent-connector-${process.pid}-${Math.random().toString(36).slice(2)}`;
  try {
    const descriptor = fs.openSync(path, "ax+", 0o600);
    fs.unlinkSync(path);
    return descriptor;
  } catch {
    return "ignore";
  }
}
