// Takes one event through its handlers. It calls none itself: each step names the next, and the reply so far.

import { isDeepStrictEqual } from "node:util";
import type { HookEventName } from "../../index.js";
import { messageOf } from "../api/errors.js";
import type { EventProtocol, HookProtocol } from "../generated/calls.js";
import { own, type Members } from "./json.js";
import type { Handler } from "./manifest.js";
import { matches } from "./matcher.js";
import { renamed } from "./names.js";
import { hostInput, parsePayload, readEvent, type Event } from "./payload.js";
import { writeReply, type Reply } from "./reply.js";
import { combine, outcomeOf, type Outcome, type Response } from "./response.js";

export const UNFINISHED: Outcome = { failure: "did not finish" };
export const TIMED_OUT: Outcome = { failure: "timed out" };

export type HandlerFunction = (event: Members) => unknown;

export interface HookCall {
  connectorId: string;
  event: HookEventName;
  protocol: HookProtocol;
  payload: string;
  servers: string[];
  references?: Record<string, string>;
  projectDir?: string;
}

export interface Step {
  /** These are the indexes of the handlers that fit and have yet to run. With none, the reply is final. */
  waiting: number[];
  /** The host gets this if no further handler ends. */
  reply: Reply;
  /** This is the tool's input as the earlier handlers left it, if they changed it. */
  toolInput?: Members;
}

export class Hook {
  private readonly rules: EventProtocol;
  /** This is the event as it came, or why it cannot be read. No handler gets this copy. */
  readonly original: Event | string;

  constructor(
    readonly call: HookCall,
    raw?: Members,
  ) {
    this.rules = call.protocol.events[call.event]!;
    try {
      this.original = this.read(raw ?? parsePayload(call.payload));
    } catch (error) {
      this.original = error instanceof RangeError ? "the host's input is nested too deeply" : messageOf(error);
    }
  }

  /** Handlers run in order, each on the input as the earlier ones left it, until one denies. */
  step(handlers: Handler[], outcomes: Outcome[]): Step {
    if (typeof this.original === "string") return this.unreadable(handlers, this.original);
    const { fields, names } = this.original;
    const fitting = [...handlers.keys()].filter((index) => matches(handlers[index]!.matcher, names));
    const failures: string[] = [];
    let said: Response = {};
    let count = 0;
    for (const index of fitting) {
      const { response = {}, failure } = outcomes[count++] ?? UNFINISHED;
      const isSame =
        response.updatedInput && isDeepStrictEqual(response.updatedInput, said.updatedInput ?? fields["toolInput"]);
      said = combine(said, isSame || !fields["toolInput"] ? { ...response, updatedInput: undefined } : response);
      if (failure) failures.push(this.sentence(failure));
      // A handler that keeps failing must not keep the agent from ever stopping.
      const deniesNow = failure && handlers[index]!.denyOnError && fields["stopHookActive"] !== true;
      if (deniesNow && said.decision !== "deny") said = combine(said, { decision: "deny", reason: failures.at(-1) });
      if (said.decision === "deny") break;
    }
    const waiting = count > outcomes.length ? fitting.slice(outcomes.length) : [];
    // Most handlers say nothing. Unless the host has a reply for that case, no template has to be filled in.
    const needsTemplate = this.rules.replies.nothing ?? Object.values(said).some(Boolean);
    const reply = needsTemplate ? this.reply(said, this.original) : { stdout: this.call.protocol.silence, losses: [] };
    return { waiting, reply: { ...reply, failures }, toolInput: said.updatedInput };
  }

  /** Calls a handler on a copy of the event that is all its own. */
  async attempt(handler: HandlerFunction, { toolInput }: Step, onError: (error: unknown) => void): Promise<Outcome> {
    try {
      const { fields } = this.read(parsePayload(this.call.payload));
      if (toolInput) fields["toolInput"] = structuredClone(toolInput);
      return outcomeOf(await handler(fields));
    } catch (error) {
      onError(error);
      return { failure: "threw an error" };
    }
  }

  private read(raw: Members): Event {
    const { protocol, servers, event, connectorId } = this.call;
    const { fields, names } = readEvent(protocol, event, raw, servers);
    const projectDir = this.call.projectDir ?? fields["projectDir"] ?? fields["cwd"];
    const context = { ...(projectDir !== undefined && { projectDir }), event, host: protocol.host, connectorId, raw };
    return { fields: { ...fields, ...context }, names };
  }

  private reply(written: Response, { fields, names }: Event): Reply {
    const { protocol, references } = this.call;
    const said = { ...written };
    for (const key of ["reason", "additionalContext", "message"] as const) said[key] = renamed(said[key], references);
    if (!said.updatedInput) return writeReply(protocol, this.rules, said);
    const forHost = (input: Members) => hostInput(protocol, names[0]!, input);
    const [before, updatedInput] = [forHost(fields["toolInput"] as Members), forHost(said.updatedInput)];
    const applied = own(protocol.appliedKeys, names.at(-1)!);
    const isKept = (key: string) =>
      applied?.includes(key) !== false || isDeepStrictEqual(before[key], updatedInput[key]);
    const isApplied = Object.keys({ ...before, ...updatedInput }).every(isKept);
    return writeReply(protocol, this.rules, { ...said, updatedInput }, isApplied);
  }

  /** No matcher can be tried, so every handler has failed. */
  private unreadable(handlers: Handler[], cause: string): Step {
    const failure = this.sentence(`could not run: ${cause}`);
    const said: Response = handlers.some((it) => it.denyOnError) ? { decision: "deny", reason: failure } : {};
    return { waiting: [], reply: { ...writeReply(this.call.protocol, this.rules, said), failures: [failure] } };
  }

  private sentence(failure: string): string {
    return `The ${this.call.event} hook of "${this.call.connectorId}" ${failure}.`;
  }
}
