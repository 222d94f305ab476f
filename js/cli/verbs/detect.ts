import { detect } from "../../api/operations.js";
import { shorten } from "../paths.js";
import { table } from "../terminal.js";
import { CONTEXT_FLAGS, type Verb } from "../verb.js";

export default {
  flags: { scope: CONTEXT_FLAGS.scope, project: CONTEXT_FLAGS.project },
  async run(call) {
    const found = await detect(call.context);
    call.show(found, () => {
      if (found.length === 0) {
        return [`No host was found. \`${call.program} hosts\` lists the ids that --targets takes.`];
      }
      return table(
        ["host", "name", "because"],
        found.map(({ id, name, reason }) => [id, name, shorten(reason)]),
      );
    });
    return 0;
  },
} satisfies Verb;
