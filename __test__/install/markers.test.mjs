// Instruction files with damaged or ambiguous markers, through install and uninstall.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { defineConnector, install, listBlocks, uninstall, upsertBlock } from "@agent-connector/core";
import { prettify, scratch } from "../support/index.mjs";

const connector = (content = "Use acme.", id = "acme") => defineConnector({ id, memory: [{ content }] });
const blockOf = (content, id = "acme/memory") => upsertBlock("", { id, content }).text;
const BLOCK = blockOf("Use acme.");
const [BEGIN, , , END] = BLOCK.split("\n");

function project(t, text) {
  const box = scratch(t, { "AGENTS.md": text });
  const options = { ...box.options, targets: ["codex"] };
  return {
    box,
    text: () => box.read("AGENTS.md"),
    install: async (what = connector()) => (await install(what, options)).changes,
    uninstall: async (id = "acme") => (await uninstall(id, options)).changes,
  };
}

test("a stray marker costs its own line and no other, on this run or a later one", async (t) => {
  for (const text of [`${BEGIN}\nkeep me\n`, `keep me\n${END}\n`, `${END}\nkeep me\n${BEGIN}\n`]) {
    const at = project(t, text);
    const { backup } = (await at.install()).find((change) => change.backup);
    assert.equal(fs.readFileSync(backup, "utf8"), text);
    await at.install();
    assert.equal(at.text(), `keep me\n\n${BLOCK}`);
    await at.uninstall();
    assert.equal(at.text(), "keep me\n");
  }
});

test("markers in a sentence or in code are the user's text", async (t) => {
  const texts = [
    `See ${BEGIN} and \`${END}\`.`,
    `\uFEFF\`\`\`\r\n${BLOCK}\`\`\`\r\n`,
    `Mine\n~~~\n${BLOCK}`,
    `    ${BEGIN}\n`,
  ];
  for (const text of texts) {
    const at = project(t, text);
    await at.install();
    const installed = at.text();
    assert.equal(listBlocks(installed).length, 1);
    await at.install();
    assert.equal(at.text(), installed);
    await at.uninstall();
    assert.equal(at.text(), text);
  }
});

test("two copies become one, and an edited copy is kept in a backup", async (t) => {
  const at = project(t, `${BLOCK}mine\n${BLOCK}`);
  assert.ok((await at.install()).some((change) => change.backup));
  assert.equal(at.text(), `${BLOCK}mine\n`);

  const withEdit = `${BLOCK}mine\n${blockOf("Use acme.").replace("Use acme.", "My words.")}`;
  at.box.write({ "AGENTS.md": withEdit });
  const { backup } = (await at.install()).find((change) => change.backup);
  assert.equal(fs.readFileSync(backup, "utf8"), withEdit);
});

test("interleaved pairs and a merge conflict leave the file untouched", async (t) => {
  const [otherBegin, ...otherRest] = blockOf("Other.", "other/memory").split("\n");
  const texts = [
    `${BEGIN}\nmine\n${otherBegin}\n${END}\n${otherRest.join("\n")}`,
    `<<<<<<< HEAD\n${BLOCK}=======\n${blockOf("Theirs.")}>>>>>>> branch\n`,
  ];
  for (const text of texts) {
    const at = project(t, text);
    const error = (await at.install()).find((change) => change.action === "error");
    assert.match(error.detail, /AGENTS\.md.*line \d/);
    await at.uninstall();
    assert.equal(at.text(), text);
  }
});

test("a connector whose id starts with another's keeps its block", async (t) => {
  const at = project(t, "mine");
  await at.install();
  await at.install(connector("Use pro.", "acme-pro"));
  await at.uninstall();
  assert.deepEqual(
    listBlocks(at.text()).map(({ id }) => id),
    ["acme-pro/memory"],
  );
  await at.uninstall("acme-pro");
  assert.equal(at.text(), "mine");
});

test("after Prettier and a change of line ends, nothing is rewritten and an upgrade applies", async (t) => {
  for (const content of ["Use *acme*.\n* one", "<p>Use:</p>\n\n- one", "Run:\n```sh\nnever closed"]) {
    const at = project(t, "# Mine\n");
    await at.install(connector(content));
    const reformatted = await prettify("AGENTS.md", at.text(), { endOfLine: "crlf" });
    at.box.write({ "AGENTS.md": reformatted });
    assert.deepEqual(
      (await at.install(connector(content))).map(({ action }) => action),
      ["skip"],
    );
    assert.equal(at.text(), reformatted);
    await at.install();
    assert.equal(at.text(), `# Mine\n\n${BLOCK}`.replaceAll("\n", "\r\n"));
  }
});

test(
  "a block that another scope has on record is not cleared away as a stray",
  { skip: process.platform === "win32" },
  async (t) => {
    const box = scratch(t, { "AGENTS.md": "# Dotfiles\n", "~/.codex/AGENTS.md": { link: "../../project/AGENTS.md" } });
    const connector = defineConnector({ id: "acme", memory: [{ content: "Be brief." }] });
    await install(connector, { ...box.options, scope: "user", targets: ["codex"] });
    const installed = box.read("AGENTS.md");
    assert.match(installed, /Be brief/);
    await uninstall("acme", box.options);
    assert.equal(box.read("AGENTS.md"), installed);
    await uninstall("acme", { ...box.options, scope: "user" });
    assert.equal(box.read("AGENTS.md"), "# Dotfiles\n");
  },
);
