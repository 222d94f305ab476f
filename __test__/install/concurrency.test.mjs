import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { watch } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { doctor, install, listBlocks, status, uninstall } from "@agent-connector/core";
import { acme, outcome, UNTIDY } from "../support/acme.mjs";
import { root, scratch } from "../support/index.mjs";
import { seeded } from "../support/random.mjs";

const targets = ["claude-code", "codex", "opencode"];

/** A process that says when it is ready, and runs `work` once its input ends. */
async function ready(box, work) {
  const script = `
    import { install, uninstall } from "@agent-connector/core";
    import { acme } from ${JSON.stringify(pathToFileURL(join(root, "__test__/support/acme.mjs")))};
    const options = ${JSON.stringify({ ...box.options, targets })};
    acme();
    console.log("ready");
    await process.stdin.toArray();
    ${work}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], {
    cwd: box.project,
    env: box.processEnv,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  await once(child.stdout, "data");
  return { child, exited };
}

async function allAtOnce(box, calls) {
  const runs = await Promise.all(calls.map((call) => ready(box, `process.exitCode = (await ${call}).ok ? 0 : 1;`)));
  for (const { child } of runs) child.stdin.end();
  assert.deepEqual(
    await Promise.all(runs.map(async ({ exited }) => (await exited)[0])),
    calls.map(() => 0),
  );
}

async function assertAllThere(box, ids) {
  const expected = ["mine", ...ids].toSorted();
  assert.deepEqual(Object.keys(box.parse(".mcp.json").mcpServers).toSorted(), expected);
  assert.deepEqual(Object.keys(box.parse(".codex/config.toml").mcp_servers).toSorted(), expected);
  assert.deepEqual(Object.keys(box.parse("opencode.jsonc").mcp).toSorted(), ids);
  assert.deepEqual(
    listBlocks(box.read("AGENTS.md"))
      .map(({ id }) => id.split("/")[0])
      .toSorted(),
    ids,
  );
  assert.deepEqual(
    (await status(box.options)).map(({ id }) => id),
    ids,
  );
}

const names = (count) => Array.from({ length: count }, (_, index) => `c${index}`).toSorted();

test("32 processes install into the same files at once, and uninstall at once to the original bytes", async (t) => {
  const box = scratch(t, UNTIDY);
  box.linkPackage();
  const [before, ids] = [box.snapshot(), names(32)];
  await allAtOnce(
    box,
    ids.map((id) => `install(acme(1, { id: "${id}" }), options)`),
  );
  await assertAllThere(box, ids);
  await allAtOnce(
    box,
    ids.map((id) => `uninstall("${id}", options)`),
  );
  assert.deepEqual(box.snapshot(), before);
});

test("calls in one process lose no update either", async (t) => {
  const box = scratch(t, UNTIDY);
  const [before, ids] = [box.snapshot(), names(8)];
  await Promise.all(ids.map((id) => install(acme(1, { id }), { ...box.options, targets })));
  await assertAllThere(box, ids);
  await Promise.all(ids.map((id) => uninstall(id, box.options)));
  assert.deepEqual(box.snapshot(), before);
});

test("two users of one project lose no update", { skip: process.platform === "win32" }, async (t) => {
  const box = scratch(t, UNTIDY);
  const ids = names(4);
  const as = (id) => ({ ...box.options, targets, env: { AGENT_CONNECTOR_STATE_DIR: join(box.dir, id) } });
  await Promise.all(ids.map((id) => install(acme(1, { id }), as(id))));
  await assertAllThere(box, ids);
});

test("kill -9 at a random moment tears no file and leaves no lock, and the next run repairs the rest", async (t) => {
  const box = scratch(t, UNTIDY);
  box.linkPackage();
  const options = { ...box.options, targets };
  const states = [box.snapshot()];
  for (const version of [1, 2]) {
    await install(acme(version), options);
    states.push(box.snapshot());
  }
  await uninstall("acme", options);

  const random = seeded(9);
  const cycle =
    "for (;;) { await install(acme(1), options); await install(acme(2), options); await uninstall('acme', options); }";
  let interrupted = 0;
  for (let round = 0; round < 20 || interrupted < 5; round++) {
    assert.ok(round < 200, "the kills keep missing the transactions");
    const { child, exited } = await ready(box, cycle);
    // Most of a run is planning, so the kill is aimed at a random one of the journal's comings and goings.
    let events = 1 + random.below(12);
    const watcher = watch(box.state, () => --events === 0 && sleep(random.below(4)).then(() => child.kill("SIGKILL")));
    child.stdin.end();
    await exited;
    watcher.close();

    for (const [name, entry] of Object.entries(box.snapshot({ skip: /\.tmp$/ }))) {
      assert.ok(
        states.some((state) => isDeepStrictEqual(state[name], entry)),
        `${name} is torn`,
      );
    }
    if ((await doctor(undefined, box.options)).checks.some((check) => check.code === "interrupted")) interrupted++;
    assert.equal((await uninstall("someone-else", box.options)).ok, true);
    assert.ok(
      states.some((state) => isDeepStrictEqual(state, box.snapshot())),
      "the repair left a mixture",
    );
    await uninstall("acme", options);
    assert.deepEqual(box.snapshot(), states[0]);
  }
});

test("doctor notices when a host has put back its earlier copy", async (t) => {
  const box = scratch(t, UNTIDY);
  await install(acme(), { ...box.options, targets });
  box.write({ ".mcp.json": UNTIDY[".mcp.json"] });
  assert.ok(outcome(await doctor("acme", box.options), box.path(".mcp.json")).includes("fail missing"));
});
