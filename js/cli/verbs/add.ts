import { failure } from "../../api/errors.js";
import type { Offer, Preview } from "../../generated/calls.js";
import { indented } from "../report/notes.js";
import { askFor, fetching, TRUST_FLAG, type Order } from "../sources.js";
import { columns, paint, paragraphs } from "../terminal.js";
import { usageError, type Call, type Verb } from "../verb.js";
import { INSTALL_FLAGS, installOptions, pickHosts, requireHosts } from "./install.js";

type Listing = Pick<Preview, "plugins" | "connector" | "items" | "warnings">;

const MOST_CHARACTERS = 80;
const { connector: _, ...SHARED_FLAGS } = INSTALL_FLAGS;

export default {
  operands: ["<source>"],
  flags: {
    list: { help: "Show the source's plugins or items, and install nothing" },
    plugin: { value: "<name>", help: "One plugin of a marketplace" },
    ref: { value: "<ref>", help: "A branch, tag or commit; remembered" },
    path: { value: "<dir>", help: "A folder inside the source" },
    id: { value: "<id>", help: "Install it under this id" },
    namespace: { value: "<name>", help: "Put this before the names of its commands and subagents; remembered" },
    "no-namespace": { help: "Keep those names as they are" },
    "best-effort": { help: "Install an item even where a host cannot enforce its limits; remembered" },
    ...TRUST_FLAG,
    ...SHARED_FLAGS,
  },
  async run(call) {
    const order = orderOf(call);
    if (call.flags.list) {
      const { plugins, connector, items, warnings } = await fetching("preview", { ...order, isList: true });
      const listing = { plugins, connector, items, warnings };
      call.show(listing, () => listLines(listing));
      return 0;
    }
    if (call.interactive && !order.options.dryRun) {
      await choose(call, order);
      await askFor(order);
    }
    const report = await fetching(call.isBrief ? "addBriefly" : "add", order);
    requireHosts(call, report);
    return call.report(report);
  },
} satisfies Verb;

function orderOf(call: Call): Order {
  const { flags } = call;
  if (flags.namespace !== undefined && flags["no-namespace"]) {
    throw usageError("Give either --namespace or --no-namespace.");
  }
  const { ref, path, plugin, id, namespace } = flags as Record<string, string | undefined>;
  return {
    source: call.operands[0],
    options: {
      ...installOptions(call),
      ref,
      path,
      plugin,
      id,
      namespace: flags["no-namespace"] ? false : namespace,
      bestEffort: flags["best-effort"] as true | undefined,
      trust: Boolean(flags.trust),
    },
  };
}

/** Lets the person pick the plugin, and at first also the items and the hosts. */
async function choose(call: Call, order: Order): Promise<void> {
  const { pick } = await import("../picker.js");
  const pickFrom = async (question: string, offers: Offer[], isSingle = false) => {
    const choices = offers.map(({ name, description }) => ({ id: name, name, reason: firstLine(description) }));
    const chosen = await pick(question, choices, { isSingle });
    if (chosen.length === 0) throw failure("cancelled", "Nothing was chosen, so nothing was installed.");
    return chosen;
  };
  let preview = await fetching("preview", { ...order, isList: true });
  order.seen = { commit: preview.commit };
  if (preview.plugins.length > 0) {
    [order.options.plugin] = await pickFrom("Add which plugin?", preview.plugins, true);
    preview = await fetching("preview", { ...order, isList: true });
  }
  if (preview.isInstalled || !preview.connector) return;
  if (order.options.only === undefined && preview.items.length > 1) {
    const chosen = await pickFrom(`Add which items of ${preview.connector.name}?`, preview.items);
    if (chosen.length < preview.items.length) order.options.only = chosen;
  }
  order.options.targets ??= await pickHosts(call, preview.connector.name);
}

function listLines({ plugins, connector, items, warnings }: Listing): string[] {
  const rows = (offers: Offer[]) =>
    columns(
      offers.map(({ name, description }) => [name, paint("dim", firstLine(description))]),
      "  ",
    );
  if (!connector) return [paint("bold", "Plugins, for --plugin:"), ...rows(plugins)];
  return paragraphs(
    [paint("bold", connector.name), ...(connector.description ? indented(connector.description) : [])],
    [paint("bold", "Items, for --only:"), ...rows(items)],
    warnings.map((warning) => `${paint("yellow", "warning")} ${warning}`),
  );
}

function firstLine(text: string | null): string {
  const line = text?.split("\n")[0] ?? "";
  return line.length > MOST_CHARACTERS ? `${line.slice(0, MOST_CHARACTERS - 1).toWellFormed()}…` : line;
}
