// Words the reply for a host. The manifest has a template for each thing that handlers can say.

import type { EventProtocol, HookProtocol, ReplyCase } from "../generated/calls.js";
import { isObject, own, print, type Members } from "./json.js";
import { joined, type Response } from "./response.js";

/** A reply that starts with this is a denial for a host that knows no other: exit status 2, and the rest on stderr. */
export const BY_STATUS = "\u0002";

export interface Reply {
  stdout: string;
  /** These say what the host will do differently from what the handlers said. */
  losses: string[];
  /** These say why handlers failed. */
  failures: string[];
}

/** `isApplied` is false where the host would ignore part of the new input. */
export function writeReply(protocol: HookProtocol, event: EventProtocol, said: Response, isApplied = true): Reply {
  const { template, defaultReason, explanation, asContext, losses = [] } = event.replies[caseOf(said, isApplied)] ?? {};
  const given = said.reason?.trim() ? said.reason : undefined;
  const reason = given && explanation ? `${given} (${explanation})` : (given ?? explanation ?? defaultReason);
  const text = asContext ? joined(reason, said.additionalContext) : said.additionalContext;
  const context = text === undefined ? undefined : event.replies.context;
  const values = { "<reason>": reason, "<context>": text, "<input>": said.updatedInput, "<message>": said.message };
  const unshown = said.message && !protocol.message ? [`On ${protocol.host}, \`message\` is ignored.`] : [];
  const allLosses = [...losses, ...(context?.losses ?? []), ...unshown];
  if (typeof template === "string")
    return { stdout: `${BY_STATUS}${reason}`.toWellFormed(), losses: allLosses, failures: [] };
  const parts = [template, context?.template, said.message && protocol.message].filter(Boolean);
  const whole = merged((protocol.native && said.native) ?? {}, fill(parts.reduce(merged, {}), values)) as Members;
  const stdout = Object.keys(whole).length === 0 ? protocol.silence : print(whole);
  return { stdout, losses: allLosses, failures: [] };
}

function caseOf({ decision, updatedInput }: Response, isApplied: boolean): ReplyCase {
  if (decision === "deny" || !updatedInput) return decision ?? "nothing";
  if (!isApplied) return "partialRewrite";
  return decision ? `${decision}Rewrite` : "rewrite";
}

function merged(base: unknown, more: unknown): unknown {
  if (!isObject(base) || !isObject(more)) return more;
  return { ...base, ...mapValues(more, (value, key) => merged(base[key], value)) };
}

/** What was filled in is never searched again, so a handler's text stays text. */
function fill(template: unknown, values: Members): unknown {
  if (typeof template === "string") return own(values, template) ?? template;
  return isObject(template) ? mapValues(template, (member) => fill(member, values)) : template;
}

function mapValues(members: Members, map: (value: unknown, key: string) => unknown): Members {
  return Object.fromEntries(Object.entries(members).map(([key, value]) => [key, map(value, key)]));
}
