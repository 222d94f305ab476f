// Works out which installed connector, scope and items a verb is about.

import type { Context } from "../../index.js";
import { failure } from "../api/errors.js";
import { status } from "../api/operations.js";
import { scopeFlag, SCOPES } from "./call.js";
import type { Call } from "./verb.js";

export async function isInstalled(id: string, context: Context): Promise<boolean> {
  return (await status(context)).some((installed) => installed.id === id);
}

/** Someone who installed at another scope than the default, and now leaves the flag out, does not mean the default. */
export async function refuseForgottenScope({ context, flags }: Call, id: string): Promise<void> {
  if (scopeFlag(flags) || (await isInstalled(id, context))) return;
  const places = { project: "in this project", user: "at user scope", local: "at local scope" };
  const used = context.scope ?? "project";
  for (const scope of SCOPES.filter((other) => other !== used)) {
    if (await isInstalled(id, { ...context, scope })) {
      throw failure("other-scope", `${id} is installed ${places[scope]}, not ${places[used]}. Add --scope ${scope}.`);
    }
  }
}

/**
 * Returns the connector that a verb which looks at everything is limited to: the author's, or the one that --connector
 * names.
 */
export async function namedConnector(call: Call) {
  return call.branded || call.flags.connector !== undefined ? call.connector() : undefined;
}

/** Returns the selectors among the operands. An author's own command reaches only its own connector's items. */
export async function itemsOf(call: Call): Promise<string[]> {
  const own = await namedConnector(call);
  return call.operands.map((item) => (own && !item.startsWith(`${own.id}/`) ? `${own.id}/${item}` : item));
}
