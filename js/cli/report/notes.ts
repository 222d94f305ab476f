// Warnings and errors. Those with one code and one surface are said together.

import type { Change, Diagnosis } from "../../../index.js";
import { count } from "../../api/reports.js";
import { HOST_LIMITS } from "../../generated/codes.js";
import { shorten } from "../paths.js";
import { paint, terminal } from "../terminal.js";

const MOST_SHOWN = 10;
const MOST_HOSTS_NAMED = 6;

export function noteLines(changes: Change[], verbose: boolean): string[] {
  const labels = { warn: paint("yellow", "warning"), error: paint("red", "error") };
  return Object.entries(labels).flatMap(([action, label]) => {
    const notes = changes.filter((change) => change.action === action);
    const groups = new Map<string, Change[]>();
    for (const note of notes) {
      const key = `${note.code} ${note.surface}`;
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key)!.push(note);
    }
    const areMany = new Set(notes.map(({ detail }) => detail)).size > MOST_SHOWN;
    return [...groups.values()].flatMap((group) => groupLines(label, group, areMany, verbose));
  });
}

/** Words the checks that did not pass. */
export function troubleLines(checks: Diagnosis["checks"], verbose: boolean): string[] {
  const trouble = checks.filter(({ status }) => status !== "pass");
  return noteLines(
    trouble.map((check) => ({ ...check, action: check.status === "warn" ? "warn" : "error" })),
    verbose,
  );
}

function groupLines(label: string, notes: Change[], isOneOfMany: boolean, verbose: boolean): string[] {
  const { code, surface } = notes[0]!;
  const [hosts, otherHosts] = firstOf(
    [...new Set(notes.flatMap((note) => note.hosts))].sort(),
    MOST_HOSTS_NAMED,
    verbose,
  );
  const about = [surface, hosts.join(", ") + (otherHosts ? ` and ${otherHosts} more` : "")]
    .filter(Boolean)
    .join(" on ");
  const most = isOneOfMany && HOST_LIMITS.includes(code) ? 1 : MOST_SHOWN;
  const [sentences, others] = firstOf([...new Set(notes.map(sentence))], most, verbose);
  return [
    `${label} ${paint("bold", code)}${about && `: ${about}`}`,
    ...sentences.flatMap(indented),
    ...(others ? [restLine(`${count(others, "other")} like it`)] : []),
  ];
}

function sentence({ path, detail }: Change): string {
  return path && !detail.includes(path) && !detail.includes(shorten(path)) ? `${path}: ${detail}` : detail;
}

/** Returns the first `most` items and the number of the rest. One more takes no more room than saying that it is left out. */
export function firstOf<Item>(items: Item[], most: number, verbose: boolean): [Item[], number] {
  return verbose || items.length <= most + 1 ? [items, 0] : [items.slice(0, most), items.length - most];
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
