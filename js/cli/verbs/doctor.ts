import type { Diagnosis } from "../../../index.js";
import { doctor } from "../../api/operations.js";
import { count } from "../../api/reports.js";
import { isDrift } from "../call.js";
import { projectConnector } from "../connector.js";
import { namedConnector } from "../installed.js";
import { troubleLines } from "../report/notes.js";
import { paint, paragraphs } from "../terminal.js";
import { CONNECTOR_FLAG, CONTEXT_FLAGS, STRICT_FLAG, WRITE_FLAGS, type Verb } from "../verb.js";

export default {
  operands: ["[id]"],
  flags: {
    ...CONNECTOR_FLAG,
    probe: { help: "Also start the connector's stdio servers and saved commands" },
    ...STRICT_FLAG,
    ...CONTEXT_FLAGS,
    verbose: WRITE_FLAGS.verbose,
  },
  async run(call) {
    const connector = call.operands[0] ?? (await namedConnector(call));
    const options = { ...call.context, probe: Boolean(call.flags.probe) };
    const diagnosis = await doctor(connector, options);
    // What stands in the definition's way is in no ledger, so only the definition can show it.
    const own =
      call.flags.strict && !connector && (options.scope ?? "project") === "project" && projectConnector(options);
    if (own) {
      const { ok, checks } = await doctor(own, options);
      diagnosis.checks = [...diagnosis.checks.filter(({ connectorId }) => connectorId !== own.id), ...checks];
      diagnosis.ok &&= ok;
    }
    call.show(diagnosis, () => {
      const ids = new Set(diagnosis.checks.map(({ connectorId }) => connectorId));
      const connectors = [...ids].map((id) => diagnosis.checks.filter(({ connectorId }) => connectorId === id));
      if (connectors.length === 0) return [`Nothing is installed at ${call.context.scope ?? "project"} scope.`];
      return paragraphs(...connectors.map((checks) => connectorLines(checks, Boolean(call.flags.verbose))));
    });
    return diagnosis.ok && !(call.flags.strict && diagnosis.checks.some(isDrift)) ? 0 : 1;
  },
} satisfies Verb;

function connectorLines(checks: Diagnosis["checks"], verbose: boolean): string[] {
  // If the connector is not installed, every file is missing, which needs no list.
  const absent = checks.find(({ code }) => code === "not-installed");
  if (absent && !verbose) return [absent.detail];

  const withStatus = (status: string) => checks.filter((check) => check.status === status);
  const [passed, warned, failed] = [withStatus("pass"), withStatus("warn"), withStatus("fail")];
  const tally = [
    paint("green", `${count(passed.length, "check")} passed`),
    warned.length > 0 && paint("yellow", count(warned.length, "warning")),
    failed.length > 0 && paint("red", `${failed.length} failed`),
  ];
  return [
    `${paint("bold", checks[0]?.connectorId ?? "")}: ${tally.filter(Boolean).join(", ")}.`,
    ...troubleLines(checks, verbose),
  ];
}
