import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { test } from "node:test";
import { defineConnector, doctor, history, install, revert, uninstall } from "@agent-connector/core";
import { outcome } from "../support/acme.mjs";
import { scratch, snapshot } from "../support/index.mjs";

const FILE = "~/.claude.json";
const SECRET = 'dummy-"value"-$&';
const secrets = { TOKEN: SECRET };
const skip = process.platform === "win32";

const connector = (args = ["--key=${secret:TOKEN}"]) =>
  defineConnector({ id: "acme", server: { command: "acme", args, env: { AUTH: "Bearer ${secret:TOKEN}" } } });

function user(t, files) {
  const box = scratch(t, files);
  const said = (report) => outcome(report, box.path(FILE));
  const entry = () => box.parse(FILE).mcpServers.acme;
  return { box, said, entry, options: { ...box.options, scope: "user", targets: ["claude-code"] } };
}

test("a secret reaches a private file, and no report, diff, ledger or history", async (t) => {
  const { box, entry, options } = user(t);
  const told = [await install(connector(), { ...options, secrets, dryRun: true })];
  assert.match(told[0].changes[0].diff, /\+.*Bearer \$\{secret:TOKEN\}/);
  told.push(await install(connector(), { ...options, secrets }));
  assert.deepEqual([entry().args, entry().env], [[`--key=${SECRET}`], { AUTH: `Bearer ${SECRET}` }]);
  if (!skip) assert.equal(box.snapshot()[FILE].mode, "600");

  told.push(await install(connector(), { ...options, secrets: { TOKEN: "dummy-next" }, dryRun: true }));
  told.push(await install(connector(), { ...options, secrets: { TOKEN: "dummy-next" } }));
  assert.equal(entry().env.AUTH, "Bearer dummy-next");
  told.push(await doctor(connector(), options), snapshot(box.state));
  told.push(await uninstall("acme", { ...options, dryRun: true }), await uninstall("acme", options));
  told.push(await history(options), snapshot(box.state));
  assert.doesNotMatch(JSON.stringify(told), /dummy/);
  assert.deepEqual(box.snapshot(), {});
});

test("a later run without the value keeps the installed one, even where the text around it changes", async (t) => {
  const { said, entry, options } = user(t);
  await install(connector(), { ...options, secrets });
  assert.deepEqual(said(await install(connector(), options)), ["skip unchanged"]);
  assert.deepEqual(said(await install(connector(["--token", "${secret:TOKEN}"]), options)), ["update updated"]);
  assert.deepEqual(entry().args, ["--token", SECRET]);
  await revert(options);
  assert.deepEqual(entry().args, [`--key=${SECRET}`]);
});

test("two secrets in one string are kept too", async (t) => {
  const { said, entry, options } = user(t);
  const pair = connector(["${secret:USER}:${secret:PASS}"]);
  await install(pair, { ...options, secrets: { ...secrets, USER: "a:b", PASS: "c" } });
  assert.deepEqual(said(await install(pair, options)), ["skip unchanged"]);
  assert.deepEqual(said(await install(pair, { ...options, secrets: { PASS: "d" } })), ["warn secret-missing"]);
  assert.deepEqual(entry().args, ["a:b:c"]);
});

test("without a value, or in a project, the server is left out", async (t) => {
  const { box, said, options } = user(t);
  assert.deepEqual(said(await install(connector(), options)), ["warn secret-missing"]);
  const report = await install(connector(), { ...options, scope: "project", secrets });
  assert.deepEqual(
    report.changes.map((change) => change.action),
    ["warn"],
  );
  assert.deepEqual([box.exists(FILE), box.exists(".mcp.json")], [false, false]);
});

test("a file that others can read gets no secret", { skip }, async (t) => {
  const { box, said, entry, options } = user(t, { [FILE]: { content: "{}", mode: 0o640 } });
  assert.deepEqual(said(await install(connector(), { ...options, secrets, force: true })), ["warn secret-exposed"]);
  assert.equal(box.read(FILE), "{}");
  chmodSync(box.path(FILE), 0o600);
  await install(connector(), { ...options, secrets });
  assert.equal(entry().env.AUTH, `Bearer ${SECRET}`);
});

test("a diff shows no value that we did not write: not a neighbour's, nor one added to or replaced by ours", async (t) => {
  const mcpServers = { acme: { command: "mine", env: { KEY: "dummy-1" } }, other: { env: { KEY: "dummy-2" } } };
  const { box, options } = user(t, { [FILE]: JSON.stringify({ key: "dummy-3", mcpServers }) });
  const plain = (version) => defineConnector({ id: "acme", server: { command: "acme", args: [version] } });
  const told = [await install(plain("v1"), { ...options, force: true, dryRun: true })];
  await install(plain("v1"), { ...options, force: true });
  box.write({ [FILE]: box.read(FILE).replace('"command":', '"env":{"KEY":"dummy-4"},"command":') });
  told.push(
    await install(plain("v2"), { ...options, dryRun: true }),
    await uninstall("acme", { ...options, dryRun: true }),
  );

  assert.match(told[1].changes[0].diff, /^-.*"v1".*\n\+.*"v2"/m);
  assert.ok(told.every((report) => report.changes[0].diff.includes("@@")));
  assert.doesNotMatch(JSON.stringify(told), /dummy/);
});

test("history holds no secret that stood in an entry which force replaced, and revert brings the entry back", async (t) => {
  const theirs = { command: "old", args: [`--token=${SECRET}`], headers: { Other: SECRET } };
  const { box, entry, options } = user(t, {
    [FILE]: { content: JSON.stringify({ mcpServers: { acme: theirs } }), mode: 0o600 },
  });
  const preview = await install(connector(), { ...options, secrets, force: true, dryRun: true });
  await install(connector(), { ...options, secrets, force: true });
  assert.doesNotMatch(JSON.stringify([preview, snapshot(box.state, { skip: /^(backups|displaced)$/ })]), /dummy-/);
  await revert(options);
  assert.deepEqual(entry(), theirs);
});

test("a secret that the host would expand gives a warning that does not show it", async (t) => {
  const { options } = user(t);
  const report = await install(connector(), { ...options, targets: ["gemini-cli"], secrets: { TOKEN: "dummy$HOME" } });
  assert.deepEqual(
    report.changes.filter(({ action }) => action === "warn").map(({ code }) => code),
    ["lossy"],
  );
  assert.doesNotMatch(JSON.stringify(report), /dummy/);
});

test("revert takes the secrets file that it asks for", async (t) => {
  const { box, entry, options } = user(t, { "secrets.json": JSON.stringify(secrets) });
  await install(connector(), { ...options, secrets });
  await uninstall("acme", options);
  assert.match(box.cli(["revert", "--scope", "user", "--dry-run"]).stdout, /--secrets-file/);
  assert.equal(box.cli(["revert", "--scope", "user", "--secrets-file", "secrets.json"]).status, 0);
  assert.equal(entry().env.AUTH, `Bearer ${SECRET}`);
});
