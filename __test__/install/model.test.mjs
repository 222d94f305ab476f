// Random sequences of what we and a user do to one tree. Each thing that the user writes holds a word of its own, and
// the model is the list of those words: after every step, each must still be in the tree, or in a backup that a report
// named. MODEL_SEEDS=500 runs more of them.

import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { test } from "node:test";
import { defineConnector, history, install, revert, uninstall } from "@agent-connector/core";
import { UNTIDY, writes } from "../support/acme.mjs";
import { parse, prettify, scratch, snapshot } from "../support/index.mjs";
import { seeded } from "../support/random.mjs";

const SEEDS = Number(process.env.MODEL_SEEDS ?? 10);
const STEPS = 40;
const IDS = ["acme", "acme-pro", "other"];
const HOSTS = ["claude-code", "codex", "copilot-cli", "gemini-cli", "opencode"];

/** Names are drawn from a small stock, so that connectors and the user meet in the same slots. */
function connector(random, id) {
  const some = (make) => ["a", "b", id].filter(() => random.chance(50)).map(make);
  const text = () => `Use *version* ${random.below(3)}.\n\n* one\n* two`;
  const env = () => Object.fromEntries(some((name) => [name.toUpperCase().replace("-", "_"), `${random.below(2)}`]));
  return defineConnector({
    id,
    servers: Object.fromEntries(
      some((name) => [name, { command: "serve", args: [`v${random.below(3)}`], env: env() }]),
    ),
    commands: some((name) => ({ name: `do-${name}`, description: "Does", prompt: text() })),
    skills: some((name) => ({
      name,
      description: "Knows",
      body: text(),
      resources: { [`r/${random.below(2)}.md`]: text() },
    })),
    memory: some((name) => ({ name, content: text() })),
  });
}

class World {
  /** The user's words that must be in the tree. */
  words = new Set();
  /** Words that were put into something of ours, and so may leave with it, into a backup. */
  tenants = new Set();
  log = [];

  constructor(t, seed) {
    this.random = seeded(seed);
    this.box = scratch(t, UNTIDY);
    this.original = this.box.snapshot();
    this.untouched = new Set(Object.keys(UNTIDY));
  }

  files(pattern) {
    const entries = Object.entries(this.box.snapshot({ skip: /^\.agent-connector/ }));
    return entries.filter(([name, entry]) => entry.text !== undefined && pattern.test(name)).map(([name]) => name);
  }

  /** Lets the user change one of the files that match. `change` gets the text and a new word. */
  async edit(pattern, change, { tenant = false } = {}) {
    const name = this.random.pick(this.files(pattern));
    if (!name) return;
    const word = `word${this.log.length}x`;
    const text = await change(this.box.read(name), word, name);
    this.box.write({ [name]: text });
    this.untouched.delete(name);
    if (text.includes(word)) this.words.add(word);
    if (tenant) this.tenants.add(word);
    this.log.push(`  in ${name}`);
  }

  /** Runs an operation, after a dry run of it. Without force, only tenants may move into a backup. */
  async operate(call, options = {}) {
    const all = { ...this.box.options, ...options };
    const [before, dry] = [this.box.snapshot(), await call({ ...all, dryRun: true })];
    assert.deepEqual(this.box.snapshot(), before);
    const report = await call(all);
    const brief = ({ changes }) => changes.map(({ action, code, path }) => `${action} ${code} ${path}`);
    assert.deepEqual(brief(report), brief(dry));
    assert.deepEqual(
      report.changes.filter(({ action }) => action === "error"),
      [],
    );

    const tree = JSON.stringify(this.box.snapshot({ skip: /^\.agent-connector/ }));
    const read = (path) => (statSync(path).isDirectory() ? JSON.stringify(snapshot(path)) : readFileSync(path, "utf8"));
    const backups = report.changes.flatMap(({ backup }) => (backup ? [read(backup)] : [])).join();
    for (const word of this.words) {
      if (tree.includes(word)) continue;
      assert.ok(backups.includes(word), `${word} is lost`);
      assert.ok(options.force || options.id || this.tenants.has(word), `${word} was moved to a backup without force`);
      this.words.delete(word);
    }
    for (const name of this.files(/\.(jsonc?|toml)$/)) parse(name, this.box.read(name));
    return report;
  }
}

const editJson = (change) => (text, word, name) => {
  const value = parse(name, text);
  change(value.mcpServers ?? value.mcp ?? {}, word, value);
  return JSON.stringify(value, null, "\t");
};

const MOVES = {
  async install(world) {
    const { random } = world;
    const [definition, targets] = [connector(random, random.pick(IDS)), HOSTS.filter(() => random.chance(50))];
    const options = { link: random.chance(25), force: random.chance(20), ...(targets.length > 0 && { targets }) };
    world.log.push(`  ${JSON.stringify({ options, definition })}`);
    await world.operate((all) => install(definition, all), options);
    assert.deepEqual(
      writes(await install(definition, { ...world.box.options, ...options })),
      [],
      "a second install wrote",
    );
  },
  upgrade: (world) => MOVES.install(world),
  "upgrade again": (world) => MOVES.install(world),
  uninstall(world) {
    const { random } = world;
    const [id, options] = [
      random.pick(IDS),
      { force: random.chance(20), ...(random.chance(30) && { targets: [random.pick(HOSTS)] }) },
    ];
    world.log.push(`  ${id} ${JSON.stringify(options)}`);
    return world.operate((all) => uninstall(id, all), options);
  },
  async revert(world) {
    const entry = world.random.pick((await history(world.box.options)).slice(0, 3));
    world.log.push(`  ${entry?.id} ${entry?.operation}`);
    if (entry) await world.operate(revert, { id: entry.id, force: world.random.chance(20) });
  },
  "append to a file": (world) => world.edit(/\.md$/, (text, word) => `${text}\n\n${word}\n`),
  "write into a block": (world) =>
    world.edit(/^[A-Z]+\.md$/, (text, word) => text.replace(/Use [*_]version/, `${word} $&`), { tenant: true }),
  "add a comment": (world) =>
    world.edit(/\.toml$/, (text, word) => text.replace(/^(args|description) = /m, `# ${word}\n$&`), { tenant: true }),
  "add a setting": (world) =>
    world.edit(
      /\.json$/,
      editJson((_, word, root) => (root[word] = 1)),
    ),
  "add a server": (world) =>
    world.edit(
      /\.json$/,
      editJson((servers, word) => (servers[world.random.pick(["a", "b"])] ??= { command: word })),
    ),
  "add a field": (world) =>
    world.edit(
      /\.json$/,
      editJson((servers, word) => ((Object.values(servers).at(-1) ?? {})[word] = true)),
      { tenant: true },
    ),
  "change a field": (world) =>
    world.edit(
      /\.json$/,
      editJson((servers, word) => Object.values(servers).at(-1)?.args?.push(word)),
    ),
  "write a file": (world) => {
    const name = world.random.pick([
      ".claude/commands/do-a.md",
      ".agents/skills/b/SKILL.md",
      ".claude/skills/a/notes.md",
    ]);
    if (world.box.exists(name)) return undefined;
    world.box.write({ [name]: "" });
    return world.edit(new RegExp(`^${name}$`), (_, word) => word);
  },
  "run Prettier": (world) => world.edit(/\.(md|json)$/, (text, _, name) => prettify(name, text)),
  "change line ends": (world) => world.edit(/./, (text) => text.replace(/\r?\n/g, "\r\n")),
};

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`no byte that the user wrote is lost (seed ${seed})`, async (t) => {
    const world = new World(t, seed);
    try {
      for (let step = 0; step < STEPS; step++) {
        const move = world.random.pick(Object.keys(MOVES));
        world.log.push(move);
        await MOVES[move](world);
      }
      for (const id of IDS) await world.operate((all) => uninstall(id, all), { force: true });
      const tree = world.box.snapshot();
      assert.equal(tree[".agent-connector"], undefined);
      for (const name of world.untouched) assert.deepEqual(tree[name], world.original[name], name);
    } catch (error) {
      t.diagnostic(world.log.join("\n"));
      throw error;
    }
  });
}
