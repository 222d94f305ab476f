// Turns parsed flags into what a verb works with.

import { resolve } from "node:path";
import type { Context, HostId, Scope, Surface } from "../../index.js";
import { writes } from "../api/reports.js";
import { SURFACES } from "../generated/surfaces.js";
import { chosenConnector, importConnector } from "./connector.js";
import { briefLines, reportLines } from "./report/report.js";
import { print, terminal, write } from "./terminal.js";
import { usageError, type Call } from "./verb.js";

export const SCOPES: Scope[] = ["project", "user", "local"];

/** With --strict, these codes fail a check too. Each says that a file is not as the definition has it. */
const DRIFT = ["edited", "missing", "file-missing", "foreign", "conflict"];

/** Finding something gone that was to go anyway is no drift. */
export function isDrift({ code, action, status }: { code: string; action?: string; status?: string }): boolean {
  return DRIFT.includes(code) && action !== "skip" && status !== "pass";
}

export interface Program {
  name: string;
  /** This is the connector's module, in an author's own command. */
  module?: string;
}

export function makeCall(program: Program, operands: string[], flags: Call["flags"]): Call {
  const context = contextOf(flags);
  const show: Call["show"] = (value, text) => {
    if (flags.json) write(`${JSON.stringify(value, null, 2)}\n`);
    else print(text());
  };
  const detail = { diffs: Boolean(flags["dry-run"]), files: Boolean(flags.check), verbose: Boolean(flags.verbose) };
  const writeOptions = { ...context, dryRun: Boolean(flags["dry-run"] || flags.check), force: Boolean(flags.force) };
  return {
    program: program.name,
    branded: program.module !== undefined,
    operands,
    flags,
    context,
    writeOptions,
    get interactive() {
      return !flags.yes && !flags.json && Boolean(terminal() && process.stdin.isTTY);
    },
    async connector() {
      const connector = await (program.module
        ? importConnector(program.module)
        : chosenConnector(flags.connector as string | undefined, context));
      if (connector.scope) writeOptions.scope = context.scope ??= connector.scope;
      return connector;
    },
    show,
    isBrief: !(flags.json || flags.verbose || flags.strict || writeOptions.dryRun),
    report(report) {
      if ("tally" in report) {
        print(briefLines(report));
        return report.report.ok ? 0 : 1;
      }
      show(report, () => reportLines(report, detail));
      const isStale = (flags.check && report.changes.some(writes)) || (flags.strict && report.changes.some(isDrift));
      return report.ok && !isStale ? 0 : 1;
    },
  };
}

function contextOf(flags: Call["flags"]): Context {
  const [scope, project] = [scopeFlag(flags), flags.project as string | undefined];
  // An unset shell variable must not come to mean the working directory.
  if (project === "") throw usageError("--project needs a folder.");
  const targets = flags.targets === "all" ? "all" : listFlag<HostId>(flags, "targets");
  return { ...(scope && { scope }), ...(project && { projectDir: resolve(project) }), ...(targets && { targets }) };
}

export function scopeFlag({ scope, global }: Call["flags"]): Scope | undefined {
  if (scope !== undefined && !SCOPES.includes(scope as Scope)) {
    throw usageError(`--scope is "local", "project" or "user", not "${scope}".`);
  }
  if (global && scope !== undefined && scope !== "user") throw usageError(`-g means --scope user, not "${scope}".`);
  return global ? "user" : (scope as Scope | undefined);
}

export function surfacesFlag(flags: Call["flags"]): Surface[] | undefined {
  return flags.surfaces === "all" ? SURFACES.map(({ surface }) => surface) : listFlag<Surface>(flags, "surfaces");
}

/** Returns the items of a flag such as `--targets a,b`. The core checks them. */
export function listFlag<Item extends string>(flags: Call["flags"], name: string): Item[] | undefined {
  if (flags[name] === undefined) return undefined;
  const items = String(flags[name])
    .split(/[\s,]+/)
    .filter(Boolean);
  if (items.length === 0) throw usageError(`--${name} needs at least one name.`);
  return items as Item[];
}
