import { callAsync } from "../../api/native.js";
import { uninstallRequest } from "../../api/operations.js";
import { writes } from "../../api/reports.js";
import { surfacesFlag } from "../call.js";
import { refuseForgottenScope } from "../installed.js";
import { CONNECTOR_FLAG, WRITE_FLAGS, type Verb } from "../verb.js";

export default {
  operands: ["[id]"],
  flags: { ...CONNECTOR_FLAG, surfaces: { value: "<a,b>", help: "Only these surfaces" }, ...WRITE_FLAGS },
  async run(call) {
    const connector = call.operands[0] ?? (await call.connector());
    const options = { ...call.writeOptions, surfaces: surfacesFlag(call.flags) };
    const report = await callAsync(
      call.isBrief ? "uninstallBriefly" : "uninstall",
      uninstallRequest(connector, options),
    );
    const isIdle =
      "tally" in report
        ? report.report.ok && report.tally.filesWritten === 0
        : report.ok && !report.changes.some(writes);
    if (isIdle) {
      await refuseForgottenScope(call, typeof connector === "string" ? connector : connector.id);
    }
    return call.report(report);
  },
} satisfies Verb;
