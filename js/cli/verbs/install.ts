import type { Connector, HostId, InstallOptions, Report } from "../../../index.js";
import { failure } from "../../api/errors.js";
import { callAsync, parseRowsAhead } from "../../api/native.js";
import { detect, request } from "../../api/operations.js";
import type { BriefReport } from "../../generated/calls.js";
import { listFlag, surfacesFlag } from "../call.js";
import { askInputs, givenInputs, INPUT_FLAG, questionsOf } from "../inputs.js";
import { isInstalled } from "../installed.js";
import { readSecrets, SECRETS_FLAG } from "../secrets.js";
import { CONNECTOR_FLAG, STRICT_FLAG, usageError, WRITE_FLAGS, type Call, type Verb } from "../verb.js";

export const INSTALL_FLAGS = {
  ...CONNECTOR_FLAG,
  ...INPUT_FLAG,
  only: { value: "<a,b|all>", multiple: true, help: "Only these items, such as skill:pdf; remembered" },
  surfaces: { value: "<a,b|all>", help: "Only these surfaces; remembered" },
  link: { help: "Keep one copy of each skill, and link the other hosts' folders to it; remembered" },
  "no-link": { help: "Go back to a copy in each host's folder" },
  ...SECRETS_FLAG,
  ...WRITE_FLAGS,
};

export default {
  flags: { ...INSTALL_FLAGS, ...STRICT_FLAG },
  async run(call) {
    parseRowsAhead(Array.isArray(call.context.targets) ? call.context.targets : null);
    return runInstall(call, await call.connector());
  },
} satisfies Verb;

export async function runInstall(call: Call, connector: Connector): Promise<number> {
  const options = installOptions(call);
  options.targets ??= await chooseHosts(call, connector);
  if (connector.inputs && call.interactive) {
    options.inputs = await askInputs(options.inputs, questionsOf(connector, options));
  }
  const report = await callAsync(call.isBrief ? "installBriefly" : "install", request(options, connector));
  requireHosts(call, report);
  return call.report(report);
}

export function installOptions({ flags, writeOptions }: Call): InstallOptions {
  if (flags.link && flags["no-link"]) throw usageError("Give either --link or --no-link.");
  return {
    ...writeOptions,
    inputs: givenInputs(flags),
    only: String(flags.only) === "all" ? "all" : listFlag(flags, "only"),
    surfaces: surfacesFlag(flags),
    link: flags["no-link"] ? false : (flags.link as true | undefined),
    secrets: readSecrets(flags),
  };
}

export function requireHosts(call: Call, report: Report | BriefReport): void {
  const { changes } = "tally" in report ? report.report : report;
  if (changes.some(({ code }) => code === "no-hosts")) {
    throw failure("no-hosts", `No host was found. Name some with --targets; \`${call.program} hosts\` lists them.`);
  }
}

/** Asks only where the hosts would otherwise be whichever are detected. */
async function chooseHosts(call: Call, connector: Connector): Promise<HostId[] | undefined> {
  if (call.writeOptions.dryRun || Array.isArray(connector.targets) || !call.interactive) return undefined;
  if (await isInstalled(connector.id, call.context)) return undefined;
  return pickHosts(call, connector.displayName ?? connector.id);
}

export async function pickHosts(call: Call, title: string): Promise<HostId[] | undefined> {
  const detected = await detect(call.context);
  if (detected.length === 0) return undefined;
  const { pick } = await import("../picker.js");
  const chosen = await pick(`Install ${title} into which hosts?`, detected);
  if (chosen.length === 0) throw failure("cancelled", "No host was chosen, so nothing was installed.");
  return chosen;
}
