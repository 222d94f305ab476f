import type { Report } from "../../../index.js";
import { revert } from "../../api/operations.js";
import { readSecrets, SECRETS_FLAG } from "../secrets.js";
import { WRITE_FLAGS, type Call, type Verb } from "../verb.js";
import { ownHistory } from "./history.js";

const { targets: _, ...flags } = { ...SECRETS_FLAG, ...WRITE_FLAGS };

export default {
  operands: ["[entry]"],
  flags,
  async run(call) {
    const id = call.operands[0] ?? (await ownHistory(call))[0]?.id;
    if (id === undefined) return call.report(nothingToRevert(call));
    return call.report(await revert({ ...call.writeOptions, id, secrets: readSecrets(call.flags) }));
  },
} satisfies Verb;

/** An author's command must not ask the core for the newest entry, which may be another connector's. */
function nothingToRevert({ writeOptions: { scope = "project", dryRun = false } }: Call): Report {
  const changes: Report["changes"] = [
    { action: "skip", code: "no-history", hosts: [], detail: "There is nothing to undo." },
  ];
  return { ok: true, scope, dryRun, changes, nextSteps: [] };
}
