// Runs one handler of any kind: a function in the definition, a module, or a command.

import { join } from "node:path";
import type { Connector, ConnectorConfig, HookDef, HookEventName } from "../../index.js";
import { runCommand, type CommandPlace } from "./command.js";
import { TIMED_OUT, type HandlerFunction, type Hook, type Step } from "./hook.js";
import { defaultExport } from "./load.js";
import type { CommandRun, Handler, Run } from "./manifest.js";
import { withFolders } from "./plugin.js";
import type { Reply } from "./reply.js";
import type { Outcome } from "./response.js";

const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000;
/** A handler may have to run in a new process, so each gets this much more of the time that is shared out. */
const RESTART_MS = 500;

/** This says where a connector's handlers are. */
export interface Sources extends CommandPlace {
  /** Resolves to nothing while the connector's dependencies are not installed. */
  connector(): Promise<Connector | undefined>;
  onError(error: unknown): void;
}

/** Returns the functions that the definition has for an event now, which may be newer than the manifest. */
export function hooksOf(connector: Connector, event: HookEventName): Handler[] {
  return listOf(connector, event).flatMap(({ handler, matcher, timeoutMs, onError }, index) =>
    typeof handler === "function"
      ? [{ matcher, timeoutMs, denyOnError: onError === "deny", run: { variant: null, index } }]
      : [],
  );
}

function listOf(content: Pick<ConnectorConfig, "hooks"> | undefined, event: HookEventName): HookDef[] {
  return [content?.hooks?.[event] ?? []].flat() as HookDef[];
}

/** A command keeps to `timeoutMs` by itself. The caller holds a function to it, from `onLoaded` on. */
export function attempt(
  hook: Hook,
  { run }: Handler,
  step: Step,
  { timeoutMs, onLoaded, ...sources }: Sources & { timeoutMs: number; onLoaded?(): void },
): Promise<Outcome> {
  if ("command" in run!) return runCommand(run, hook, step, sources, timeoutMs);
  const call: HandlerFunction = async (event) => {
    if ("context" in run!) return { additionalContext: withFolders(run.context, hook.call.connectorId, sources) };
    const handler = await functionOf(run!, hook.call.event, sources);
    onLoaded?.();
    return handler(event);
  };
  return hook.attempt(call, step, sources.onError);
}

async function functionOf(run: Exclude<Run, CommandRun | { context: string }>, event: HookEventName, sources: Sources) {
  if ("module" in run) {
    const handler = await defaultExport(join(sources.root, run.module));
    if (typeof handler === "function") return handler as HandlerFunction;
    throw new Error(`The default export of ${run.module} is not a function.`);
  }
  const connector = await sources.connector();
  if (!connector) return () => undefined;
  const hook = listOf(run.variant === null ? connector : connector.variants?.[run.variant], event)[run.index];
  return (given: unknown) => hook!.handler(given as never);
}

/** Runs the handlers with no watchdog. That is enough for commands, and for a test. */
export async function runPlainly(
  hook: Hook,
  handlers: Handler[],
  sources: Sources,
  { due = Infinity, outcomes = [] as Outcome[] } = {},
): Promise<Reply> {
  for (;;) {
    const step = hook.step(handlers, outcomes);
    const [next, ...later] = step.waiting.map((index) => handlers[index]!);
    if (!next) return step.reply;
    const timeoutMs = timeFor(timeoutOf(next), later, due);
    let timer: NodeJS.Timeout | undefined;
    const outcome = await new Promise<Outcome>((resolve) => {
      const onLoaded = (): void => void (timer = setTimeout(resolve, timeoutMs, TIMED_OUT));
      void attempt(hook, next, step, { ...sources, timeoutMs, onLoaded }).then(resolve);
    });
    clearTimeout(timer);
    outcomes.push(outcome);
  }
}

export function timeoutOf({ timeoutMs = DEFAULT_TIMEOUT_MS, run }: Handler): number {
  return (run as CommandRun | undefined)?.background ? RESTART_MS : Math.min(timeoutMs, MAX_TIMEOUT_MS);
}

/** Where the time that is left is too short for every handler's limit, each gets its share. */
export function timeFor(wantedMs: number, later: Handler[], due: number): number {
  const total = later.reduce((sum, handler) => sum + timeoutOf(handler) + RESTART_MS, wantedMs);
  return Math.min(wantedMs, ((due - Date.now()) * wantedMs) / total);
}
