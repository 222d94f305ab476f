// `agent-connector store` offers the verbs of `@agent-connector/core/store`.

import type { Permissions } from "../../../../types/store.js";
import { shorten } from "../../paths.js";
import { columns, paint, paragraphs, warningLine } from "../../terminal.js";
import type { Group, Verbs } from "../../verb.js";
import { mcp } from "./mcp.js";
import { resources } from "./resources.js";
import { sessions } from "./sessions.js";
import { change, group, listing, operand, TARGETS_FLAG, verb } from "./verb.js";

function hostLines({ host, allow, deny, warnings }: Permissions["hosts"][number]): string[] {
  const row = (decision: string) => (entry: string | object) => [
    decision,
    typeof entry === "string" ? entry : JSON.stringify(entry),
  ];
  return [
    paint("bold", host),
    ...columns([...allow.map(row("allow")), ...deny.map(row("deny"))], "  "),
    ...warnings.map(({ detail }) => `  ${warningLine(detail)}`),
  ];
}

const permissions: Verbs = {
  init: change("Write a starter permissions.yml", {}, (store, options) => store.permissions.init(options)),
  show: verb("Show what each host would get", { flags: TARGETS_FLAG }, async (store, call) => {
    const shown = await store.permissions.show();
    call.show(shown, () => paragraphs([shorten(shown.path)], ...shown.hosts.map(hostLines)));
    return 0;
  }),
  sync: change("Write the rules to the hosts", { flags: TARGETS_FLAG }, (store, options) =>
    store.permissions.sync(options),
  ),
};

const hooks: Verbs = {
  list: listing("List the scripts in the store and in hosts' folders", {}, (store) => store.hooks.list(), {
    name: ({ name }) => name,
    hosts: ({ hosts }) => hosts.join(", "),
    path: ({ path }) => shorten(path),
  }),
  add: change("Copy a script into the store", { operands: ["<file>"] }, (store, options, call) =>
    store.hooks.add(operand(call, 0), options),
  ),
  link: change(
    "Link a script, or all, into hosts' folders",
    { operands: ["[name]"], flags: TARGETS_FLAG },
    (store, options, call) => store.hooks.link(call.operands[0], options),
  ),
  unlink: change("Take its links away", { operands: ["<name>"], flags: TARGETS_FLAG }, (store, options, call) =>
    store.hooks.unlink(operand(call, 0), options),
  ),
};

const plugins: Verbs = {
  list: listing("List the installed plugins", {}, (store) => store.plugins.list(), {
    plugin: ({ plugin }) => plugin,
    marketplace: ({ marketplace }) => marketplace,
    version: ({ version }) => version,
    scope: ({ scope }) => scope,
    host: ({ host }) => host,
  }),
  export: change("Write the list to plugins.yml", {}, (store, options) => store.plugins.export(options)),
};

const plans: Verbs = {
  list: listing("List the stored plans", {}, (store) => store.plans.list(), {
    name: ({ name }) => name,
    updated: ({ updatedAt }) => updatedAt,
    description: ({ description }) => description,
  }),
  import: change("Copy Antigravity's plans into the store", {}, (store, options) => store.plans.import(options)),
};

const OF_PROJECT = { operands: ["[project]"] };
const memories: Verbs = {
  list: listing(
    "Compare the host's memories with the store's",
    OF_PROJECT,
    (store, call) => store.memories.list({ project: call.operands[0] }),
    {
      project: ({ project }) => project,
      file: ({ file }) => file,
      state: ({ state }) => state,
    },
  ),
  pull: change("Copy them from the host to the store", OF_PROJECT, (store, options, call) =>
    store.memories.pull({ ...options, project: call.operands[0] }),
  ),
  push: change("Copy them from the store to the host", OF_PROJECT, (store, options, call) =>
    store.memories.push({ ...options, project: call.operands[0] }),
  ),
};

const projects: Verbs = {
  list: listing("List the snapshots", {}, (store) => store.projects.list(), {
    key: ({ key }) => key,
    files: ({ files }) => String(files.length),
    project: ({ projectDir }) => projectDir && shorten(projectDir),
  }),
  snapshot: change(
    "Copy a project's instruction files into the store",
    { operands: ["[dir]"] },
    (store, options, call) => store.projects.snapshot(call.operands[0], options),
  ),
  sync: change("Take every snapshot again", {}, (store, options) => store.projects.sync(options)),
  remove: change("Delete a project's snapshot", { operands: ["<dir>"] }, (store, options, call) =>
    store.projects.remove(operand(call, 0), options),
  ),
};

export default {
  verbs: {
    ...resources,
    mcp: group("MCP servers", mcp),
    permissions: group("What agents may do without asking, and never", permissions),
    hooks: group("Hook scripts", hooks),
    plugins: group("Installed plugins", plugins),
    plans: group("Plans", plans),
    memories: group("What agents remember of each project", memories),
    projects: group("Snapshots of projects' instruction files", projects),
    sessions: group("Search, export and hand over the hosts' sessions", sessions),
  },
} satisfies Group;
