import type { BundleFormat } from "../../../index.js";
import { bundle } from "../../api/operations.js";
import { isDrift, listFlag } from "../call.js";
import { givenInputs, INPUT_FLAG } from "../inputs.js";
import { paint, print } from "../terminal.js";
import { CONNECTOR_FLAG, usageError, WRITE_FLAGS, type Verb } from "../verb.js";

const { "dry-run": dryRun, force, verbose } = WRITE_FLAGS;

export default {
  flags: {
    out: { value: "<dir>", help: "The folder for the bundle; . is the top of a repository" },
    formats: {
      value: "<a,b>",
      help: "Only these: hosts, agent-plugins, plugins (the default), server-json, mcpb, links",
    },
    ...CONNECTOR_FLAG,
    input: { ...INPUT_FLAG.input, help: "Fix an input's value, so that no host asks for it" },
    "dry-run": dryRun,
    check: { help: "Write nothing, and exit with 1 if the tree is stale" },
    force,
    verbose,
  },
  async run(call) {
    const { flags } = call;
    if (!flags.out) throw usageError("Name the folder for the bundle with --out.");
    const report = await bundle(await call.connector(), {
      outDir: flags.out as string,
      formats: listFlag<BundleFormat>(flags, "formats"),
      inputs: givenInputs(flags),
      dryRun: call.writeOptions.dryRun,
      force: call.writeOptions.force,
    });
    const status = call.report(flags.json ? report : { ...report, nextSteps: [] });
    if (!flags.json && !report.dryRun && report.nextSteps.length > 0) {
      print(["", paint("bold", "Users install it with:"), ...report.nextSteps.map((step) => `  ${step}`)]);
    }
    // A file that someone has edited is stale too.
    return flags.check && report.changes.some(isDrift) ? 1 : status;
  },
} satisfies Verb;
