import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { defineConnector, install, loadSkill } from "@agent-connector/core";
import { scratch } from "../support/index.mjs";

const posix = { skip: process.platform === "win32" };
const PLAIN = "---\nname: triage\ndescription: Sorts issues\n---\n\nRead them.\n";
const IMAGE = Uint8Array.of(0x89, 0x50, 0, 0xff, 13, 10);
const FULL = {
  "s/SKILL.md": PLAIN.replace(
    "\n---\n",
    "\nallowed-tools: Read Bash(git add, git push), Grep\ndisable-model-invocation: true\nmetadata:\n  v: '1.10'\n---\n",
  ),
  "s/docs/notes.md": "\uFEFFas saved\r\n",
  "s/logo.png": IMAGE,
  "s/run.sh": { content: "#!/bin/sh\n", mode: 0o755 },
  "s/.DS_Store": "litter",
  "s/.git/HEAD": "litter",
};

test("a folder is read with its fields, bytes and executable bits", posix, (t) => {
  const box = scratch(t, FULL);
  const skill = loadSkill(box.path("s"));
  assert.deepEqual(skill, {
    name: "triage",
    description: "Sorts issues",
    body: "Read them.",
    tools: { allow: ["Read", "Bash(git add, git push)", "Grep"] },
    disableModelInvocation: true,
    extra: { metadata: { v: "1.10" } },
    resources: {
      "docs/notes.md": "\uFEFFas saved\r\n",
      "logo.png": IMAGE,
      "run.sh": { content: "#!/bin/sh\n", executable: true },
    },
  });
  assert.deepEqual(loadSkill(pathToFileURL(box.path("s/"))), skill);
});

test("a loaded skill is the same once installed and loaded again", posix, async (t) => {
  const box = scratch(t, FULL);
  const skill = loadSkill(box.path("s"));
  await install(defineConnector({ id: "acme", skills: [skill] }), { ...box.options, targets: ["claude-code"] });
  assert.deepEqual(loadSkill(box.path(".claude/skills/triage")), skill);
});

test("SKILL.md reads the same however it was saved", (t) => {
  const expected = { name: "triage", description: "Sorts issues", body: "Read them." };
  const texts = [
    `\uFEFF${PLAIN.replaceAll("\n", "\r\n")}`,
    PLAIN.replace("\n\n", "\n").trimEnd(),
    PLAIN.replace("Sorts issues", ">\n    Sorts\n    issues\n# a comment"),
    PLAIN.replace("name: triage\n", ""),
    PLAIN.replaceAll("\n", "\r"),
  ];
  for (const text of texts) {
    assert.deepEqual(loadSkill(scratch(t, { "triage/SKILL.md": text }).path("triage")), expected, text);
  }
  const unquoted = scratch(t, { "s/SKILL.md": PLAIN.replace("Sorts", "Use when: *sorting*") });
  assert.equal(loadSkill(unquoted.path("s")).description, "Use when: *sorting* issues");
});

test("links inside the folder are followed", posix, (t) => {
  const box = scratch(t, { "s/SKILL.md": PLAIN, "s/a/b": "text", "s/c": { link: "a" }, linked: { link: "s" } });
  assert.deepEqual(loadSkill(box.path("linked")).resources, { "a/b": "text", "c/b": "text" });
});

test("a folder that cannot be read whole is refused, with the file and the cause", posix, (t) => {
  const cases = [
    [{ "s/other.md": "" }, /not a folder with a SKILL\.md/],
    [{ "s/SKILL.md": Buffer.from(PLAIN, "utf16le") }, /SKILL\.md is not UTF-8/],
    [{ "s/SKILL.md": "---\nmetadata:\n  a: [\n---\nBody" }, /SKILL\.md, line \d/],
    [{ "s/SKILL.md": PLAIN, private: "text", "s/key": { link: "../private" } }, /key is a link that leaves/],
    [{ private: PLAIN, "s/SKILL.md": { link: "../private" } }, /SKILL\.md is a link that leaves/],
    [{ "s/SKILL.md": PLAIN, "s/gone": { link: "nowhere" } }, /gone cannot be read: it is a link to nothing/],
    [{ "s/SKILL.md": PLAIN, "s/loop": { link: "." } }, /loop is a link to a folder that holds it/],
  ];
  for (const [files, message] of cases) {
    assert.throws(() => loadSkill(scratch(t, files).path("s")), { code: "invalid-skill", message });
  }
  assert.throws(() => loadSkill(), { code: "invalid-option" });
});

test("a folder past the limit is refused before it is read", posix, (t) => {
  const box = scratch(t, { "s/SKILL.md": PLAIN, "s/sparse": "" });
  fs.truncateSync(box.path("s/sparse"), 2 ** 36);
  assert.throws(() => loadSkill(box.path("s")), { code: "invalid-skill", message: /256 MiB/ });
});
