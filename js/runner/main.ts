// What a saved command ends up in. src/handlers/run.cjs of any earlier release may call `main`, so its argument is frozen.

import { pathToFileURL } from "node:url";
import type { Connector, HookEventName, HostId } from "../../index.js";
import { codeOf, messageOf } from "../api/errors.js";
import type { HookReply } from "../generated/calls.js";
import { runHook, step, type Handler } from "./hook.js";
import { renderStatusline } from "./statusline.js";
import { call } from "../api/native.js";

interface Start {
  verb: string;
  host: HostId;
  /** The event, or the action's id and its flags. */
  rest: string[];
  /** See crates/launcher/src/manifest.rs. */
  manifest: {
    connector: string;
    hooks?: Record<string, { deadlineMs: number; handlers: Handler[] }>;
    statusline?: { deadlineMs: number };
    servers?: string[];
    muted?: string[];
  };
  module: string;
  folder: string;
  projectDir?: string;
}

/** Lets a handler's own timer fire first, so that the handlers after it still run. */
const GRACE_MS = 250;
/** For the author's listeners to the process's exit. */
const EXIT_MS = 500;
const MISSING = ["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"];

export function main(start: Start): void {
  if (process.env["AGENT_CONNECTOR_PROBE"]) runInteractive(probe(start));
  else if (start.verb === "action") runInteractive(action(start));
  else answer(start.verb === "hook" ? hook : statusline, start);
}

async function hook(start: Start): Promise<string> {
  const { host, manifest, folder, projectDir } = start;
  const event = start.rest[0] as HookEventName;
  const saved = manifest.hooks?.[event];
  if (!saved) return "";
  const { connector: connectorId, servers, muted } = manifest;
  const unread = { connectorId, host, event, servers, muted, folder, projectDir, payload: "" };
  const left = () => timeLeft(saved.deadlineMs);
  setFallbackReply(step(unread, saved.handlers).reply.stdout, left());

  const hookCall = { ...unread, payload: call("readPayload", null) };
  const { next, reply } = step(hookCall, saved.handlers);
  if (!next) return logged(reply);
  setFallbackReply(reply.stdout, left());

  const connector = await load(start).catch((error: unknown) => {
    if (!MISSING.includes(codeOf(error) ?? "")) throw error;
    log(messageOf(error));
  });
  if (!connector) return step(hookCall, []).reply.stdout;
  const final = await runHook(connector, hookCall, {
    before(fallback, timeoutMs) {
      const allowed = Math.min(timeoutMs, left());
      setFallbackReply(fallback.stdout, allowed + GRACE_MS);
      return allowed;
    },
    timedOut: () => call("abandonChildren", null),
    threw: (error) => console.error(error),
  });
  return logged(final);
}

async function statusline(start: Start): Promise<string> {
  if (!start.manifest.statusline) return "";
  setFallbackReply("", timeLeft(start.manifest.statusline.deadlineMs));
  const payload = call("readPayload", null);
  return renderStatusline(await load(start), { host: start.host, payload, projectDir: start.projectDir });
}

async function action(start: Start): Promise<string | undefined> {
  const [id = "", ...flags] = start.rest;
  const { host, projectDir = process.cwd() } = start;
  const asking = { yes: flags.includes("--yes"), interactive: Boolean(process.stdin.isTTY) };
  const { runAction } = await import("./action.js");
  return runAction(await load(start), id, { host, projectDir, ...asking });
}

async function probe(start: Start): Promise<string> {
  const connector = await load(start);
  const [name = ""] = start.rest;
  if (start.verb === "action") (await import("./action.js")).findAction(connector, name);
  else if (!(start.verb === "hook" ? connector.hooks?.[name as HookEventName] : connector.statusline)) {
    throw new Error(`${start.module} no longer has this handler. Install the connector again.`);
  }
  // A module that does not call defineConnector has not loaded the addon yet.
  call("hostIds", [start.host]);
  return "ok";
}

async function load({ module, manifest }: Start): Promise<Connector> {
  const exported = ((await import(pathToFileURL(module).href)) as { default?: { default?: unknown } }).default;
  // A module compiled to CommonJS has its default export one level down.
  const connector = (exported?.default ?? exported) as Connector | undefined;
  if (connector?.id === manifest.connector) return connector;
  throw new Error(`The default export of ${module} is not the connector "${manifest.connector}".`);
}

/** For a host. However the process ends, it prints the last reply that was set, and its status is 0. */
function answer(work: (start: Start) => Promise<string>, start: Start): void {
  const give = () => {
    try {
      call("giveReply", null);
    } catch {
      // The addon is missing, so there is no reply.
      process.exitCode = 0;
    }
  };
  const fail = (error: unknown) => {
    console.error(error);
    process.exit();
  };
  process.on("exit", give).on("uncaughtException", fail);
  // On other systems the addon redirects the descriptor itself.
  if (process.platform === "win32") Object.defineProperty(process, "stdout", { get: () => process.stderr });
  work(start)
    .then((reply) => {
      setFallbackReply(reply, EXIT_MS);
      // Last in line, since it does not return.
      process.off("exit", give).on("exit", give).exit();
    })
    .catch(fail);
}

/** For a person. The process ends even if the author's code leaves something open. */
function runInteractive(work: Promise<string | undefined>): void {
  work.then(
    (message) => process.stdout.write(message ? `${message}\n` : "", () => process.exit(0)),
    (error: unknown) => process.stderr.write(`${messageOf(error)}\n`, () => process.exit(1)),
  );
}

function setFallbackReply(reply: string, withinMs: number): void {
  call("setFallbackReply", { reply, withinMs });
}

function timeLeft(deadlineMs: number): number {
  return Math.max(0, Math.floor(deadlineMs - process.uptime() * 1000));
}

function logged({ stdout, failures }: HookReply): string {
  failures.forEach(log);
  return stdout;
}

function log(message: string): void {
  console.error(`agent-connector: ${message}`);
}
