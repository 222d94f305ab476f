// This is the runner. `npm run build` bundles it into src/handlers/run.cjs, which install puts beside the manifests.
// It may import nothing but Node's own modules, since it also runs where this package is not installed.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import type { HookEventName, HostId } from "../../index.js";
import { messageOf } from "../api/errors.js";
import type { Protocol } from "../generated/calls.js";
import { findAction, runAction } from "./action.js";
import { takeOver } from "./addon.js";
import { isObject, parse } from "./json.js";
import { defaultExport, load, packageRunner } from "./load.js";
import { isInline, type Handler, type Manifest, type Start } from "./manifest.js";
import { readHook, serveHook } from "./serve-hook.js";
import { startInPlugin, startInProject } from "./server.js";
import { serveStatusline } from "./statusline.js";
import { log, readInput } from "./streams.js";
import { watch } from "./thread.js";

export { hooksOf, runPlainly } from "./handlers.js";
export { Hook } from "./hook.js";

const PROBE_INPUT_MS = 5000;
const isProbe = (): boolean => Boolean(process.env["AGENT_CONNECTOR_PROBE"]);

export function run(start: Start, protocol: Protocol): void {
  if (isProbe()) runInteractive(probe(start, protocol));
  else if (start.verb === "action") runInteractive(action(start));
  else void (start.verb === "hook" ? serveHook : serveStatusline)(start, protocol);
}

function main([verb = "", ...words]: string[]): void {
  if (verb === "watch") return watch();
  if (verb === "take-over") return takeOver(words);
  if (verb === "exec") return startInProject(__dirname, words);
  if (verb === "start") return startInPlugin(__dirname, words);
  const [host, ...rest] = words;
  // A host must go on whatever is wrong here, so only a person or doctor gets a failing status.
  const isWatched = verb === "action" || isProbe();
  try {
    const manifest = readManifest(join(__dirname, `${host}.json`));
    const projectDir = manifest.launcher || manifest.plugin ? undefined : join(__dirname, "..", "..", "..");
    const file = (manifest.module && findModule(manifest, projectDir)) ?? "";
    const handlers = handlersOf({ verb, rest, manifest });
    if (!file && handlers.every(isInline) && !isWatched) return;
    if (!file && (handlers.length === 0 || handlers.some(isInline)) && isWatched) {
      throw new Error(`${manifest.package ?? manifest.module} is not installed. Install the dependencies.`);
    }
    const start = { verb, host: host as HostId, rest, manifest, module: file, folder: __dirname, projectDir };
    if (manifest.protocol) run(start, manifest.protocol);
    // A manifest of the first release stays until an install names its host, and only the package can read it.
    else packageRunner(start).main(start);
  } catch (error) {
    log(messageOf(error).split("\n")[0]!);
    if (isWatched) process.exitCode = 1;
  }
}

function handlersOf({ verb, rest, manifest }: Pick<Start, "verb" | "rest" | "manifest">): Handler[] {
  return (verb === "hook" && manifest.hooks?.[rest[0]!]?.handlers) || [];
}

function readManifest(path: string): Manifest {
  try {
    const manifest = parse(readFileSync(path, "utf8"));
    if (isObject(manifest) && typeof manifest["module"] === "string") return manifest as unknown as Manifest;
  } catch {
    // The message is the same for every kind of damage.
  }
  throw new Error(`${path} is missing or damaged, so nothing was run. Install the connector again, with force.`);
}

/** The first three of Node's search folders lie inside `.agent-connector/`. */
function findModule({ package: name, module: inside }: Manifest, projectDir: string | undefined): string | undefined {
  const roots = name ? module.paths.slice(3).map((folder) => join(folder, name)) : [projectDir];
  const found = roots.map((root) => (root ? join(root, inside) : inside)).find(existsSync);
  return found && realpathSync(found);
}

async function action(start: Start): Promise<string | undefined> {
  const [id = "", ...flags] = start.rest;
  const { host, projectDir = process.cwd() } = start;
  const asking = { yes: flags.includes("--yes"), interactive: Boolean(process.stdin.isTTY) };
  return runAction(await load(start), id, { host, projectDir, ...asking });
}

/** Does all but call a handler. For a hook, it tells doctor what a handler would have got. */
async function probe(start: Start, protocol: Protocol): Promise<string> {
  const [name = ""] = start.rest;
  const payload = start.verb === "hook" ? await readInput(Date.now() + PROBE_INPUT_MS) : "";
  const handlers = handlersOf(start);
  for (const { run: how } of handlers)
    if (how && "module" in how) await defaultExport(join(start.folder, "files", how.module));
  if (start.verb !== "hook" || handlers.some(isInline)) {
    const connector = await load(start);
    const contents = [connector, ...(connector.variants ?? [])];
    if (start.verb === "action") findAction(connector, name);
    else if (
      !(start.verb === "hook" ? contents.some((it) => it.hooks?.[name as HookEventName]) : connector.statusline)
    ) {
      throw new Error(`${start.module} no longer has this handler. Install the connector again.`);
    }
  }
  if (start.verb !== "hook") return "ok";
  const { original } = readHook(start, protocol, payload).hook;
  return `\n${JSON.stringify(typeof original === "string" ? { problem: original } : original.fields)}\nok`;
}

/** The process ends even if the author's code leaves something open. */
function runInteractive(work: Promise<string | undefined>): void {
  const end = (stream: NodeJS.WriteStream, status: number, text = ""): boolean =>
    stream.write(text && `${text}\n`, () => process.exit(status));
  work.then(
    (message) => end(process.stdout, 0, message),
    (error: unknown) => end(process.stderr, 1, messageOf(error)),
  );
}

// A project's command requires this file. The package's own copy has another name, and is only a library.
if (require.main === module) main(process.argv.slice(2));
else if (basename(__filename) === "run.cjs") main(process.argv.slice(1));
