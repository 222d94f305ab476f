// Answers a host that has run a hook's saved command.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { HookEventName } from "../../index.js";
import { codeOf, messageOf } from "../api/errors.js";
import type { HookProtocol, Protocol } from "../generated/calls.js";
import { answer, Guard, RESUME_VARIABLE, takeVariable, type Checkpoint, type Progress } from "./guard.js";
import { Hook, hooksOf, TIMED_OUT, timeoutOf, UNFINISHED } from "./hook.js";
import { first, parse, type Members } from "./json.js";
import { load } from "./load.js";
import type { Handler, Manifest, Start } from "./manifest.js";
import { parsePayload } from "./payload.js";
import type { Outcome } from "./response.js";
import { log, readInput } from "./streams.js";

/** A handler may have to run in a new process, so each gets this much more of the time that is shared out. */
const RESTART_MS = 500;
const MISSING = ["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"];
export const SILENCE = { stdout: "", failures: [] };

export const dueIn = (deadlineMs: number): number => Math.floor(Date.now() + deadlineMs - process.uptime() * 1000);
export const argsOf = ({ folder, verb, host, rest }: Start): string[] => [join(folder, "run.cjs"), verb, host, ...rest];

export async function serveHook(start: Start, protocol: Protocol): Promise<never> {
  const event = start.rest[0] as HookEventName;
  const saved = start.manifest.hooks?.[event];
  if (!saved) return answer(SILENCE);
  const { payload, ...progress } = await readCall(dueIn(saved.deadlineMs));
  const { hook, sender, raw } = readHook(start, protocol, payload);
  if (raw && isLeftToOthers(start, sender, raw)) return answer(SILENCE);
  const { waiting, reply } = hook.step(saved.handlers, progress.outcomes);
  if (waiting.length === 0) return answer(reply);

  const guard = new Guard(argsOf(start), payload);
  guard.expect(progress.due, { reply });
  process.on("uncaughtException", (error) => console.error(error));
  try {
    return await runHandlers(hook, hooksOf(await load(start), event), progress, guard);
  } catch (error) {
    const isMissing = MISSING.includes(codeOf(error) ?? "");
    if (isMissing) log(messageOf(error));
    else console.error(error);
    return guard.finish(isMissing ? hook.step([], []).reply : reply);
  }
}

async function readCall(due: number): Promise<Progress & { payload: string }> {
  if (!takeVariable(RESUME_VARIABLE)) return { due, outcomes: [], payload: await readInput(due) };
  const input = await readInput(due, { toEnd: true });
  const end = input.indexOf("\n");
  return { ...(JSON.parse(input.slice(0, end)) as Progress), payload: input.slice(end + 1) };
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
  const { connector: connectorId, servers = [] } = manifest;
  const call = { connectorId, event, protocol: sender, payload, servers, projectDir: projectDir ?? named };
  return { hook: new Hook(call, raw), sender, raw };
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

async function runHandlers(
  hook: Hook,
  handlers: ReturnType<typeof hooksOf>,
  { due, outcomes }: Progress,
  guard: Guard,
): Promise<never> {
  const { AsyncLocalStorage } = require("node:async_hooks") as typeof import("node:async_hooks");
  // What a handler leaves running may fail while a later one has its turn, and must not count against that one.
  const culprit = new AsyncLocalStorage<number>();
  const isEarlierHandler = (): boolean => (culprit.getStore() ?? outcomes.length) < outcomes.length;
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
    const onExit = (): Checkpoint => (isEarlierHandler() ? checkpoint() : checkpoint(UNFINISHED));
    guard.expect(Date.now() + timeFor(next, later, due - Date.now()), checkpoint(TIMED_OUT), onExit);
    const outcome = await culprit.run(outcomes.length, () => hook.attempt(next, step, console.error));
    outcomes.push(hasStrayError ? { failure: "threw an error", ...outcome } : outcome);
  }
}

/** Where the time that is left is too short for every handler's limit, each gets its share. */
function timeFor(next: Handler, later: Handler[], leftMs: number): number {
  const wanted = timeoutOf(next);
  const total = later.reduce((sum, handler) => sum + timeoutOf(handler) + RESTART_MS, wanted);
  return Math.min(wanted, (leftMs * wanted) / total);
}
