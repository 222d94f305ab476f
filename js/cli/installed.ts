import type { Context } from "../../index.js";
import { failure } from "../api/errors.js";
import { status } from "../api/operations.js";
import type { Call } from "./verb.js";

export async function isInstalled(id: string, context: Context): Promise<boolean> {
  return (await status(context)).some((installed) => installed.id === id);
}

/** Someone who installed with --scope user and now leaves the flag out does not mean the project. */
export async function refuseForgottenScope(call: Call, id: string): Promise<void> {
  const { context } = call;
  if (context.scope || (await isInstalled(id, context)) || !(await isInstalled(id, { ...context, scope: "user" })))
    return;
  throw failure("other-scope", `${id} is installed at user scope, not in this project. Add --scope user.`);
}

/**
 * Returns the connector that a verb which looks at everything is limited to: the author's, or the one that --connector
 * names.
 */
export async function namedConnector(call: Call) {
  return call.branded || call.flags.connector !== undefined ? call.connector() : undefined;
}
