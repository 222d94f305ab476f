import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, chownSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { install, uninstall } from "@agent-connector/core";
import { acme, outcome } from "../support/acme.mjs";
import { root, scratch, snapshot } from "../support/index.mjs";

const targets = ["claude-code", "codex"];
const isRoot = process.getuid?.() === 0;
const unix = { skip: process.platform === "win32" };

function assertRefusedWithEntry(box, report, name, code) {
  const change = report.changes.find(({ path }) => path === box.path(name));
  assert.deepEqual([report.ok, change.action, change.code], [false, "error", code]);
  assert.deepEqual(JSON.parse(change.detail.split("Add:\n")[1]).mcpServers.acme.args, ["v1"]);
}

test("a read-only file is refused, even by force, with the entry to add by hand", async (t) => {
  const box = scratch(t, { ".mcp.json": { content: "{}", mode: 0o444 } });
  const before = box.snapshot();
  assertRefusedWithEntry(
    box,
    await install(acme(), { ...box.options, targets, force: true }),
    ".mcp.json",
    "read-only",
  );
  assert.equal(box.parse(".codex/config.toml").mcp_servers.acme.command, "acme");
  await uninstall("acme", box.options);
  assert.deepEqual(box.snapshot(), before);
});

test("a read-only file that is already as wanted is no error", async (t) => {
  const box = scratch(t);
  await install(acme(), { ...box.options, targets });
  chmodSync(box.path(".mcp.json"), 0o444);
  assert.deepEqual(outcome(await install(acme(), box.options), box.path(".mcp.json")), ["skip unchanged"]);
});

test("a private file stays private, and so is all that we keep about it", unix, async (t) => {
  const box = scratch(t, { "~/.claude.json": { content: '{"mcpServers":{"acme":{"command":"mine"}}}', mode: 0o600 } });
  await install(acme(), { ...box.options, targets, scope: "user", force: true });
  assert.equal(box.snapshot()["~/.claude.json"].mode, "600");
  const kept = snapshot(box.dir, { skip: /^(home|project)$/ });
  assert.ok(Object.keys(kept).some((name) => name.startsWith("state/backups/")));
  assert.deepEqual(new Set(Object.values(kept).map(({ mode }) => mode)), new Set(["700", "600"]));
});

test("under sudo, what we edit or make in a user's home is that user's", { skip: !isRoot }, async (t) => {
  const box = scratch(t, { "~/.claude.json": "{}" });
  for (const path of [box.home, box.path("~/.claude.json")]) chownSync(path, 1234, 5678);
  await install(acme(), { ...box.options, env: {}, targets, scope: "user", link: true });
  const names = Object.keys(snapshot(box.home));
  assert.ok(names.includes(".local/state/agent-connector/ledger.json"));
  const owner = (name) => (({ uid, gid }) => `${uid}:${gid}`)(lstatSync(join(box.home, name)));
  assert.deepEqual(new Set(names.map(owner)), new Set(["1234:5678"]));
});

test("a state folder that cannot be made stops everything, and the error names the way out", async (t) => {
  const box = scratch(t, { "~/.local": "a file" });
  const before = box.snapshot();
  const report = await install(acme(), { ...box.options, env: {}, targets });
  assert.match(report.changes[0].detail, /AGENT_CONNECTOR_STATE_DIR/);
  assert.deepEqual([report.ok, box.snapshot()], [false, before]);
});

const UNSHARE = [...(isRoot ? [] : ["--map-root-user"]), "--mount"];
const canMount = spawnSync("unshare", [...UNSHARE, "true"]).status === 0;

/** Installs at user scope in a private mount namespace, after `setup` has run there. Gives the report and the home. */
function installWithMounts(box, setup, config = "{}") {
  box.linkPackage();
  const support = (name) => JSON.stringify(join(root, "__test__/support", name));
  const script = `
    import { install } from "@agent-connector/core";
    import { acme } from ${support("acme.mjs")};
    import { snapshot } from ${support("snapshot.mjs")};
    const options = ${JSON.stringify({ ...box.options, targets, scope: "user" })};
    const before = snapshot(options.homeDir);
    const report = await install(acme(1, ${config}), options);
    console.log(JSON.stringify({ report, before, after: snapshot(options.homeDir) }));`;
  const args = [
    ...UNSHARE,
    "sh",
    "-ec",
    `${setup}; exec "$@"`,
    "sh",
    process.execPath,
    "--input-type=module",
    "-e",
    script,
  ];
  const run = spawnSync("unshare", args, {
    cwd: box.project,
    env: { ...box.processEnv, PATH: process.env.PATH },
    encoding: "utf8",
  });
  assert.equal(run.status, 0, run.stderr);
  const result = JSON.parse(run.stdout);
  const litter = Object.keys({ ...result.after, ...snapshot(box.state) }).filter((name) => /\.tmp$|journal/.test(name));
  assert.deepEqual(litter, []);
  return result;
}

describe("on real mounts", { skip: !canMount && "needs a mount namespace" }, () => {
  test("a link into a read-only store is refused, and the other hosts go on", (t) => {
    const box = scratch(t, { "~/store/claude.json": "{}", "~/.claude.json": { link: "store/claude.json" } });
    const { report, before, after } = installWithMounts(box, 'mount --bind -o ro "$HOME/store" "$HOME/store"');
    assertRefusedWithEntry(box, report, "~/store/claude.json", "read-only");
    assert.deepEqual(
      [after[".claude.json"], after["store/claude.json"]],
      [before[".claude.json"], before["store/claude.json"]],
    );
    assert.match(after[".codex/config.toml"].text, /acme/);
  });

  test("a file that is a bind mount, and so cannot be renamed over, is refused after a bounded wait", (t) => {
    const box = scratch(t, { "~/.claude.json": "{}" });
    const { report, after } = installWithMounts(box, 'mount --bind "$HOME/.claude.json" "$HOME/.claude.json"');
    assertRefusedWithEntry(box, report, "~/.claude.json", "read-only");
    assert.equal(after[".claude.json"].text, "{}");
    assert.match(after[".codex/config.toml"].text, /acme/);
  });

  const SMALL_HOME = 'mount -t tmpfs -o size=256k none "$HOME"; echo {} > "$HOME/.claude.json"';

  test("a home on another file system than the state folder works", (t) => {
    const { report, after } = installWithMounts(scratch(t), SMALL_HOME);
    assert.equal(report.ok, true);
    assert.match(after[".claude.json"].text, /acme/);
  });

  test("a full disk changes nothing, and the error gives the entry to add by hand", (t) => {
    const box = scratch(t);
    const large =
      '{ skills: [{ name: "large", description: "d", body: "b", resources: { data: new Uint8Array(1 << 20) } }] }';
    const { report, before, after } = installWithMounts(box, SMALL_HOME, large);
    assertRefusedWithEntry(box, report, "~/.claude.json", "write-failed");
    assert.match(report.changes[0].detail, /No space left/);
    assert.deepEqual(after, before);
  });
});
