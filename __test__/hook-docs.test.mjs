import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { root, scratch } from "./support/index.mjs";

test("the tables of what hosts honour agree with the rows", (t) => {
  assert.equal(scratch(t).node([join(root, "scripts", "hook-tables.mjs"), "--check"]).stderr, "");
});
