// Input past a limit is refused before it is read or built, which a cap on the process's memory shows.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { describe, test } from "node:test";
import { scratch } from "../support/index.mjs";

/** Less than a file at the limit would take. */
const CAP_KIB = 250 * 1024;

/** Runs `expression` under the cap, and gives its value or its error. */
function capped(box, expression) {
  box.linkPackage();
  const script = `
    import { defineConnector, install, loadSkill } from "@agent-connector/core";
    const options = ${JSON.stringify(box.options)};
    const skill = (resources) => ({ id: "acme", skills: [{ name: "s", description: "d", body: "b", resources }] });
    try {
      console.log(JSON.stringify(await (${expression})));
    } catch (error) {
      console.log(JSON.stringify({ thrown: error.name, message: error.message.slice(0, 500) }));
    }`;
  const args = ["-c", `ulimit -d ${CAP_KIB}; exec "$@"`, "sh", process.execPath, "--input-type=module", "-e", script];
  const run = spawnSync("/bin/sh", args, { cwd: box.project, env: box.processEnv, encoding: "utf8" });
  assert.equal(run.status, 0, run.stderr);
  return JSON.parse(run.stdout);
}

const installInto = (host, scope = "project") =>
  `install(defineConnector({ id: "acme", server: { command: "a" } }), { ...options, scope: "${scope}", targets: ["${host}", "cursor"] })`;

function assertRefused(report, code, limit) {
  const errors = report.changes.filter((change) => change.action === "error");
  assert.deepEqual(
    errors.map((error) => error.code),
    [code],
  );
  assert.match(errors[0].detail, limit);
  assert.ok(report.changes.some((change) => change.action === "create" && change.hosts.includes("cursor")));
}

describe("under a cap on memory", { skip: process.platform !== "linux" }, () => {
  test("the cap is real", (t) => {
    assert.equal(capped(scratch(t), "Buffer.alloc(256 << 20, 1).length").thrown, "RangeError");
  });

  test("a host file past 256 MiB is refused", (t) => {
    const box = scratch(t, { ".mcp.json": "{}" });
    truncateSync(box.path(".mcp.json"), (256 << 20) + 1);
    assertRefused(capped(box, installInto("claude-code")), "too-large", /256 MiB/);
  });

  test("a TOML file past 32 MiB is refused", (t) => {
    const box = scratch(t, { ".codex/config.toml": `a = [${"1,".repeat(16 << 20)}]` });
    assertRefused(capped(box, installInto("codex")), "too-large", /32 MiB/);
  });

  const DEEP = 100_000;
  for (const [name, text, host, scope] of [
    [".mcp.json", `{"a":${"[".repeat(DEEP)}${"]".repeat(DEEP)}}`, "claude-code"],
    [".codex/config.toml", `a = ${"[".repeat(DEEP)}${"]".repeat(DEEP)}`, "codex"],
    ["~/.config/goose/config.yaml", `a:\n  ${"- ".repeat(DEEP)}x\n`, "goose", "user"],
  ]) {
    test(`nesting past 128 levels in ${name} is refused`, (t) => {
      assertRefused(capped(scratch(t, { [name]: text }), installInto(host, scope)), "too-deep", /\d+ levels/);
    });
  }

  for (const [what, expression, limit] of [
    [
      "10,000 files",
      "defineConnector(skill(Object.fromEntries(Array.from({ length: 10_001 }, (_, n) => [`f${n}`, 'x']))))",
      /10,000/,
    ],
    [
      "256 MiB",
      "((data) => defineConnector(skill(Object.fromEntries(Array.from({ length: 257 }, (_, n) => [`f${n}`, data])))))(new Uint8Array(1 << 20))",
      /256 MiB/,
    ],
    [
      "128 levels",
      "defineConnector({ id: 'acme', skills: [{ name: 's', description: 'd', body: 'b', extra: Array.from({ length: 100_000 }).reduce((a) => ({ a }), {}) }] })",
      /levels/,
    ],
  ]) {
    test(`a connector past ${what} is refused`, (t) => {
      const { thrown, message } = capped(scratch(t), expression);
      assert.equal(thrown, "ConnectorConfigError");
      assert.match(message, limit);
    });
  }

  test("a skill's folder past 256 MiB is refused", (t) => {
    const box = scratch(t, { "s/SKILL.md": "---\nname: s\ndescription: d\n---\nb\n", "s/data": "" });
    truncateSync(box.path("s/data"), 300 << 20);
    assert.match(capped(box, "loadSkill('s')").message, /256 MiB/);
  });
});
