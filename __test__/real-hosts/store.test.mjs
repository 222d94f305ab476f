// The store against the hosts: logs that they wrote themselves, and permission rules that they enforce.
import assert from "node:assert/strict";
import { test } from "node:test";

import { openStore } from "@agent-connector/core/store";

import { drivers } from "./harness/drivers.mjs";
import { chosenHosts, Machine } from "./harness/machine.mjs";
import { assertOk } from "./harness/scenario.mjs";

const among = (ids) => ids.filter((id) => chosenHosts.includes(id));

for (const hostId of among(["claude-code", "codex", "copilot-cli", "gemini-cli"])) {
  test(`the store reads the log that ${hostId} wrote`, async () => {
    const driver = drivers[hostId];
    const machine = new Machine([hostId]);
    driver.trust(machine);
    const prompt = 'Find the "zürich" marmot.';
    const calls = [driver.shell("echo wombat_$((1+1))"), driver.write?.(machine.path("burrow.txt")) ?? []].flat();
    const started = Date.now();
    await machine.run(hostId, [...driver.args(prompt), ...driver.approveAll], { script: { main: calls } });

    const { sessions } = openStore(machine.options);
    const listed = await sessions.list();
    assert.deepEqual(listed.warnings, []);
    assert.deepEqual(
      listed.sessions.map(({ host, cwd, firstPrompt }) => ({ host, cwd, firstPrompt })),
      [{ host: hostId, cwd: machine.project, firstPrompt: prompt }],
    );
    const [{ id, startedAt }] = listed.sessions;
    assert.ok(started - 1000 <= Date.parse(startedAt) && Date.parse(startedAt) <= Date.now(), startedAt);

    const hits = async (query, filter) => {
      const { results, warnings } = await sessions.search(query, filter);
      assert.deepEqual(warnings, []);
      return results.flatMap(({ matches }) => matches.map(({ role, kind }) => `${role} ${kind}`));
    };
    assert.deepEqual(await hits('"ZÜRICH" marmot'), ["user text"]);
    assert.deepEqual(await hits("echo wombat", { role: "assistant", tool: calls[0].tool }), ["assistant tool_use"]);
    assert.deepEqual(await hits("wombat_2"), ["tool tool_result"]);
    assert.deepEqual(await hits("Done.", { role: "assistant" }), ["assistant text"]);
    assert.deepEqual(await hits("marmot", { role: "assistant" }), []);
    assert.deepEqual(await hits("marmot", { file: "burrow.txt" }), driver.write ? ["user text"] : []);

    const { markdown } = await sessions.export(hostId, id);
    assert.match(markdown, /"zürich" marmot[^]*echo wombat[^]*Done\./);
  });
}

const PROFILE = `
allow:
  - { kind: shell, cmd: git, pattern: "init *" }
  - { kind: shell, cmd: mkdir, pattern: exact }
  - { kind: shell, cmd: mkdir, pattern: "g*-end" }
  - { kind: file_write, pattern: "docs/**" }
  - { kind: mcp_tool, cmd: acme-local, pattern: report }
deny:
  - { kind: shell, cmd: git, pattern: "init --bare *" }
`;

/** Each attempt makes the file or folder of its own name, if the host lets it. */
function fileAttempts(driver, machine) {
  return {
    named: driver.shell("git init named"),
    "other-verb": driver.shell("git config --file other-verb a.b c"),
    "longer-verb": driver.shell("git init-db longer-verb"),
    chained: driver.shell("git init first && touch chained"),
    denied: driver.shell("git init --bare denied"),
    ...Object.fromEntries(
      ["exact", "exact2", "g1-end", "g1-endx"].map((name) => [name, driver.shell(`mkdir ${name}`)]),
    ),
    "docs/inside.md": driver.write(machine.path("docs/inside.md")),
    "outside.md": driver.write(machine.path("outside.md")),
  };
}

const ALLOWED = {
  "claude-code": ["named", "exact", "g1-end", "docs/inside.md", "acme-local"],
  // It cannot limit a write to a folder, so that rule is left out.
  "gemini-cli": ["named", "exact", "g1-end", "acme-local"],
};

for (const hostId of among(Object.keys(ALLOWED))) {
  test(`a synced permission rule allows what it names on ${hostId}, and nothing more`, async () => {
    const driver = drivers[hostId];
    const machine = new Machine([hostId]);
    assertOk(machine.addPackage("user")("install", { targets: [hostId], surfaces: ["mcp"] }));
    driver.trust(machine);

    // Nobody is there to answer a prompt, so the host refuses whatever no rule allows.
    async function whatGetsThrough() {
      const files = fileAttempts(driver, machine);
      const servers = ["acme-local", "acme-remote"];
      const main = [...Object.values(files), ...servers.map((name) => ({ name, ...driver.mcp(name)[0] }))];
      const args = [...driver.args("Hello there."), ...(driver.askFirst ?? [])];
      const { requests, results } = (await machine.run(hostId, args, { script: { main } })).conversations.main;
      assert.equal(requests.length, main.length + 1, "the host did not get to every attempt");
      return [
        ...Object.keys(files).filter((name) => machine.has(name)),
        ...servers.filter((name) => results[name].includes("made-up-token")),
      ];
    }

    assert.deepEqual(await whatGetsThrough(), []);
    machine.write({ "~/.agents/permissions.yml": PROFILE });
    assertOk(await openStore(machine.options).permissions.sync({ targets: [hostId] }));
    assert.deepEqual(await whatGetsThrough(), ALLOWED[hostId]);
  });
}
