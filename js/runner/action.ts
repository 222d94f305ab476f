import type { ActionContext, ActionDef, Connector } from "../../index.js";
import { failure, messageOf } from "../api/errors.js";

export interface ActionCall extends Omit<ActionContext, "connectorId"> {
  /** The user has agreed already. */
  yes: boolean;
  /** A person can be asked. */
  interactive: boolean;
}

/** Resolves to the action's message. Rejects if it fails or is not confirmed. */
export async function runAction(connector: Connector, id: string, call: ActionCall): Promise<string | undefined> {
  const { yes, interactive, ...context } = call;
  const action = findAction(connector, id);
  if (action.confirm && !yes) {
    const question = action.confirm === true ? `Run "${action.label ?? id}"?` : action.confirm;
    if (!interactive) throw failure("not-confirmed", `${question} To go ahead, run it again with --yes.`);
    if (!(await agrees(question))) throw failure("not-confirmed", `"${id}" was not run.`);
  }
  try {
    return (await action.run({ ...context, connectorId: connector.id }))?.message;
  } catch (error) {
    throw failure("action-failed", `The action "${id}" failed: ${messageOf(error)}`, error);
  }
}

export function findAction({ id: connectorId, actions = [] }: Connector, id: string): ActionDef {
  const action = actions.find((candidate) => candidate.id === id);
  if (action) return action;
  const known = actions.map((candidate) => candidate.id).join(", ") || "none";
  throw failure("unknown-action", `"${connectorId}" has no action "${id}". Its actions: ${known}.`);
}

async function agrees(question: string): Promise<boolean> {
  const { createInterface } = require("node:readline") as typeof import("node:readline");
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    lines.once("close", () => resolve("")).question(`${question} [y/N] `, resolve);
  });
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
