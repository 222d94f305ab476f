// The run.cjs of any release may call these functions, so they are frozen.

import { messageOf } from "./api/errors.js";
import { addon, call } from "./api/native.js";
import { runner } from "./api/runner.js";
import type { Timer } from "./runner/addon.js";
import type { Start } from "./runner/manifest.js";

/** A manifest of the first release lacks the host's protocol. The addon supplies that. */
export function main(start: Start): void {
  try {
    runner().run(start, call("protocol", { host: start.host, connectorId: start.manifest.connector }));
  } catch (error) {
    console.error(`agent-connector: ${messageOf(error)}`);
    if (start.verb === "action" || process.env["AGENT_CONNECTOR_PROBE"]) process.exitCode = 1;
  }
}

export function timer(): Timer | undefined {
  return addon().timer;
}
