// Words warnings and errors. Those with one code and one surface are said together.

import type { Change, Diagnosis } from "../../../index.js";
import { call } from "../../api/native.js";
import { count } from "../../api/reports.js";
import type { NoteGroup, Tally } from "../../generated/calls.js";
import { HOST_LIMITS } from "../../generated/codes.js";
import { shorten } from "../paths.js";
import { paint, terminal } from "../terminal.js";

const MOST_SHOWN = 10;
const MOST_LIMITS_SHOWN = 2;
/** The item is installed all the same, so these are only counted. */
const ON_TRANSLATION = ["lossy", "overlap"];
const MOST_HOSTS_NAMED = 6;

export function noteLines({ notes }: Tally, verbose: boolean): string[] {
  // A note about no host is about what was read, such as a credential that is now a variable to set.
  const isShown = ({ code, hosts }: NoteGroup) => verbose || !ON_TRANSLATION.includes(code) || hosts.length === 0;
  const total = (groups: NoteGroup[]) => groups.reduce((sum, group) => sum + group.count, 0);
  const [shown, counted] = [notes.filter(isShown), total(notes.filter((group) => !isShown(group)))];
  const isOneOfMany = total(shown.filter(isHostLimit)) > MOST_LIMITS_SHOWN;
  return [
    ...shown.flatMap((group) =>
      isOneOfMany && !verbose && isHostLimit(group) ? [limitLine(group)] : groupLines(group, verbose),
    ),
    ...(counted > 0 ? [paint("dim", `${count(counted, "note")} on how hosts differ (--verbose lists them)`)] : []),
  ];
}

export function isHostLimit({ code }: NoteGroup): boolean {
  return HOST_LIMITS.includes(code);
}

/** Words the checks that did not pass. */
export function troubleLines(checks: Diagnosis["checks"], verbose: boolean): string[] {
  const trouble = checks.filter(({ status }) => status !== "pass");
  const notes = trouble.map((check): Change => ({ ...check, action: check.status === "warn" ? "warn" : "error" }));
  return noteLines(call("tally", notes), verbose);
}

function heading({ action, code, surface, hosts }: NoteGroup, verbose: boolean): string {
  const named = numberShown(hosts.length, MOST_HOSTS_NAMED, verbose);
  const where = hosts.slice(0, named).join(", ") + (named < hosts.length ? ` and ${hosts.length - named} more` : "");
  const about = [surface, where].filter(Boolean).join(" on ");
  return `${action === "warn" ? paint("yellow", "warning") : paint("red", "error")} ${paint("bold", code)}${about && `: ${about}`}`;
}

/** A host's limits come by the hundred, so the first stands for its group. */
function limitLine(group: NoteGroup): string {
  const rest = group.count > 1 ? paint("dim", ` (and ${group.count - 1} more; --verbose lists them)`) : "";
  return `${heading(group, false)}: ${shorten(group.first[0]![1])}${rest}`;
}

function groupLines(group: NoteGroup, verbose: boolean): string[] {
  const shown = numberShown(group.count, MOST_SHOWN, verbose);
  return [
    heading(group, verbose),
    ...group.first
      .slice(0, shown)
      .flatMap(([path, detail]) => indented(path && !detail.includes(shorten(path)) ? `${path}: ${detail}` : detail)),
    ...(shown < group.count ? [restLine(`${count(group.count - shown, "other")} like it`)] : []),
  ];
}

/** One more than `most` is shown too, since that takes no more room than saying that it is left out. */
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
