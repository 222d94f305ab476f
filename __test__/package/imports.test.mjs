// The check of the import order, on small trees that break it.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { root, scratch } from "../support/index.mjs";

const check = (t, files) => scratch(t, files).node([join(root, "scripts", "check-imports.mjs"), "."]);

test("imports that point down, or stay in their module, pass", (t) => {
  const { status, stderr } = check(t, {
    "plan/file.rs": "use super::judge;\nuse crate::state::ledger; // and not crate::ops\n",
    "plan/mod.rs": "use crate::{claim, fs::view};\n#[cfg(test)]\nmod tests {\n    use super::*;\n}\n",
  });
  assert.deepEqual([status, stderr], [0, ""]);
});

for (const [what, file, line, message] of [
  ["an import that points up", "plan/file.rs", "use crate::ops::install;", /file\.rs:1: "plan" may not import "ops"/],
  ["a path within a function", "host/mod.rs", "let a = crate::connector::slug(b);", /may not import "connector"/],
  ["one of several in braces", "edit/json.rs", "use crate::{fs, store};", /may not import "store"/],
  ["a way up through super", "edit/json/scan.rs", "use super::super::super::host;", /may not import "host"/],
  ["an import from the same layer", "apply/lock.rs", "use crate::render;", /may not import "render"/],
  ["a renderer that reads the ledger", "render/mod.rs", "use crate::state::ledger;", /may not import "state"/],
  ["a module that has no place", "bundle.rs", "", /give the module "bundle" its place/],
  ["a comparison of scopes", "plan/judge.rs", "if env.scope == Scope::User {}", /do not compare scopes/],
]) {
  test(`${what} fails the check`, (t) => {
    const { status, stderr } = check(t, { [file]: line });
    assert.equal(status, 1);
    assert.match(stderr, message);
  });
}
