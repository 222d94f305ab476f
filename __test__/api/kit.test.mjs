// sandbox and explain.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { defineConnector, detect, hosts, install, uninstall } from "@agent-connector/core";
import { explain, sandbox } from "@agent-connector/core/test";

const connector = defineConnector({ id: "acme", memory: [{ content: "Hello." }] });

test("every host can be made to count as installed, and none does unasked", async () => {
  for (const wanted of [[], ...hosts().map(({ id }) => [id])]) {
    const box = await sandbox({ hosts: wanted });
    const found = box.options.targets ?? (await detect(box.options)).map(({ id }) => id);
    await box.dispose();
    assert.deepEqual(wanted.length === 0 ? found : found.filter((id) => id === wanted[0]), wanted);
  }
});

test("the tree has the project and the home, and none of our state", async () => {
  const files = { "AGENTS.md": "Mine.\n", "~/notes/a.txt": "A" };
  const box = await sandbox({ hosts: ["codex", "gemini-cli"], files });
  assert.deepEqual(await box.tree(), files);
  await install(connector, box.options);
  assert.deepEqual(Object.keys(await box.tree()), ["AGENTS.md", "GEMINI.md", "~/notes/a.txt"]);
  await uninstall(connector, box.options);
  assert.deepEqual(await box.tree(), files);
  await box.dispose();
  assert.equal(existsSync(box.options.homeDir), false);
});

test("an unknown host, or a file outside the sandbox, is refused", async () => {
  await assert.rejects(sandbox({ hosts: ["codx"] }), { code: "unknown-host" });
  await assert.rejects(sandbox({ files: { "../a": "" } }), { code: "invalid-option" });
});

test("explain says what a host would get", () => {
  const changes = explain(connector, { targets: ["codex"] });
  assert.deepEqual(
    changes.map(({ action, surface, hosts }) => [action, surface, hosts]),
    [["create", "memory", ["codex"]]],
  );
});
