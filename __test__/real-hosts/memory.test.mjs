// An install hides none of the instruction files that a host read before it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { drivers } from "./harness/drivers.mjs";
import { chosenHosts, Machine } from "./harness/machine.mjs";
import { assertOk } from "./harness/scenario.mjs";

test(
  "Claude Code gets a monorepo's own AGENTS.md files, and ours",
  { skip: !chosenHosts.includes("claude-code") },
  async () => {
    const driver = drivers["claude-code"];
    const machine = new Machine(["claude-code"]);
    machine.write({
      "AGENTS.md": "MARK_root\n",
      "packages/web/AGENTS.md": "MARK_package\n",
      "packages/web/a.txt": "a",
    });
    assertOk(machine.addPackage("project")("install", { targets: ["claude-code"], surfaces: ["memory"] }));
    driver.trust(machine);

    const script = { main: [driver.read(machine.path("packages/web/a.txt"))] };
    const { conversations } = await machine.run("claude-code", driver.args("Hello there."), { script });
    const markers = conversations.main.requests.at(-1).text.match(/MARK_(root|package|memory)/g);
    assert.deepEqual(markers.toSorted(), ["MARK_memory", "MARK_package", "MARK_root"]);
  },
);
