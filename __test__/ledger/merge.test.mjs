// Git merges two branches that both changed the ledger. The next run resolves what Git could not.

import assert from "node:assert/strict";

import { describe, test } from "node:test";
import { defineConnector, doctor, install, status, uninstall } from "@agent-connector/core";
import { acme, outcome, writes } from "../support/acme.mjs";
import { repository } from "../support/git.mjs";
import { scratch, snapshot } from "../support/index.mjs";
import { seeded } from "../support/random.mjs";

const LEDGER = ".agent-connector/ledger.json";
const MARKER = /^(<{7}|={7}|>{7}|\|{7}).*\n/gm;
const targets = ["claude-code", "codex"];
/** The commands are unlike each other, so that Git takes none for a renamed other. */
const commands = (id, names, version = 1) =>
  defineConnector({
    id,
    version: `${version}.0.0`,
    commands: names.map((name) => ({ name, description: "Does it", prompt: `${name} ${version}\n`.repeat(20) })),
  });

/** A repository in which `base`, then `ours` and `theirs` on a branch each, have run, and the merge has begun. */
async function merged(t, { base = async () => {}, ours, theirs, style = "merge" }) {
  const box = scratch(t, { "AGENTS.md": "# Mine\n" });
  const options = { ...box.options, targets };
  const git = repository(box, { settings: [`merge.conflictStyle=${style}`] });
  const commit = async (work) => {
    await work(options);
    git.commit();
  };
  const tree = () => snapshot(box.project, { skip: /^\.git$/ });
  const before = tree();

  await commit(base);
  git("checkout", "-b", "side");
  await commit(theirs);
  git("checkout", "main");
  await commit(ours);
  git("merge", "side");
  const conflicts = git("diff", "--name-only", "--diff-filter=U").stdout.split("\n").filter(Boolean);
  return {
    box,
    conflicts,
    /** Resolves each other file in favour of one side, as a person would. */
    take(side) {
      for (const name of conflicts.filter((name) => name !== LEDGER)) {
        if (git("checkout", `--${side}`, name).status !== 0) git("rm", "--force", name);
      }
    },
    async assertNoTrace(...ids) {
      for (const id of ids) assert.ok((await uninstall(id, box.options)).ok);
      assert.deepEqual(tree(), before);
    },
  };
}

const versions = async (box) => (await status(box.options)).map(({ id, version }) => `${id} ${version}`);
const warned = (report) => report.changes.filter(({ code }) => ["edited", "foreign", "conflict"].includes(code));

describe("two branches that each installed a connector", () => {
  for (const style of ["merge", "diff3", "zdiff3"]) {
    test(`are joined by the next install, with ${style} markers`, async (t) => {
      const [alpha, gamma] = [acme(1, { id: "alpha" }), acme(1, { id: "gamma" })];
      const { box, conflicts, take, assertNoTrace } = await merged(t, {
        ours: (options) => install(alpha, options),
        theirs: (options) => install(gamma, options),
        style,
      });
      assert.ok(conflicts.includes(LEDGER));
      take("ours");
      assert.deepEqual(await versions(box), ["alpha 1.0.0", "gamma 1.0.0"]);
      const { checks } = await doctor("alpha", box.options);
      assert.equal(checks.find(({ code }) => code === "ledger-conflict").status, "fail");

      const conflicted = box.read(LEDGER);
      const dry = await install(gamma, { ...box.options, dryRun: true });
      assert.deepEqual([outcome(dry, box.path(LEDGER)), box.read(LEDGER)], [["update merged"], conflicted]);
      const report = await install(gamma, box.options);
      assert.deepEqual([outcome(report, box.path(LEDGER)), warned(report)], [["update merged"], []]);

      const straight = scratch(t, { "AGENTS.md": "# Mine\n" });
      for (const connector of [alpha, gamma]) await install(connector, { ...straight.options, targets });
      assert.equal(box.read(LEDGER), straight.read(LEDGER));
      assert.deepEqual(writes(await install(alpha, box.options)), []);
      await assertNoTrace("alpha", "gamma");
    });
  }

  test("are joined in a checkout with CRLF, and by an uninstall too", async (t) => {
    const { box, assertNoTrace } = await merged(t, {
      ours: (options) => install(commands("alpha", ["one"]), options),
      theirs: (options) => install(commands("gamma", ["two"]), options),
    });
    box.write({ [LEDGER]: `\uFEFF${box.read(LEDGER).replaceAll("\n", "\r\n")}` });
    await assertNoTrace("gamma", "alpha");
  });

  test("leave a contested file to the connector whose content is there", async (t) => {
    const { box, take, assertNoTrace } = await merged(t, {
      ours: (options) => install(commands("alpha", ["deploy"], 1), options),
      theirs: (options) => install(commands("gamma", ["deploy"], 2), options),
    });
    take("theirs");
    const report = await install(commands("alpha", ["deploy"], 1), box.options);
    assert.deepEqual(outcome(report, box.path(".claude/commands/deploy.md")), ["warn conflict"]);
    await assertNoTrace("alpha", "gamma");
  });
});

describe("two branches that each upgraded one connector", () => {
  const upgrades = {
    base: (options) => install(acme(1), options),
    ours: (options) => install(acme(2), options),
    theirs: (options) => install(acme(3), options),
  };

  for (const [side, version] of [
    ["ours", 2],
    ["theirs", 3],
  ]) {
    test(`follow the files on disk, when those are ${side}`, async (t) => {
      const { box, take, assertNoTrace } = await merged(t, upgrades);
      take(side);
      assert.deepEqual(await versions(box), [`acme ${version}.0.0`]);
      const same = await install(acme(version), box.options);
      assert.deepEqual([writes(same).map(({ code }) => code), warned(same)], [["merged"], []]);
      assert.deepEqual(warned(await install(acme(4), box.options)), []);
      await assertNoTrace("acme");
    });
  }

  test("keep a file that fits neither side as edited, until it fits one", async (t) => {
    const { box, take, assertNoTrace } = await merged(t, upgrades);
    const name = ".claude/commands/acme-deploy.md";
    const conflicted = box.read(name);
    take("theirs");
    const resolved = box.read(name);
    box.write({ [name]: conflicted });
    assert.deepEqual(outcome(await install(acme(4), box.options), box.path(name)), ["warn edited"]);
    assert.equal(box.read(name), conflicted);
    assert.doesNotMatch(box.read(LEDGER), MARKER);
    assert.deepEqual(writes(await install(acme(4), box.options)), []);

    box.write({ [name]: resolved });
    assert.deepEqual(outcome(await install(acme(4), box.options), box.path(name)), ["update updated"]);
    await assertNoTrace("acme");
  });

  test("lose no record while the hosts' files still have markers", async (t) => {
    const { box, take, assertNoTrace } = await merged(t, upgrades);
    assert.equal((await install(acme(3), box.options)).ok, false);
    take("ours");
    assert.deepEqual(warned(await install(acme(3), box.options)), []);
    await assertNoTrace("acme");
  });
});

test("a connector that one branch removed does not come back", async (t) => {
  const { box, conflicts, assertNoTrace } = await merged(t, {
    base: (options) => install(commands("beta", ["b"]), options).then(() => install(commands("zeta", ["z"]), options)),
    ours: (options) => uninstall("beta", options),
    theirs: (options) => install(commands("alpha", ["a"]), options),
  });
  assert.deepEqual(conflicts, [LEDGER]);
  assert.deepEqual(await versions(box), ["alpha 1.0.0", "zeta 1.0.0"]);
  await assertNoTrace("alpha", "zeta");
});

test("a file that is named twice, since someone kept both sides, loses no slot", async (t) => {
  const [box, other] = [scratch(t), scratch(t)];
  const options = { targets: ["claude-code"], surfaces: ["mcp"] };
  await install(acme(1, { id: "alpha" }), { ...box.options, ...options });
  await install(acme(1, { id: "gamma" }), { ...other.options, ...options });
  const both = (name, key) =>
    `"${key}": {${[box, other].map((side) => JSON.stringify(side.parse(name)[key]).slice(1, -1))}}`;
  box.write({
    [LEDGER]: `{"version": 1, ${both(LEDGER, "connectors")}, ${both(LEDGER, "files")}}`,
    ".mcp.json": `{${both(".mcp.json", "mcpServers")}}`,
  });
  for (const id of ["alpha", "gamma"]) await uninstall(id, box.options);
  assert.deepEqual(box.snapshot(), {});
});

for (let seed = 0; seed < Number(process.env.MERGES ?? 12); seed++) {
  test(`random work on two branches leaves no trace (seed ${seed})`, async (t) => {
    const random = seeded(seed);
    const ids = ["alpha", "beta", "gamma", "delta"];
    const installAny = (id, version, options) => {
      const names = ["a", "b", "c", "d"].filter(() => random.chance(60)).map((name) => `${name}-${id}`);
      return install(commands(id, [...names, id], version), options);
    };
    const work = (version) => async (options) => {
      for (const id of ids.filter(() => random.chance(50))) {
        await (version > 1 && random.chance(25) ? uninstall(id, options) : installAny(id, version, options));
      }
    };
    const style = random.pick(["merge", "diff3"]);
    const { box, take, assertNoTrace } = await merged(t, { base: work(1), ours: work(2), theirs: work(3), style });
    take(random.pick(["ours", "theirs"]));
    assert.deepEqual(warned(await installAny("alpha", 4, { ...box.options, targets })), []);
    await assertNoTrace(...ids);
  });
}
