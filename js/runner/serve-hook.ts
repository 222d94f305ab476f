// Answers a host that has run a hook's saved command.

import type { AsyncLocalStorage } from "node:async_hooks";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Connector, HookEventName } from "../../index.js";
import { codeOf, messageOf } from "../api/errors.js";
import type { HookProtocol, Protocol } from "../generated/calls.js";
import { RESUME_VARIABLE, SILENCE, takeVariable, type Checkpoint, type Progress } from "./checkpoint.js";
import { answer, Guard, readPayload } from "./guard.js";
import { attempt, hooksOf, runPlainly, timeFor, timeoutOf, type Sources } from "./handlers.js";
import { Hook, TIMED_OUT, UNFINISHED, type HookCall } from "./hook.js";
import { first, parse, type Members } from "./json.js";
import { load } from "./load.js";
import { isPlain, isInline, type Handler, type Manifest, type Start } from "./manifest.js";
import { parsePayload } from "./payload.js";
import { foldersOf, variablesOf } from "./plugin.js";
import type { Outcome } from "./response.js";
import { log, readHandover, writeLine } from "./streams.js";

/** Loading a handler may take this long, however short its own limit is. */
const LOAD_MS = 3000;
const MISSING = ["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"];

export const dueIn = (deadlineMs: number): number => Math.floor(Date.now() + deadlineMs - process.uptime() * 1000);

export async function serveHook(start: Start, protocol: Protocol): Promise<never> {
  const event = start.rest[0] as HookEventName;
  const saved = start.manifest.hooks?.[event];
  // Until the connector's package is installed, the functions in its definition do nothing.
  const handlers = saved?.handlers.filter((handler) => start.module || !isInline(handler)) ?? [];
  // A host with one module for all events still calls a disabled one. src/state/disabled.rs names the file.
  const isDisabled = existsSync(join(start.folder, "disabled", `hook.${event}.json`));
  if (!saved || handlers.length === 0 || isDisabled) return answer(SILENCE);
  const [progress, payload] = await readCall(start, dueIn(saved.deadlineMs));
  const { hook, sender, raw } = readHook(start, protocol, payload);
  if (raw && isLeftToOthers(start, sender, raw)) return answer(SILENCE);
  const { waiting, reply } = hook.step(handlers, progress.outcomes);
  if (waiting.length === 0) return answer(reply);

  const sources = sourcesOf(start);
  if (waiting.every((index) => isPlain(handlers[index]!))) {
    return answer(await runPlainly(hook, handlers, sources, progress));
  }
  const guard = new Guard(start, payload);
  process.on("uncaughtException", (error) => console.error(error));
  try {
    if (handlers.some(({ run }) => run)) return await runHandlers(hook, handlers, sources, progress, guard);
    guard.expect(progress.due, { reply });
    const connector = await sources.connector();
    return await runHandlers(hook, connector ? hooksOf(connector, event) : [], sources, progress, guard);
  } catch (error) {
    console.error(error);
    return guard.finish(reply);
  }
}

/** src/handlers/own_files.rs names the two folders. */
function sourcesOf(start: Start): Sources {
  let loaded: Promise<Connector | undefined> | undefined;
  const unlessMissing = (error: unknown): undefined => {
    if (!MISSING.includes(codeOf(error) ?? "")) throw error;
    log(messageOf(error));
  };
  const { folder, manifest } = start;
  const { plugin, connector } = manifest;
  return {
    ...(plugin
      ? foldersOf(folder, connector, plugin.dataVariable)
      : { root: join(folder, "files"), data: join(folder, "data") }),
    makesData: Boolean(plugin),
    variables: variablesOf(manifest),
    connector: () => (loaded ??= load(start).catch(unlessMissing)),
    onError: console.error,
    onStderr: (text) => text && writeLine(2, text),
  };
}

async function readCall(start: Start, due: number): Promise<[Progress, string]> {
  return takeVariable(RESUME_VARIABLE) ? readHandover() : [{ due, outcomes: [] }, await readPayload(start, due)];
}

/** Finds which host sent the payload, since some run another's hook file, and reads it as that host means it. */
export function readHook(
  { manifest, rest, projectDir }: Start,
  { hooks }: Protocol,
  payload: string,
): { hook: Hook; sender: HookProtocol; raw?: Members } {
  const event = rest[0] as HookEventName;
  let raw: Members | undefined;
  try {
    raw = parsePayload(payload);
  } catch {
    // The hook says what is wrong with it.
  }
  const hasSent = ({ guest, events }: HookProtocol): boolean =>
    Boolean(guest && events[event] && first(raw, guest.fields) !== undefined) &&
    (guest?.variable === undefined || Boolean(process.env[guest.variable]));
  const sender = hooks.find(hasSent) ?? hooks[0]!;
  const named = (sender.projectVariable && process.env[sender.projectVariable]) || undefined;
  const { connector: connectorId, servers = [], references, plugin } = manifest;
  const call = { connectorId, event, protocol: sender, payload, servers, references, projectDir: projectDir ?? named };
  if (!plugin?.serverPrefix || !raw) return { hook: new Hook(call, raw), sender, raw };
  return withoutPrefix(call, raw, `mcp__${plugin.serverPrefix}`);
}

/** Handlers know the connector's own servers by the names that the author gave them, on every host. */
function withoutPrefix(call: HookCall, raw: Members, prefix: string): ReturnType<typeof readHook> {
  const tool = raw["tool_name"];
  const isOwn = typeof tool === "string" && call.servers.some((name) => tool.startsWith(`${prefix}${name}__`));
  const payload = isOwn
    ? call.payload.replace(/("tool_name"\s*:\s*")([^"]*)/g, (all, key, name) =>
        name === tool ? `${key}mcp__${tool.slice(prefix.length)}` : all,
      )
    : call.payload;
  return { hook: new Hook({ ...call, payload }, isOwn ? undefined : raw), sender: call.protocol, raw };
}

/** Tells whether hooks are off for the sender, it has an entry of its own, or it only repeats an event. */
function isLeftToOthers({ manifest, folder, rest, host }: Start, sender: HookProtocol, raw: Members): boolean {
  const event = rest[0] as HookEventName;
  const sign = sender.events[event]?.realOnlyWith;
  if (manifest.muted?.includes(sender.host) || (sign && (first(raw, [sign]) ?? "") === "")) return true;
  if (sender.runsAs === host) return false;
  try {
    const theirs = parse(readFileSync(join(folder, `${sender.runsAs}.json`), "utf8")) as Manifest;
    return theirs.hooks?.[event] !== undefined;
  } catch {
    return false;
  }
}

/** Makes an `AsyncLocalStorage`. Call it only where one is needed, since it slows every promise and takes time to load. */
function asyncStorage<T>(): AsyncLocalStorage<T> {
  return new (require("node:async_hooks") as typeof import("node:async_hooks")).AsyncLocalStorage<T>();
}

async function runHandlers(
  hook: Hook,
  handlers: Handler[],
  sources: Sources,
  { due, outcomes }: Progress,
  guard: Guard,
): Promise<never> {
  // What a handler leaves running may fail while a later one has its turn, and must not count against that one.
  const culprit = handlers.length > 1 ? asyncStorage<number>() : undefined;
  const isEarlierHandler = (): boolean => (culprit?.getStore() ?? outcomes.length) < outcomes.length;
  let hasStrayError = false;
  process.on("uncaughtException", () => {
    if (isEarlierHandler()) return;
    hasStrayError = true;
    guard.stopWaiting();
  });
  const checkpoint = (...more: Outcome[]): Checkpoint => {
    const { waiting, reply } = hook.step(handlers, [...outcomes, ...more]);
    return { reply, progress: waiting.length > 0 ? { due, outcomes: [...outcomes, ...more] } : undefined };
  };

  for (;;) {
    const step = hook.step(handlers, outcomes);
    const [next, ...later] = step.waiting.map((index) => handlers[index]!);
    if (!next) return guard.finish(step.reply);
    hasStrayError = false;
    const timedOut = checkpoint(TIMED_OUT);
    const unfinished = checkpoint(UNFINISHED);
    const onExit = (): Checkpoint => (isEarlierHandler() ? checkpoint() : unfinished);
    const allow = (ms: number): void => guard.expect(Date.now() + timeFor(ms, later, due), timedOut, onExit);
    allow(timeoutOf(next) + LOAD_MS);
    const limits = { timeoutMs: timeFor(timeoutOf(next), later, due), onLoaded: () => allow(timeoutOf(next)) };
    const work = (): Promise<Outcome> => attempt(hook, next, step, { ...sources, ...limits });
    const outcome = await (culprit ? culprit.run(outcomes.length, work) : work());
    outcomes.push(hasStrayError ? { failure: "threw an error", ...outcome } : outcome);
  }
}
