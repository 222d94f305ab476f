// Words a report for people: its diffs, the table, the warnings, the outcome, and what to do next.

import type { Change, Report } from "../../../index.js";
import { call } from "../../api/native.js";
import { count, placeOf, writes } from "../../api/reports.js";
import type { BriefReport } from "../../generated/calls.js";
import { SURFACES } from "../../generated/surfaces.js";
import { shorten } from "../paths.js";
import { paint, paragraphs, type Style } from "../terminal.js";
import { gridLines, SIGNS } from "./grid.js";
import { indented, isHostLimit, noteLines, numberShown, restLine } from "./notes.js";

export interface Detail {
  diffs: boolean;
  /** Lists each file that changes. */
  files: boolean;
  /** Lists each file too, and leaves no warning or step out. */
  verbose: boolean;
}

const MOST_STEPS = 10;
/** The core gives this step for each host, and a person needs one line for all. */
const RESTART = /^Restart (.+) to load the changes\.$/;
const DIFF_STYLES: Record<string, Style | undefined> = { "@": "cyan", "+": "green", "-": "red" };

const distinct = (texts: (string | undefined)[]) => [...new Set(texts)].filter((text) => text !== undefined);

export function reportLines(report: Report, detail: Detail): string[] {
  return briefLines({ report, tally: call("tally", report.changes) }, detail);
}

/** Only the changes that the report still holds can have their diffs and files listed. */
export function briefLines(
  brief: BriefReport,
  { diffs, files, verbose }: Detail = { diffs: false, files: false, verbose: false },
): string[] {
  const { report, tally } = brief;
  const { changes } = report;
  if (isSettled(brief) && !verbose) return [summary(brief)];
  const grid = gridLines(tally);
  const shown = changes.filter(({ diff }) => diffs && diff !== undefined);
  // A server's entry shows what would be run. Any other new file needs only its name.
  const isNamedOnly = ({ diff, surface }: Change) => !verbose && surface !== "mcp" && diff!.startsWith("--- /dev/null");
  const remarks = changes.filter(
    ({ action, surface, path }) => ["skip", "update"].includes(action) && !surface && !path,
  );
  const backups = distinct(changes.map(({ backup }) => backup)).map((path) => `Backup: ${shorten(path)}`);
  return paragraphs(
    // The changes to one file may share its diff.
    ...distinct(shown.filter((change) => !isNamedOnly(change)).map(({ diff }) => diff)).map(diffLines),
    grid.length > 0 && !files ? distinct(shown.filter(isNamedOnly).map(fileLine)) : [],
    grid,
    // Without a table, nothing else would say what changed.
    files || verbose || grid.length === 0 ? distinct(changes.filter((it) => writes(it) && it.path).map(fileLine)) : [],
    changes.some(({ code }) => code === "source-moved") ? itemLines(changes) : [],
    noteLines(tally, verbose),
    [...remarks.map(({ detail }) => detail), summary(brief), ...backups],
    nextStepLines(report, verbose),
  );
}

/** Tells whether all is as wanted. What hosts lack was said when it was installed. */
function isSettled({ report, tally }: BriefReport): boolean {
  return (
    tally.filesWritten === 0 &&
    tally.rows.length > 0 &&
    tally.actions.includes("skip") &&
    report.changes.every(({ code }) => code !== "source-moved" && code !== "trusted") &&
    tally.notes.every(isHostLimit)
  );
}

/** Names the items that an update adds, changes and removes. An item of which some files stay is changed. */
function itemLines(changes: Change[]): string[] {
  const actions = new Map<string, Set<string>>();
  for (const { action, surface, name } of changes.filter(
    (change) => change.name && (writes(change) || change.action === "skip"),
  )) {
    const item = `${SURFACES.find((it) => it.surface === surface)?.kind ?? "own"}:${name}`;
    actions.set(item, (actions.get(item) ?? new Set()).add(action));
  }
  return (["create", "update", "remove"] as const).flatMap((action) => {
    const items = [...actions].filter(([, all]) => (all.size === 1 ? all.has(action) : action === "update"));
    const names = items.map(([item]) => (item.startsWith("own:") ? "its own files" : item));
    return names.length > 0
      ? [`${paint(SIGNS[action].style, SIGNS[action].meaning)}: ${distinct(names).join(", ")}`]
      : [];
  });
}

function fileLine({ action, path, detail }: Change): string {
  return `${paint(SIGNS[action].style, action)}  ${shorten(path ?? detail)}`;
}

function diffLines(diff: string): string[] {
  return diff
    .replace(/\n$/, "")
    .split("\n")
    .map((line, index) => {
      const style = DIFF_STYLES[line.charAt(0)];
      return index < 2 ? paint("bold", shorten(line)) : style ? paint(style, line) : line;
    });
}

function summary({ report, tally }: BriefReport): string {
  const files = tally.filesWritten;
  const { ok, dryRun, connectorId } = report;

  const nothing = ok && tally.notes.every(isHostLimit) ? "nothing to do" : "changed nothing";
  const done = files === 0 ? nothing : `${dryRun ? "would change" : "changed"} ${count(files, "file")}`;
  const errors = tally.errors;
  const outcome = `${ok ? "" : `${paint("red", count(errors, "error"))}; `}${done} ${placeOf(report)}.`;
  return connectorId ? `${paint("bold", connectorId)}: ${outcome}` : outcome.charAt(0).toUpperCase() + outcome.slice(1);
}

function nextStepLines({ dryRun, nextSteps: all }: Report, verbose: boolean): string[] {
  if (dryRun || all.length === 0) return [];
  const toRestart = all.flatMap((step) => RESTART.exec(step)?.[1] ?? []);
  const restart = toRestart.length > 0 ? [`Restart ${toRestart.join(", ")} to load the changes.`] : [];
  const nextSteps = [...all.filter((step) => !RESTART.test(step)), ...restart];
  const steps = nextSteps.slice(0, numberShown(nextSteps.length, MOST_STEPS, verbose));
  const others = nextSteps.length - steps.length;
  return [paint("bold", "Next:"), ...steps.flatMap(indented), ...(others ? [restLine(`${others} more`)] : [])];
}
