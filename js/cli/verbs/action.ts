import type { Connector, Context } from "../../../index.js";
import { call as callCore } from "../../api/native.js";
import { request } from "../../api/operations.js";
import { runAction } from "../../runner/action.js";
import { SCOPES } from "../call.js";
import { findModule, importConnector } from "../connector.js";
import { CONTEXT_FLAGS, WRITE_FLAGS, usageError, type Call, type Verb } from "../verb.js";

export default {
  operands: ["[connector]", "<id>"],
  flags: {
    host: { value: "<id>", help: "The host to tell the action of" },
    scope: CONTEXT_FLAGS.scope,
    project: CONTEXT_FLAGS.project,
    yes: WRITE_FLAGS.yes,
  },
  async run(call) {
    const [id, given] = call.operands.toReversed() as [string, string?];
    const [host] = callCore("hostIds", call.flags.host === undefined ? [] : [String(call.flags.host)]);
    const connector = await connectorOf(call, given);
    const { projectDir = process.cwd() } = call.context;
    const asking = { yes: Boolean(call.flags.yes), interactive: call.interactive };
    const message = await runAction(connector, id, { host, projectDir, ...asking });
    call.show({ ok: true, message }, () => (message ? [message] : []));
    return 0;
  },
} satisfies Verb;

/** `given` is the id of an installed connector, or else a file or a package. */
async function connectorOf(call: Call, given: string | undefined): Promise<Connector> {
  if (given === undefined || call.branded) {
    const own = await call.connector();
    if (given === undefined || given === own.id) return own;
    throw usageError(`${call.program} runs the actions of "${own.id}", not of "${given}".`);
  }
  return importConnector(installedModule(given, call.context) ?? findModule(given));
}

function installedModule(id: string, context: Context): string | undefined {
  for (const scope of context.scope ? [context.scope] : SCOPES) {
    const module = callCore("installedModule", request({ ...context, scope }, id));
    if (module) return module;
  }
  return undefined;
}
