// Each host installs the example's bundle with the command that the report gives, uses it, and removes it.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { drivers } from "./harness/drivers.mjs";
import { allChosenHosts, Machine } from "./harness/machine.mjs";
import { installBundle, PLUGIN_COMMANDS } from "./harness/plugins.mjs";

/** Bundles a copy of the example, and deletes that copy. */
function bundleExample(machine) {
  const source = path.join(machine.root, "source");
  fs.cpSync(new URL("../../examples/planner", import.meta.url), source, { recursive: true });
  const config = path.join(source, "agent-connector.config.mjs");
  const core = new URL("../../dist/index.js", import.meta.url);
  fs.writeFileSync(config, fs.readFileSync(config, "utf8").replace("@agent-connector/core", core));
  const tree = path.join(machine.root, "tree");
  const report = machine.cli("bundle", "--connector", config, "--out", tree);
  fs.rmSync(source, { recursive: true });
  return { tree, report };
}

async function turn(machine, hostId, main) {
  const args = [...drivers[hostId].args("Hello there."), ...drivers[hostId].approveAll];
  return (await machine.run(hostId, args, { script: { main } })).conversations.main;
}

for (const hostId of allChosenHosts.filter((id) => PLUGIN_COMMANDS[id])) {
  test(`${hostId} installs, runs and removes the example's bundle`, async () => {
    const [driver, commands, machine] = [drivers[hostId], PLUGIN_COMMANDS[hostId], new Machine([hostId])];
    const { tree, report } = bundleExample(machine);

    await driver.trust(machine);
    for (const args of commands.validate?.(tree) ?? []) await machine.run(hostId, args);
    await installBundle(machine, hostId, report);
    if (commands.list) assert.match((await machine.run(hostId, commands.list)).output, /planner|tree/);

    const has = (surface) =>
      !report.changes.some((it) => it.code === "unsupported" && it.surface === surface && it.hosts.includes(hostId));
    const server = has("mcp") ? driver.mcp(commands.server?.("plans") ?? "plans") : [];
    // Droid would refuse a real push by itself.
    const push = { name: "push", ...driver.shell("touch pushed; echo git push origin --force") };
    const { requests, results } = await turn(machine, hostId, [
      push,
      ...server.map((call) => ({ name: "plans", ...call })),
    ]);
    assert.match(requests.at(-1).text, /touches more than three files/);
    assert.match(requests.at(-1).text, /Plans are kept in \//);
    if (has("skills")) assert.match(requests.at(-1).text, /Writes the plan for a change/);
    if (has("subagents")) assert.match(requests.at(-1).text, /Finds the holes in a plan/);
    if (has("mcp")) assert.match(results.plans, /Saved plans: none/);
    assert.match(results.push, /Use --force-with-lease/);
    assert.ok(!machine.has("pushed"));

    await commands.remove((...args) => machine.run(hostId, args), { machine, tree });
    assert.doesNotMatch((await turn(machine, hostId, [push])).requests.at(-1).text, /three files|Writes the plan/);
    assert.ok(machine.has("pushed"));
  });
}

for (const hostId of allChosenHosts.filter((id) => id === "cline")) {
  test(`${hostId} uses the skill and the server of the Agent Plugins folder, until that is deleted`, async () => {
    const machine = new Machine([hostId]);
    const { report } = bundleExample(machine);
    const folder = report.nextSteps
      .find((step) => step.startsWith("Agent Plugins: "))
      .split(" ")
      .at(-1);
    const place = machine.path("~/.agents/plugins/planner");
    fs.cpSync(folder, place, { recursive: true });

    const offered = (await turn(machine, hostId, [])).requests.at(-1).text;
    assert.match(offered, /planner:planning/);
    // The name of a plugin's tool ends with a hash.
    const [tool] = /planner_plans__report_\w+/.exec(offered);
    assert.match(
      (await turn(machine, hostId, [{ name: "plans", tool, input: {} }])).results.plans,
      /Saved plans: none/,
    );

    fs.rmSync(place, { recursive: true });
    assert.doesNotMatch((await turn(machine, hostId, [])).requests.at(-1).text, /planner/);
  });
}
