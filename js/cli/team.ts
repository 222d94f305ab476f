// Starts a team's set-up from the agent files that a repository has, and shows what becomes of each.

import { failure } from "../api/errors.js";
import { call as callCore, callAsync } from "../api/native.js";
import { request } from "../api/operations.js";
import { writes } from "../api/reports.js";
import type { Disagreement, TeamStart } from "../generated/calls.js";
import { DEFINITION_FILE } from "./connector.js";
import { shorten } from "./paths.js";
import { confirm } from "./prompt.js";
import { noteLines } from "./report/notes.js";
import { reportLines } from "./report/report.js";
import { columns, paint, paragraphs, print, terminal } from "./terminal.js";
import type { Call } from "./verb.js";

const USUAL_WIDTH = 120;

/** Without `projectDir`, the project is the one that holds the working directory. */
export async function startTeam(call: Call, projectDir: string | undefined): Promise<number> {
  const options = { ...call.writeOptions, ...(projectDir && { projectDir }) };
  const run = (dryRun?: boolean) => callAsync("initTeam", request({ ...options, dryRun }));
  const asks = call.interactive && !options.dryRun;
  if (asks) {
    const planned = await run(true);
    print(paragraphs(foundLines(planned), noteLines(callCore("tally", planned.report.changes), false)));
    if (!(await confirm(`Write ${DEFINITION_FILE}, and install it?`, true))) {
      throw failure("cancelled", "Nothing was written.");
    }
  }
  const started = await run(options.dryRun);
  const { report, found } = started;
  const paths = [...new Set(report.changes.filter(writes).flatMap(({ path }) => path ?? []))];
  const steps = [
    `Commit all of this. From now on, edit ${DEFINITION_FILE} and ${shorten(found.folder)}, then run \`${call.program} install\`.`,
    `\`${call.program} revert\` takes it all back.`,
  ];
  const shown = { ...report, nextSteps: report.ok ? [...steps, ...report.nextSteps] : report.nextSteps };
  const detail = { diffs: false, files: Boolean(options.dryRun), verbose: Boolean(call.flags.verbose) };
  call.show({ ...shown, paths, found }, () => paragraphs(asks ? [] : foundLines(started), reportLines(shown, detail)));
  return report.ok ? 0 : 1;
}

function foundLines({ found: { hosts, taken, instructions, disagreements } }: TeamStart): string[] {
  const rows = taken.map(({ selector, paths }) => [selector, paths.map(shorten).join(", ")]);
  return paragraphs(
    hosts.length > 0 ? [`${paint("bold", "Hosts:")} ${hosts.join(", ")}`] : [],
    rows.length > 0 ? [paint("bold", "Taken into the definition:"), ...columns(rows, "  ")] : [],
    instructions.length > 0
      ? [`${paint("bold", "Staying where they are:")} ${instructions.map(shorten).join(", ")}`]
      : [],
    ...disagreements.map(sideBySide),
  );
}

/** A line that the other side lacks is marked. */
function sideBySide({ selector, versions }: Disagreement): string[] {
  const width = Math.max(20, Math.floor(((terminal()?.columns || USUAL_WIDTH) - 9) / 2));
  const wrapped = (line: string): string[] => line.match(new RegExp(`.{1,${width}}`, "gsu")) ?? [""];
  const texts = versions.map(({ text }) => text.replaceAll("\t", "  ").trimEnd().split(/\r?\n/));
  const sides = texts.map((lines, side) =>
    lines.flatMap((line) =>
      wrapped(line).map((part) => (texts[1 - side]!.includes(line) ? `  ${part}` : paint("yellow", `* ${part}`))),
    ),
  );
  const [ours = [], theirs = []] = sides;
  const rows = Array.from({ length: Math.max(ours.length, theirs.length) }, (_, at) => [
    ours[at] ?? "",
    "|",
    theirs[at] ?? "",
  ]);
  const titles = [`${shorten(versions[0].path)} (taken)`, "|", `${shorten(versions[1].path)} (left)`];
  return [paint("bold", `The hosts disagree on ${selector}:`), ...columns([titles, ...rows], "  ")];
}
