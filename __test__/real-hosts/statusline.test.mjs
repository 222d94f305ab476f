// A status line is drawn only in the interactive interface, so these hosts run in a terminal.
import assert from "node:assert/strict";
import { test } from "node:test";

import { STATUS_LINE_HOSTS } from "./checks.mjs";
import { drivers } from "./harness/drivers.mjs";
import { chosenHosts, Machine } from "./harness/machine.mjs";
import { assertOk } from "./harness/scenario.mjs";

const EITHER = /MARK_(own|status on \S+)/;

const SETTINGS = {
  "claude-code": { file: "~/.claude/settings.json", scopes: ["project", "user"] },
  "copilot-cli": { file: "~/.copilot/settings.json", scopes: ["user"] },
};

for (const hostId of STATUS_LINE_HOSTS.filter((id) => chosenHosts.includes(id))) {
  for (const scope of SETTINGS[hostId].scopes) {
    test(`${hostId} draws the status line at ${scope} scope, and the user's own after uninstall`, async () => {
      const machine = new Machine([hostId]);
      machine.write({ [SETTINGS[hostId].file]: { statusLine: { type: "command", command: "echo MARK_own" } } });
      drivers[hostId].trust(machine);
      async function statusLine() {
        const { output } = await machine.run(hostId, [], { screen: [{ until: EITHER.source }] });
        return output.match(EITHER)[0];
      }
      const call = machine.addPackage(scope);

      assertOk(call("install", { targets: [hostId], surfaces: ["statusline"], force: true }));
      assert.equal(await statusLine(), `MARK_status on ${hostId}`);

      assertOk(call("uninstall"));
      assert.equal(await statusLine(), "MARK_own");
    });
  }
}
