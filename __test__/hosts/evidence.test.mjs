import assert from "node:assert/strict";
import { test } from "node:test";

import { hosts } from "@agent-connector/core";

import { testedSurfaces } from "../real-hosts/checks.mjs";
import { HOST_IDS } from "../real-hosts/harness/programs.mjs";

test('a surface\'s evidence is "tested" exactly where the real-host suite asserts it', () => {
  const claimed = hosts().flatMap(({ id, surfaces }) =>
    Object.keys(surfaces)
      .filter((surface) => surfaces[surface].evidence === "tested")
      .map((surface) => `${id} ${surface}`),
  );
  const asserted = HOST_IDS.flatMap((id) => testedSurfaces(id).map((surface) => `${id} ${surface}`));
  assert.deepEqual(claimed.sort(), asserted.sort());
});
