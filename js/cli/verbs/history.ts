import { history } from "../../api/operations.js";
import { count } from "../../api/reports.js";
import { namedConnector } from "../installed.js";
import { table } from "../terminal.js";
import { CONTEXT_FLAGS, type Call, type Verb } from "../verb.js";

export default {
  flags: { scope: CONTEXT_FLAGS.scope, project: CONTEXT_FLAGS.project },
  async run(call) {
    const entries = await ownHistory(call);
    call.show(entries, () => {
      if (entries.length === 0) return ["Nothing has been changed here."];
      const rows = entries.map((entry) => [
        entry.id,
        entry.time,
        entry.connectorId,
        entry.operation,
        count(entry.paths.length, "file"),
      ]);
      return table(["entry", "time", "connector", "operation", "changed"], rows);
    });
    return 0;
  },
} satisfies Verb;

/** An author's command sees only the entries of its own connector. */
export async function ownHistory(call: Call) {
  const only = await namedConnector(call);
  return (await history(call.context)).filter(({ connectorId }) => !only || connectorId === only.id);
}
