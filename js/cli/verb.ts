// Each verb is a module under verbs/ whose default export is a `Verb`, with a line in verbs/index.ts.

import type { Connector, Context, Report, WriteOptions } from "../../index.js";
import type { BriefReport } from "../generated/calls.js";

export interface Flag {
  /** This is what follows the flag, as help shows it: "<dir>". A flag without it is a switch. */
  value?: string;
  /** The flag may be given several times; its value is then an array. */
  multiple?: boolean;
  short?: string;
  help: string;
}
export type Flags = Record<string, Flag>;

export interface Verb {
  /** These are the operands, as help shows them: "<id>" is required, "[id]" optional, and "..." takes the rest. */
  operands?: string[];
  /** The verb takes these flags besides --json and --help, which every verb has. */
  flags: Flags;
  /** Resolves to the exit status. Throws `usageError` for wrong usage. */
  run(call: Call): Promise<number>;
}

/** This is a table of verbs, each loaded when it runs. An entry may load a further table: `store mcp add`. */
export type Verbs = Record<string, { summary: string; aliases?: string[]; load(): Promise<{ default: Verb | Group }> }>;
export interface Group {
  verbs: Verbs;
}

export interface Call {
  /** This is the command's name, for messages: "agent-connector", or the author's own. */
  program: string;
  /** The program is an author's own command, which serves one connector. */
  branded: boolean;
  operands: string[];
  /** The flags are listed by their long names: `flags["dry-run"]`. */
  flags: Record<string, string | string[] | boolean | undefined>;
  /** These are --scope, --project and --targets, as far as they were given. */
  context: Context;
  /** These are the same with --dry-run, --check and --force. */
  writeOptions: WriteOptions;
  /** A person can be asked: there is a terminal, and neither --yes nor --json. */
  interactive: boolean;
  /**
   * Returns the author's connector, the one that --connector names, or the one in the working directory.
   * Unless a flag names a scope, the connector's own is then in `context` and `writeOptions`.
   */
  connector(): Promise<Connector>;
  /** Prints `value` with --json, and otherwise the lines of `text()`. */
  show(value: unknown, text: () => string[]): void;
  /** Nothing that is printed needs each change, so a verb may ask the core for a brief report. */
  isBrief: boolean;
  /** Prints a report, and returns the exit status that it calls for. */
  report(report: Report | BriefReport): number;
}

export const CONTEXT_FLAGS = {
  scope: { value: "<project|user|local>", help: "Work in the project, in your home, or in the project for you alone" },
  global: { short: "g", help: "The same as --scope user" },
  project: { value: "<dir>", help: "The project (default: the one that holds the working directory)" },
  targets: { value: "<a,b|all>", help: "Only these hosts" },
} satisfies Flags;

export const WRITE_FLAGS = {
  ...CONTEXT_FLAGS,
  "dry-run": { help: "Show the changes, and write nothing" },
  check: { help: "Write nothing, and exit with 1 if there is work to do" },
  force: { help: "Replace or remove edited and foreign content, after a backup" },
  yes: { short: "y", help: "Ask nothing" },
  verbose: { short: "v", help: "List every file and every warning" },
} satisfies Flags;

export const STRICT_FLAG = {
  strict: { help: "Also exit with 1 for edited, missing, foreign or conflicting content" },
} satisfies Flags;

export const CONNECTOR_FLAG = {
  connector: { value: "<module>", help: "The file or package whose default export is the connector" },
} satisfies Flags;

/** Ends the command with exit status 2. */
export function usageError(message: string): Error {
  return Object.assign(new Error(message), { code: "usage" });
}
