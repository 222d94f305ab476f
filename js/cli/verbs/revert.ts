import { failure } from "../../api/errors.js";
import { revert } from "../../api/operations.js";
import { WRITE_FLAGS, type Verb } from "../verb.js";
import { ownHistory } from "./history.js";

const { targets: _, ...flags } = WRITE_FLAGS;

export default {
  operands: ["[entry]"],
  flags,
  async run(call) {
    const id = call.operands[0] ?? (await ownHistory(call))[0]?.id;
    if (id === undefined) throw failure("no-history", "There is nothing to revert.");
    return call.report(await revert({ ...call.writeOptions, id }));
  },
} satisfies Verb;
