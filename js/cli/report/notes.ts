// Words warnings and errors. Those with one code and one surface are said together.

import type { Change, Diagnosis } from "../../../index.js";
import { call } from "../../api/native.js";
import { count } from "../../api/reports.js";
import type { NoteGroup, Tally } from "../../generated/calls.js";
import { HOST_LIMITS } from "../../generated/codes.js";
import { shorten } from "../paths.js";
import { paint, terminal } from "../terminal.js";

const MOST_SHOWN = 10;
const MOST_HOSTS_NAMED = 6;
/** A group may show one note more than the limit, since that takes no more room than saying that it is left out. */
export const MOST_NOTES = MOST_SHOWN + 1;

export function tallyOf(changes: Change[], verbose: boolean): Tally {
  return call("tally", { changes, mostNotes: verbose ? undefined : MOST_NOTES });
}

export function noteLines({ notes }: Tally, verbose: boolean): string[] {
  const total = (action: string) => notes.reduce((sum, group) => sum + (group.action === action ? group.count : 0), 0);
  return notes.flatMap((group) => groupLines(group, total(group.action) > MOST_SHOWN, verbose));
}

/** Words the checks that did not pass. */
export function troubleLines(checks: Diagnosis["checks"], verbose: boolean): string[] {
  const trouble = checks.filter(({ status }) => status !== "pass");
  const notes = trouble.map((check): Change => ({ ...check, action: check.status === "warn" ? "warn" : "error" }));
  return noteLines(tallyOf(notes, verbose), verbose);
}

function groupLines(group: NoteGroup, isOneOfMany: boolean, verbose: boolean): string[] {
  const { action, code, surface, hosts } = group;
  const named = numberShown(hosts.length, MOST_HOSTS_NAMED, verbose);
  const where = hosts.slice(0, named).join(", ") + (named < hosts.length ? ` and ${hosts.length - named} more` : "");
  const about = [surface, where].filter(Boolean).join(" on ");
  const shown = numberShown(group.count, isOneOfMany && HOST_LIMITS.includes(code) ? 1 : MOST_SHOWN, verbose);
  return [
    `${action === "warn" ? paint("yellow", "warning") : paint("red", "error")} ${paint("bold", code)}${about && `: ${about}`}`,
    ...group.first
      .slice(0, shown)
      .flatMap(([path, detail]) => indented(path && !detail.includes(shorten(path)) ? `${path}: ${detail}` : detail)),
    ...(shown < group.count ? [restLine(`${count(group.count - shown, "other")} like it`)] : []),
  ];
}

export function numberShown(total: number, most: number, verbose: boolean): number {
  return verbose || total <= most + 1 ? total : most;
}

export function restLine(what: string): string {
  return paint("dim", `  and ${what} (--verbose lists them)`);
}

/** Indents a message, and on a terminal breaks its first line between words. Further lines are text to copy. */
export function indented(message: string): string[] {
  const [first = "", ...rest] = shorten(message).split("\n");
  const width = terminal()?.columns ?? 0;
  const lines: string[] = [];
  for (const word of width ? first.split(" ") : [first]) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] += ` ${word}`;
    else lines.push(`  ${word}`);
  }
  return [...lines, ...rest.map((line) => `  ${line}`)];
}
