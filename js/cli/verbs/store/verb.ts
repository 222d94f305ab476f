// This is what the store's verbs have in common.

import type { Report, WriteOptions } from "../../../../index.js";
import type { Store } from "../../../../types/store.js";
import { openStore } from "../../../api/store.js";
import { print, table, warningLine } from "../../terminal.js";
import { CONTEXT_FLAGS, WRITE_FLAGS, type Call, type Flags, type Group, type Verb, type Verbs } from "../../verb.js";

type Entry = Verbs[string];

interface Usage {
  operands?: string[];
  flags?: Flags;
}

const { scope: _, project, targets, ...CHANGE_FLAGS } = WRITE_FLAGS;
export const PROJECT_FLAG = { project } satisfies Flags;
export const TARGETS_FLAG = { targets } satisfies Flags;
/** These flags are for verbs that work on hosts' files. */
export const HOST_FLAGS = {
  ...CONTEXT_FLAGS,
  scope: { ...CONTEXT_FLAGS.scope, help: "The hosts' files in the user's home (default) or in the project" },
} satisfies Flags;

export function group(summary: string, verbs: Verbs): Entry {
  return { summary, load: async () => ({ default: { verbs } satisfies Group }) };
}

export function verb(summary: string, usage: Usage, run: (store: Store, call: Call) => Promise<number>): Entry {
  const loaded: Verb = { flags: {}, ...usage, run: (call) => run(openStore(call.context), call) };
  return { summary, load: async () => ({ default: loaded }) };
}

/** Makes a verb that writes, and prints a report. */
export function change(
  summary: string,
  usage: Usage,
  run: (store: Store, options: WriteOptions, call: Call) => Promise<Report>,
): Entry {
  const flags = { ...usage.flags, ...CHANGE_FLAGS };
  return verb(summary, { ...usage, flags }, async (store, call) =>
    call.report(await run(store, call.writeOptions, call)),
  );
}

/** Makes a verb that prints a table, or the items with --json. */
export function listing<Item extends object>(
  summary: string,
  usage: Usage,
  load: (store: Store, call: Call) => Promise<Item[]>,
  cells: Record<string, (item: Item) => string | undefined>,
): Entry {
  return verb(summary, usage, async (store, call) => {
    const items = await load(store, call);
    call.show(items, () => [...tableOf(items, cells), ...items.flatMap(problemLines)]);
    return 0;
  });
}

export function tableOf<Item>(items: Item[], cells: Record<string, (item: Item) => string | undefined>): string[] {
  if (items.length === 0) return ["Found none."];
  const row = (item: Item) => Object.values(cells).map((cell) => (cell(item) ?? "").replace(/\s*\n\s*/g, " "));
  return table(Object.keys(cells), items.map(row));
}

export function problemLines(item: { path?: string; problems?: string[] }): string[] {
  const { path = "", problems = [] } = item;
  return problems.map((problem) => warningLine(problem.includes(path) ? problem : `${path}: ${problem}`));
}

/**
 * Prints warnings on standard error, so that a redirected result stays clean. With --json they are part of the result.
 */
export function warn(call: Call, warnings: { detail: string }[]): void {
  const lines = call.flags.json ? [] : warnings.map(({ detail }) => warningLine(detail));
  print(lines, "stderr");
}

/** Returns an operand that the verb's usage requires. */
export function operand<Text extends string = string>(call: Call, at: number): Text {
  return call.operands[at] as Text;
}

export function flag<Text extends string = string>(call: Call, name: string): Text | undefined {
  return call.flags[name] as Text | undefined;
}

export function flagList(call: Call, name: string): string[] | undefined {
  return call.flags[name] as string[] | undefined;
}
