// Turns a host's payload into the event that a handler gets, in Claude Code's names.

import { basename } from "node:path";
import type { HookEventName } from "../../index.js";
import type { HookProtocol } from "../generated/calls.js";
import { first, isObject, own, parse, type Members } from "./json.js";

export interface Event {
  fields: Members;
  /** A matcher may use any of these names of the tool, source or trigger. Claude Code's is first, the host's last. */
  names: string[];
}

/** Hosts have words of their own on these events, and these are Claude Code's. The first stands for any other. */
const WORDS: Partial<Record<HookEventName, string[]>> = {
  SessionStart: ["startup", "resume", "clear", "compact"],
  PreCompact: ["auto", "manual"],
  PostCompact: ["auto", "manual"],
};
/** Every event has these fields before its own. */
const COMMON_FIELDS = ["sessionId", "cwd", "projectDir"];

export function parsePayload(text: string): Members {
  let payload: unknown;
  try {
    payload = parse(text);
  } catch {
    // The parser's own message quotes the text, which may hold a secret.
    throw new Error("the host's input is not JSON");
  }
  if (isObject(payload)) return payload;
  throw new Error("the host's input is not a JSON object");
}

/** Each field gets the type that types/handlers.d.ts promises. */
export function readEvent(protocol: HookProtocol, event: HookEventName, raw: Members, servers: string[]): Event {
  const [wanted, fields]: [string[], Members] = [protocol.events[event]!.fields, {}];
  for (const field of wanted) {
    // Some hosts send empty text for a folder that they do not know.
    const isKnown = (pointer: string): boolean => !COMMON_FIELDS.includes(field) || first(raw, [pointer]) !== "";
    const found = first(raw, protocol.payload[field]?.filter(isKnown));
    if (field === "toolInput") fields[field] = toolInput(found);
    else if (field === "stopHookActive") fields[field] = found === true || (typeof found === "number" && found > 0);
    else if (typeof found === "string") fields[field] = found;
    else if (field === "toolName") throw new Error("the host's input names no tool");
    else if (found !== undefined) fields[field] = textOfParts(found) ?? JSON.stringify(found);
    else if (field === "prompt" || field === "toolOutput") fields[field] = "";
  }
  const { toolName, toolInput: input } = fields as { toolName?: string; toolInput: Members };
  if (toolName === undefined) return { fields, names: wordsOf(event, fields[wanted[COMMON_FIELDS.length] ?? ""]) };
  const names = [...ourNames(protocol, toolName, input, servers), toolName];
  const name = names[0]!;
  return { fields: { ...fields, toolName: name, toolInput: renamed(input, inputKeys(protocol, name)) }, names };
}

/** Some hosts send a text as a list of parts. */
function textOfParts(value: unknown): string | undefined {
  const texts = Array.isArray(value)
    ? value.map((part: unknown) => isObject(part) && part["text"]).filter((it) => typeof it === "string")
    : [];
  return texts.length > 0 ? texts.join("\n") : undefined;
}

function wordsOf(event: HookEventName, value: unknown): string[] {
  const [words, given] = [WORDS[event], typeof value === "string" && value ? [value] : []];
  if (words) return [words.find((word) => word === value) ?? words[0]!, ...given];
  return event === "FileChanged" ? given.map((path) => basename(path)) : given;
}

/** Returns a tool's input with the host's keys again. */
export function hostInput(protocol: HookProtocol, tool: string, input: Members): Members {
  return renamed(
    input,
    inputKeys(protocol, tool).map(([theirs, ours]) => [ours, theirs]),
  );
}

/** Some hosts send the input as JSON text, and some tools take plain text. */
function toolInput(found: unknown): Members {
  if (found === undefined) return {};
  try {
    const input = typeof found === "string" ? parse(found) : found;
    if (isObject(input)) return input;
  } catch {
    // It is plain text.
  }
  return { input: found };
}

function ourNames(protocol: HookProtocol, tool: string, input: Members, servers: string[]): string[] {
  const split = own(protocol.splitTools, tool);
  const chosen = split && typeof input[split.key] === "string" && own(split.tools, input[split.key] as string);
  return chosen ? [chosen] : (own(protocol.tools, tool) ?? mcpName(protocol.mcpTool, tool, servers));
}

function mcpName(form: string | undefined, tool: string, servers: string[]): string[] {
  const [prefix, separator] = form?.endsWith("<tool>") ? form.replace("<tool>", "").split("<server>") : [];
  if (prefix === undefined || separator === undefined || !tool.startsWith(prefix)) return [];
  const both = tool.slice(prefix.length);
  // Some hosts write a hyphen in a server's name as an underscore.
  const isFirst = (name: string): boolean =>
    [name, name.replaceAll("-", "_")].some((it) => both.startsWith(it + separator));
  const known = servers.filter(isFirst).sort((a, b) => b.length - a.length);
  // Without a prefix or a long separator, another server's `docs_search` looks just like a built-in tool.
  const isRecognisable =
    !tool.startsWith("mcp__") && (prefix !== "" || separator.length > 1) && both.includes(separator);
  const server = known[0] ?? (isRecognisable ? both.slice(0, both.indexOf(separator)) : undefined);
  return server === undefined ? [] : [`mcp__${server}__${both.slice(server.length + separator.length)}`];
}

function inputKeys(protocol: HookProtocol, tool: string): [string, string][] {
  return Object.entries(own(protocol.inputs, tool) ?? {}) as [string, string][];
}

/** A renamed key wins over one that had that name already, since the tool acts on the former. */
function renamed(input: Members, keys: [string, string][]): Members {
  const result = { ...input };
  for (const [from, to] of keys.filter(([key]) => Object.hasOwn(input, key))) {
    result[to] = input[from];
    delete result[from];
  }
  return result;
}
