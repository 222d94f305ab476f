import { prune } from "../../api/operations.js";
import { WRITE_FLAGS, type Verb } from "../verb.js";

export default {
  flags: WRITE_FLAGS,
  run: async (call) => call.report(await prune(call.writeOptions)),
} satisfies Verb;
