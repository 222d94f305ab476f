// These verbs discover, adopt and link skills, agents and the other kinds.

import type { DiscoverOptions, Resource, ResourceKind } from "../../../../types/store.js";
import { count } from "../../../api/reports.js";
import { listFlag } from "../../call.js";
import { shorten } from "../../paths.js";
import { paragraphs } from "../../terminal.js";
import { usageError, type Call, type Flags, type Verbs } from "../../verb.js";
import {
  change,
  flag,
  flagList,
  HOST_FLAGS,
  listing,
  operand,
  problemLines,
  PROJECT_FLAG,
  tableOf,
  verb,
} from "./verb.js";

const KIND_FLAG = {
  kind: {
    value: "<a,b>",
    help: "Only these of skill, agent, project-config, instruction-file, llms-txt, memory, session, plan",
  },
} satisfies Flags;
const SEARCH_FLAGS = {
  ...KIND_FLAG,
  root: { value: "<dir>", multiple: true, help: "Search this folder in place of the home" },
  fast: { help: "Look only where hosts do" },
  ...PROJECT_FLAG,
} satisfies Flags;
const LINK_FLAGS = { link: { help: "Give hosts symbolic links to skills, not copies" }, ...HOST_FLAGS } satisfies Flags;
const NAMED = ["<kind>", "<name>"];

const CELLS: Record<string, (resource: Resource) => string | undefined> = {
  kind: ({ kind }) => kind,
  name: ({ name }) => name,
  state: ({ conflicts, managed, connectorId }) =>
    conflicts.length > 0 ? "conflict" : connectorId ? `from ${connectorId}` : managed ? "managed" : "new",
  hosts: ({ host, links }) => host ?? links.join(", "),
  path: ({ path }) => shorten(path),
};

function discoverOptions(call: Call): DiscoverOptions {
  return {
    kinds: listFlag<ResourceKind>(call.flags, "kind"),
    roots: flagList(call, "root"),
    fast: Boolean(call.flags.fast),
  };
}

function named(call: Call): [ResourceKind, string] {
  return [operand<ResourceKind>(call, 0), operand(call, 1)];
}

function linkOptions(call: Call) {
  return { ...call.writeOptions, link: call.flags.link as boolean | undefined };
}

export const resources: Verbs = {
  discover: verb(
    "Find skills, agents, instructions, memories, sessions and plans",
    { flags: SEARCH_FLAGS },
    async (store, call) => {
      const found = await store.discover(discoverOptions(call));
      call.show(found, () => {
        // Sessions would bury the rest.
        const shown = call.flags.kind ? found : found.filter(({ kind, managed }) => kind !== "session" || managed);
        const more = found.length - shown.length;
        const hint = more > 0 ? [`Also ${count(more, "session")}: see \`${call.program} store sessions list\`.`] : [];
        return paragraphs(
          shown.length === 0 && more > 0 ? [] : tableOf(shown, CELLS),
          shown.flatMap(problemLines),
          hint,
        );
      });
      return 0;
    },
  ),
  list: listing(
    "List what the store has or tracks",
    { flags: KIND_FLAG },
    (store, call) => store.list({ kinds: discoverOptions(call).kinds }),
    CELLS,
  ),
  adopt: change(
    "Take something into the store; the original stays",
    {
      operands: ["[kind]", "[name]"],
      flags: {
        from: { value: "<path>", help: "The file or folder to adopt under that name" },
        all: { help: "Adopt every skill and agent that has no conflict" },
        ...SEARCH_FLAGS,
      },
    },
    (store, options, call) => {
      if (call.operands.length !== (call.flags.all ? 0 : 2)) throw usageError("Give a kind and a name, or else --all.");
      if (call.flags.all) return store.adoptAll({ ...discoverOptions(call), ...options });
      const [kind, name] = named(call);
      return store.adopt({ kind, name, path: flag(call, "from") }, options);
    },
  ),
  link: change("Give a skill or an agent to hosts", { operands: NAMED, flags: LINK_FLAGS }, (store, _, call) =>
    store.link(...named(call), linkOptions(call)),
  ),
  unlink: change("Take it out of hosts", { operands: NAMED, flags: HOST_FLAGS }, (store, options, call) =>
    store.unlink(...named(call), options),
  ),
  remove: change("Unlink it and delete it from the store", { operands: NAMED }, (store, options, call) =>
    store.remove(...named(call), options),
  ),
  sync: change("Bring the hosts' skills and agents up to date", { flags: LINK_FLAGS }, (store, _, call) =>
    store.sync(linkOptions(call)),
  ),
};
