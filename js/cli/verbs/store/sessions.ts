// These are the verbs of `store sessions`.

import type {
  ScanProgress,
  SearchResult,
  Session,
  SessionFilter,
  SessionRole,
  SessionSource,
} from "../../../../types/store.js";
import { count } from "../../../api/reports.js";
import { canShowProgress, clearProgress, showProgress } from "../../progress.js";
import { paint, paragraphs } from "../../terminal.js";
import { usageError, type Call, type Flags, type Verbs } from "../../verb.js";
import { change, flag, operand, tableOf, verb, warn } from "./verb.js";

/** A scan that ends sooner shows no progress. */
const QUIET_MS = 300;

const FILTER_FLAGS = {
  source: { value: "<host>", help: "Only this host's sessions" },
  project: { value: "<part>", help: "Only projects with this in their name or folder" },
  since: { value: "<time>", help: "Started since a date, a time or an age: 2026-03-01, 24h, 7d" },
  until: { value: "<time>", help: "Started until then" },
  limit: { value: "<n>", help: "The most sessions to show" },
} satisfies Flags;

const SEARCH_FLAGS = {
  ...FILTER_FLAGS,
  role: { value: "<user|assistant|tool>", help: "Match only what this side said" },
  file: { value: "<part>", help: "Only sessions that touched such a file" },
  tool: { value: "<name>", help: "Only sessions that used this tool" },
  regex: { help: "The text is a regular expression (much slower)" },
  "case-sensitive": { help: "Match the case too" },
  hits: { value: "<n>", help: "Matches to show for each session (default: 3)" },
  excerpt: { value: "<n>", help: "Characters in an excerpt (default: 160)" },
} satisfies Flags;

function numberFlag(call: Call, name: string): number | undefined {
  const text = flag(call, name);
  if (text !== undefined && !/^\d{1,9}$/.test(text)) throw usageError(`--${name} is a whole number, not "${text}".`);
  return text === undefined ? undefined : Number(text);
}

/** Runs a scan with the filter that the flags give, and on a terminal with a line of progress. */
async function scan<Result>(call: Call, run: (filter: SessionFilter) => Promise<Result>): Promise<Result> {
  const started = Date.now();
  const show = ({ phase, done, total, doneBytes, totalBytes }: ScanProgress) => {
    if (Date.now() - started < QUIET_MS) return;
    const percent = Math.floor((100 * doneBytes) / (totalBytes || 1));
    showProgress(`${phase === "scan" ? "Scanning" : "Reading"} ${done} of ${total} logs, ${percent}%`);
  };
  try {
    return await run({
      source: flag<SessionSource>(call, "source"),
      project: flag(call, "project"),
      since: flag(call, "since"),
      until: flag(call, "until"),
      limit: numberFlag(call, "limit"),
      onProgress: canShowProgress() ? show : undefined,
    });
  } finally {
    clearProgress();
  }
}

function startTime({ startedAt }: Session): string {
  return startedAt?.slice(0, 16).replace("T", " ") ?? "";
}

function topic({ name, summary, firstPrompt }: Session): string | undefined {
  return name ?? summary ?? firstPrompt;
}

function resultLines(result: SearchResult): string[] {
  const matches = result.matches.map(({ role, tool, excerpt }) => `  ${paint("cyan", `${tool ?? role}:`)} ${excerpt}`);
  const more = result.matchCount - matches.length;
  const heading = [startTime(result), result.host, result.project, topic(result)].filter(Boolean).join("  ");
  return [
    paint("bold", heading),
    ...matches,
    ...(more > 0 ? [paint("dim", `  and ${more} more`)] : []),
    paint("dim", `  ${result.exportCommand}`),
  ];
}

const MORE = "There are more: raise --limit.";

export const sessions: Verbs = {
  list: verb("List sessions, newest first", { flags: FILTER_FLAGS }, async (store, call) => {
    const listed = await scan(call, store.sessions.list);
    const cells: Record<string, (session: Session) => string | undefined> = {
      "started (UTC)": startTime,
      host: ({ host }) => host,
      id: ({ id }) => id,
      project: ({ project }) => project,
      about: topic,
    };
    call.show(listed, () => paragraphs(tableOf(listed.sessions, cells), listed.truncated ? [MORE] : []));
    warn(call, listed.warnings);
    return 0;
  }),

  search: verb(
    "Find text, files or tools in sessions",
    { operands: ["[text...]"], flags: SEARCH_FLAGS },
    async (store, call) => {
      const report = await scan(call, (filter) =>
        store.sessions.search(call.operands.join(" "), {
          ...filter,
          role: flag<SessionRole>(call, "role"),
          file: flag(call, "file"),
          tool: flag(call, "tool"),
          regex: Boolean(call.flags.regex),
          caseSensitive: Boolean(call.flags["case-sensitive"]),
          hits: numberFlag(call, "hits"),
          excerpt: numberFlag(call, "excerpt"),
        }),
      );
      const tally = `Found ${count(report.results.length, "session")} in ${count(report.candidates, "log")}.`;
      call.show(report, () =>
        paragraphs(...report.results.map(resultLines), [report.truncated ? `${tally} ${MORE}` : tally]),
      );
      warn(call, report.warnings);
      return 0;
    },
  ),

  export: verb(
    "Print a session, by default the newest, as Markdown",
    { operands: ["<host>", "[id]"] },
    async (store, call) => {
      const exported = await store.sessions.export(operand<SessionSource>(call, 0), call.operands[1]);
      call.show(exported, () => [exported.markdown.trimEnd()]);
      warn(call, exported.warnings);
      return 0;
    },
  ),

  sync: change(
    "Leave a handoff of a session for another host",
    {
      operands: ["<from>", "<to>", "[id]"],
      flags: {
        context: { value: "<brief|full>", help: "The last 12 messages (default), or the whole export" },
        note: { value: "<text>", help: "A word to whoever takes over" },
      },
    },
    (store, options, call) =>
      store.sessions.sync(operand<SessionSource>(call, 0), operand<SessionSource>(call, 1), {
        ...options,
        id: call.operands[2],
        context: flag<"brief" | "full">(call, "context"),
        note: flag(call, "note"),
      }),
  ),

  import: change(
    "Leave a Markdown file as a handoff for a host",
    { operands: ["<host>", "<file>"] },
    (store, options, call) => store.sessions.import(operand<SessionSource>(call, 0), operand(call, 1), options),
  ),
};
