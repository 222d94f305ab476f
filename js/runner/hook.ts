// Calls the handlers that the core names, one at a time. The core reads the payload and writes the reply.

import type { Connector, HookDef } from "../../index.js";
import type * as calls from "../generated/calls.js";
import type { HandlerOutcome, HookReply, HookStep } from "../generated/calls.js";
import { call } from "../api/native.js";

/** An event is what stays the same while its handlers run. */
export type HookCall = Omit<calls.HookCall, "handlers" | "outcomes">;
export type Handler = calls.HookCall["handlers"][number];

type AnyEvent = Parameters<HookDef["handler"]>[0];

/** How the runner takes part. A simulation has no deadline, and no process to guard. */
export interface Watch {
  /** Before each handler. Returns the time that it may take. */
  before(fallback: HookReply, timeoutMs: number): number;
  timedOut(): void;
  threw(error: unknown): void;
}

export function step(hookCall: HookCall, handlers: Handler[], outcomes: HandlerOutcome[] = []): HookStep {
  return call("hookStep", { ...hookCall, handlers, outcomes });
}

export async function runHook(connector: Connector, hookCall: HookCall, watch: Watch): Promise<HookReply> {
  const hooks = [connector.hooks?.[hookCall.event] ?? []].flat() as HookDef[];
  const handlers = hooks.map(({ matcher, timeoutMs, onError }) => ({
    matcher,
    timeoutMs,
    denyOnError: onError === "deny",
  }));
  const outcomes: HandlerOutcome[] = [];
  for (;;) {
    const { next, reply } = step(hookCall, handlers, outcomes);
    if (!next) return reply;
    outcomes.push(
      await attempt(hooks[next.index]!, next.event as AnyEvent, watch.before(reply, next.timeoutMs), watch),
    );
  }
}

/** The error's own text stays out of the outcome, which may reach the model: it can hold a secret. */
async function attempt(hook: HookDef, event: AnyEvent, timeoutMs: number, watch: Watch): Promise<HandlerOutcome> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<HandlerOutcome>((resolve) => {
    timer = setTimeout(() => {
      watch.timedOut();
      resolve("timed-out");
    }, timeoutMs);
  });
  const returned = async () => ({ returned: JSON.stringify(await hook.handler(event)) ?? "null" });
  try {
    return await Promise.race([timeUp, returned()]);
  } catch (error) {
    watch.threw(error);
    return "threw";
  } finally {
    clearTimeout(timer);
  }
}
