// Makes the tables of the page on hooks from what `simulate` says of each host.

import { defineConnector, hosts } from "@agent-connector/core";
import { simulate } from "@agent-connector/core/test";
import { table, withTables } from "./markdown.mjs";

const RESPONSES = {
  deny: { decision: "deny" },
  ask: { decision: "ask" },
  allow: { decision: "allow" },
  updatedInput: { updatedInput: { command: "new" } },
  "updatedInput with allow": { decision: "allow", updatedInput: { command: "new" } },
  context: { additionalContext: "text" },
};
const OTHER_EVENTS = {
  SessionStart: ["context"],
  UserPromptSubmit: ["deny", "context"],
  PermissionRequest: ["deny", "ask", "allow"],
  PostToolUse: ["context"],
  PostToolUseFailure: ["context"],
  Stop: ["deny"],
  SubagentStart: ["context"],
  SubagentStop: ["deny"],
  PreCompact: [],
  Notification: [],
  SessionEnd: [],
};
/** Few hosts have these, so they have a table of their own. */
const RARE_EVENTS = {
  UserPromptExpansion: ["deny", "context"],
  PostToolBatch: ["context"],
  Setup: ["context"],
  ConfigChange: ["deny"],
  PostCompact: [],
  PermissionDenied: [],
  StopFailure: [],
  CwdChanged: [],
  FileChanged: [],
  InstructionsLoaded: [],
};

/** Returns "yes", "denies", "asks" or "ignored", or nothing if the host lacks the event. */
async function effect(host, event, response) {
  const connector = defineConnector({ id: "docs", hooks: { [event]: { handler: () => response } } });
  const input = { toolName: "Bash", toolInput: { command: "old" } };
  const { honored, reason, stdout } = await simulate(connector, { host, event, input });
  // `allow` has a column of its own.
  const rewrites = response.updatedInput && stdout.includes('"new"') && !reason?.includes("asks");
  return honored || rewrites ? "yes" : /denies|asks|ignored/.exec(reason)?.[0];
}

/** Lists the responses that the host honours for an event. */
async function honoured(host, event, names) {
  if (!(await effect(host, event, {}))) return "";
  const effects = await Promise.all(names.map((name) => effect(host, event, RESPONSES[name])));
  return names.filter((_, index) => effects[index] === "yes").join(", ") || "runs";
}

async function byHost(columns, cell) {
  const line = async ({ id }) => [id, ...(await Promise.all(columns.map((column) => cell(id, column))))];
  const lines = await Promise.all(
    hosts()
      .filter(({ surfaces }) => surfaces.hooks)
      .map(line),
  );
  return table(["Host", ...columns], ...lines.filter((cells) => cells.slice(1).some(Boolean)));
}

export async function hookTables() {
  const page = "docs/reference/hooks.md";
  const tables = [
    await byHost(Object.keys(RESPONSES), (host, name) => effect(host, "PreToolUse", RESPONSES[name])),
    await byHost(Object.keys(OTHER_EVENTS), (host, event) => honoured(host, event, OTHER_EVENTS[event])),
    await byHost(Object.keys(RARE_EVENTS), (host, event) => honoured(host, event, RARE_EVENTS[event])),
  ];
  return withTables(page, tables);
}
