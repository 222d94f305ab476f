// The run.cjs of the first release calls this, with a manifest that lacks the host's protocol. The addon supplies that.

import { messageOf } from "./api/errors.js";
import { call } from "./api/native.js";
import { runner } from "./api/runner.js";
import type { Start } from "./runner/manifest.js";

export function main(start: Start): void {
  try {
    runner().run(start, call("protocol", { host: start.host, connectorId: start.manifest.connector }));
  } catch (error) {
    console.error(`agent-connector: ${messageOf(error)}`);
    if (start.verb === "action" || process.env["AGENT_CONNECTOR_PROBE"]) process.exitCode = 1;
  }
}
