// Old and new releases write one ledger, so a run carries what it does not understand.

import assert from "node:assert/strict";
import { test } from "node:test";
import { doctor, install, revert, status, uninstall } from "@agent-connector/core";
import { acme, outcome, writes } from "../support/acme.mjs";
import { scratch } from "../support/index.mjs";

const LEDGER = ".agent-connector/ledger.json";
const COMMAND = ".claude/commands/later-deploy.md";
const later = (version) => acme(version, { id: "later" });
const serverSlot = (ledger) => ledger.files[".mcp.json"].slots[0];

/** A project in which the connector "later" is installed, with a ledger that `change` has had its way with. */
async function withLedger(t, change) {
  const box = scratch(t);
  const options = { ...box.options, targets: ["claude-code"] };
  await install(later(1), options);
  const ledger = box.parse(LEDGER);
  change(ledger);
  box.write({ [LEDGER]: JSON.stringify(ledger) });
  return { box, options, ledger };
}

const ADDITIONS = {
  "a key at the top": (ledger) => (ledger.sources = { later: { commit: "abc" } }),
  "a key of a connector": (ledger) => (ledger.connectors.later.profile = { region: "eu" }),
  "a chosen surface": (ledger) => (ledger.connectors.later.surfaces = ["mcp", "rules"]),
  "a connector of another shape": (ledger) => (ledger.connectors.later.link = "auto"),
  "a key of a file": (ledger) => (ledger.files[".mcp.json"].encoding = "utf-8"),
  "a receipt": (ledger) => (ledger.files[".mcp.json"].receipts["/other"] = { folded: 2 }),
  "a format": (ledger) => (ledger.files[COMMAND].format = "xml"),
  "a key of a slot": (ledger) => (serverSlot(ledger).since = 3),
  "a key of a fingerprint": (ledger) => (serverSlot(ledger).print.size = 9),
  "a surface": (ledger) => (serverSlot(ledger).surface = "rules"),
  "a kind of slot": (ledger) => (serverSlot(ledger).slot = { kind: "line", number: 4 }),
  "a key in a slot's address": (ledger) => (ledger.files[COMMAND].slots[0].slot.stream = "main"),
  "a kind of ownership": (ledger) => (serverSlot(ledger).hold = "seed"),
};

for (const [what, change] of Object.entries(ADDITIONS)) {
  test(`${what} from a later release outlasts another connector's install, upgrade, revert and uninstall`, async (t) => {
    const { box, options, ledger } = await withLedger(t, change);
    const { [LEDGER]: _, ...files } = box.snapshot();
    for (const run of [() => install(acme(1), options), () => install(acme(2), options), () => revert(options)]) {
      assert.ok((await run()).ok);
    }
    assert.ok((await doctor("acme", options)).ok);
    assert.ok((await uninstall("acme", options)).ok);
    assert.deepEqual(box.parse(LEDGER), ledger);
    assert.deepEqual({ ...box.snapshot(), [LEDGER]: null }, { ...files, [LEDGER]: null });
  });
}

test("a connector's own upgrade keeps the later keys and surfaces, and its uninstall leaves only what it cannot judge", async (t) => {
  const { box, options } = await withLedger(t, (ledger) => {
    for (const what of ["a key of a connector", "a key of a slot", "a key of a fingerprint"]) ADDITIONS[what](ledger);
    ledger.files[".claude/rules/later.md"] = structuredClone(ledger.files[COMMAND]);
    ledger.files[".claude/rules/later.md"].slots[0].surface = "rules";
  });
  box.write({ ".claude/rules/later.md": box.read(COMMAND) });
  const stored = box.read(LEDGER);
  assert.deepEqual([writes(await install(later(1), options)), box.read(LEDGER)], [[], stored]);

  await install(later(2), options);
  const ledger = box.parse(LEDGER);
  assert.deepEqual([ledger.connectors.later.profile, serverSlot(ledger).since], [{ region: "eu" }, 3]);
  assert.equal(serverSlot(ledger).print.size, undefined, "it described the old content");
  assert.ok(box.exists(".claude/rules/later.md"));
  const report = await uninstall("later", options);
  assert.deepEqual(outcome(report, box.path(".claude/rules/later.md")), ["warn ledger-newer"]);
  assert.deepEqual(Object.keys(box.parse(LEDGER).files), [".claude/rules/later.md"]);
});

test("an uninstall keeps a slot of a later kind on record, and says who can remove it", async (t) => {
  const { box, options, ledger } = await withLedger(t, ADDITIONS["a kind of slot"]);
  assert.deepEqual(outcome(await uninstall("later", options), box.path(".mcp.json")), ["warn ledger-newer"]);
  assert.deepEqual(box.parse(LEDGER).files, { ".mcp.json": ledger.files[".mcp.json"] });
});

test("a document in a later format costs only that file", async (t) => {
  const { box, options } = await withLedger(t, (ledger) => (ledger.files[".mcp.json"].format = "json6"));
  const report = await install(acme(1), options);
  assert.deepEqual(outcome(report, box.path(".mcp.json")), ["error ledger-newer"]);
  assert.match(report.changes.find(({ code }) => code === "ledger-newer").detail, /"json6".*upgrade.*or restore/);
  assert.ok(box.exists(".claude/commands/acme-deploy.md"));
});

for (const [what, change, place] of [
  ["connector", (ledger) => (ledger.connectors.later.hosts = 7), /record of later: invalid type/],
  ["slot", (ledger) => delete serverSlot(ledger).print, /record of \.mcp\.json: missing field `print`/],
  ["slot that has lost its owners", (ledger) => delete serverSlot(ledger).owners, /missing field `owners`/],
]) {
  test(`a damaged ${what} stops its own connector, and the error says what to do`, async (t) => {
    const { box, options } = await withLedger(t, change);
    const before = box.snapshot();
    for (const report of [await install(later(2), options), await uninstall("later", options)]) {
      assert.deepEqual([report.ok, report.changes.map(({ code }) => code)], [false, ["ledger-unreadable"]]);
      assert.match(report.changes[0].detail, place);
      assert.match(report.changes[0].detail, /ledger\.json.*restore it/);
    }
    await assert.rejects(status(options), { code: "ledger-unreadable" });
    assert.equal((await doctor(undefined, options)).checks[0].code, "ledger-unreadable");
    assert.deepEqual(box.snapshot(), before);
  });
}
