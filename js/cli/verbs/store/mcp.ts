// These are the verbs of `store mcp`.

import type { ServerDef } from "../../../../index.js";
import { count } from "../../../api/reports.js";
import { troubleLines } from "../../report/notes.js";
import { readSecrets, SECRETS_FLAG } from "../../secrets.js";
import { usageError, type Call, type Verbs } from "../../verb.js";
import { change, flag, flagList, HOST_FLAGS, listing, operand, PROJECT_FLAG, TARGETS_FLAG, verb } from "./verb.js";

const NAMED = ["<name>"];
const SPREAD_FLAGS = { ...SECRETS_FLAG, ...HOST_FLAGS };

function withSecrets(call: Call) {
  return { ...call.writeOptions, secrets: readSecrets(call.flags) };
}

/** Reads a repeated flag such as `--env A=1`. No message quotes a pair, which may hold a secret. */
function pairs(call: Call, name: string, separator: string): Record<string, string> | undefined {
  const pair = (text: string) => {
    const at = text.indexOf(separator);
    if (at < 1) throw usageError(`--${name} takes a name, "${separator}" and a value.`);
    return [text.slice(0, at).trim(), separator === ":" ? text.slice(at + 1).trim() : text.slice(at + 1)];
  };
  const given = flagList(call, name);
  return given && Object.fromEntries(given.map(pair));
}

/** The core checks that the parts fit together. */
function server(call: Call): ServerDef {
  const [, command, ...args] = call.operands;
  const parts = { transport: flag(call, "transport"), url: flag(call, "url"), headers: pairs(call, "header", ":") };
  return { ...parts, command, args: args.length > 0 ? args : undefined, env: pairs(call, "env", "=") } as ServerDef;
}

/** Returns the URL or the program. It leaves out the user, the query and the arguments, which may hold secrets. */
function shownServer(stored: ServerDef): string {
  if ("url" in stored && stored.url) {
    return stored.url.replace(/\/\/[^/]*@|\?.*/g, (cut) => (cut.startsWith("?") ? "" : "//"));
  }
  return (stored as { command: string }).command;
}

export const mcp: Verbs = {
  list: listing("List the stored servers", {}, (store) => store.mcp.list(), {
    name: ({ name }) => name,
    server: ({ server: stored }) => stored && shownServer(stored),
    hosts: ({ links }) => links.join(", "),
  }),
  add: change(
    "Store a server: a command after --, or --url",
    {
      operands: ["<name>", "[command...]"],
      flags: {
        url: { value: "<url>", help: "The address of a remote server" },
        transport: { value: "<http|sse>", help: "How to reach it (default: http)" },
        env: { value: "<NAME=value>", multiple: true, help: "A variable for the command" },
        header: { value: "<Name: value>", multiple: true, help: "A header for the remote server" },
        targets: { ...TARGETS_FLAG.targets, help: "Also link it to these hosts" },
        ...SECRETS_FLAG,
      },
    },
    (store, _, call) => store.mcp.add(operand(call, 0), server(call), withSecrets(call)),
  ),
  remove: change("Unlink a server and delete it from the store", { operands: NAMED }, (store, options, call) =>
    store.mcp.remove(operand(call, 0), options),
  ),
  link: change("Give a server to hosts", { operands: NAMED, flags: SPREAD_FLAGS }, (store, _, call) =>
    store.mcp.link(operand(call, 0), withSecrets(call)),
  ),
  unlink: change("Take it out of hosts", { operands: NAMED, flags: HOST_FLAGS }, (store, options, call) =>
    store.mcp.unlink(operand(call, 0), options),
  ),
  adopt: change(
    "Store the servers that hosts have",
    { flags: { ...PROJECT_FLAG, ...TARGETS_FLAG } },
    (store, options) => store.mcp.adopt(options),
  ),
  sync: change("Bring the hosts' servers up to date", { flags: SPREAD_FLAGS }, (store, _, call) =>
    store.mcp.sync(withSecrets(call)),
  ),
  doctor: verb("Check the stored servers and the hosts' entries", { flags: HOST_FLAGS }, async (store, call) => {
    const diagnosis = await store.mcp.doctor();
    const passed = diagnosis.checks.filter(({ status }) => status === "pass");
    call.show(diagnosis, () => [
      ...troubleLines(diagnosis.checks, true),
      `${count(passed.length, "check")} of ${diagnosis.checks.length} passed.`,
    ]);
    return diagnosis.ok ? 0 : 1;
  }),
};
