import { codeOf, messageOf } from "../../api/errors.js";
import { status } from "../../api/operations.js";
import { givenInputs, INPUT_FLAG } from "../inputs.js";
import { refuseForgottenScope } from "../installed.js";
import { readSecrets, SECRETS_FLAG } from "../secrets.js";
import { askFor, fetching, TRUST_FLAG, type Order } from "../sources.js";
import { print } from "../terminal.js";
import { WRITE_FLAGS, type Call, type Verb } from "../verb.js";

export default {
  operands: ["[id]"],
  flags: {
    locked: { help: "Install the recorded commit again" },
    ...TRUST_FLAG,
    ...INPUT_FLAG,
    ...SECRETS_FLAG,
    ...WRITE_FLAGS,
    check: { help: "Write nothing, and exit with 1 if a source has moved on" },
  },
  async run(call) {
    const [named] = call.operands;
    if (named) await refuseForgottenScope(call, named);
    if (!call.interactive || call.writeOptions.dryRun) return update(call, orderOf(call, named));
    const added = named ? [named] : (await status(call.context)).flatMap(({ id, source }) => (source ? [id] : []));
    if (added.length === 0) return update(call, orderOf(call));
    let exit = 0;
    for (const id of added) {
      try {
        const order = orderOf(call, id);
        await askFor(order);
        exit = Math.max(exit, await update(call, order));
      } catch (error) {
        // One source's trouble costs only that source.
        if (named || codeOf(error) === "cancelled") throw error;
        print([`${id}: ${messageOf(error)}`], "stderr");
        exit = 1;
      }
    }
    return exit;
  },
} satisfies Verb;

function orderOf({ flags, writeOptions }: Call, id?: string): Order {
  const [locked, trust] = [Boolean(flags.locked), Boolean(flags.trust)];
  return { id, options: { ...writeOptions, inputs: givenInputs(flags), secrets: readSecrets(flags), locked, trust } };
}

/** Runs one order, prints its report, and returns the exit status. */
async function update(call: Call, order: Order): Promise<number> {
  if (call.isBrief) return call.report(await fetching("updateBriefly", order));
  const report = await fetching("update", order);
  const exit = call.report(report);
  return call.flags.check && report.changes.some(({ code }) => code === "source-moved") ? 1 : exit;
}
