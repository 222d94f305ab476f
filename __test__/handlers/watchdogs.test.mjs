// One handler's trouble costs only that handler, whichever of the three watchdogs is there to end it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { GUARD, machine, posix } from "../support/handlers.mjs";

const DENY = '{ async handler() { await new Promise((done) => setTimeout(done, 30)); return { decision: "deny" }; } }';
const TROUBLES = {
  "leaves a rejection behind": 'Promise.reject(new Error("down"))',
  "throws from a timer": 'setTimeout(() => { throw new Error("late"); }, 5)',
  "ends the process": "process.exit(3)",
  "never yields": "for (;;);",
  "never stops printing": 'for (;;) console.log("{ still here")',
  "waits for ever": "return new Promise(() => {})",
  "is stuck in a child process": '(await import("node:child_process")).execSync("sleep 60")',
};
const WATCHDOGS = {
  "the launcher": { scope: "user" },
  "the addon's timer": { scope: "project" },
  "a Worker": { scope: "project", hasAddon: false },
};

async function installed(t, { scope, hasAddon = true }, fields) {
  const box = machine(t, { scope });
  await box.install(fields);
  if (!hasAddon) fs.rmSync(join(box.copyPackage(), "native"), { recursive: true });
  return box;
}

for (const [name, watchdog] of Object.entries(WATCHDOGS)) {
  describe(`with ${name}`, { ...posix, concurrency: 2 }, () => {
    for (const [what, code] of Object.entries(TROUBLES)) {
      test(`a later handler still denies after one that ${what}`, async (t) => {
        const hooks = `hooks: { PreToolUse: [{ timeoutMs: 1000, async handler() { ${code} } }, ${DENY}] }`;
        const box = await installed(t, watchdog, hooks);
        assert.equal((await box.bash("claude-code")).verdict, "deny");
      });
    }

    test("a handler that blocks past its time is named on stderr, and denies if it is to", async (t) => {
      const hooks = `hooks: { PreToolUse: { timeoutMs: 200, onError: "deny", handler() { for (;;); } } }`;
      const { verdict, stderr } = await (await installed(t, watchdog, hooks)).bash("claude-code");
      assert.deepEqual([verdict, stderr], ["deny", 'agent-connector: The PreToolUse hook of "acme" timed out.\n']);
    });

    test("what a handler and its child print goes to stderr", async (t) => {
      const hooks = `hooks: { PreToolUse: { async handler() {
        console.log("one");
        fs.writeSync(1, "two\\n");
        (await import("node:child_process")).execSync("echo three", { stdio: "inherit" });
        return { decision: "deny" };
      } } }`;
      const { verdict, stderr } = await (await installed(t, watchdog, hooks)).bash("claude-code");
      assert.deepEqual([verdict, stderr], ["deny", "one\ntwo\nthree\n"]);
    });

    test("the streams close though a handler's child lives on", async (t) => {
      const hooks = `hooks: { PreToolUse: { async handler() {
        const child = (await import("node:child_process")).spawn("sleep", ["600"], { stdio: "inherit" });
        child.unref();
        note(child.pid);
        return { decision: "deny" };
      } } }`;
      const box = await installed(t, watchdog, hooks);
      assert.equal((await box.bash("claude-code")).verdict, "deny");
      // This throws if the child has gone, which would have closed the streams anyway.
      process.kill(box.notes()[0], "SIGKILL");
    });

    test("a handler's exit listener runs, and can neither change the reply nor hold it back", async (t) => {
      for (const code of ["process.exitCode = 3", "process.exit(3)", "throw new Error()", "for (;;);"]) {
        const hooks = `hooks: { PreToolUse: { handler() {
          process.on("exit", () => { note("ran"); ${code} });
          return { decision: "deny" };
        } } }`;
        const box = await installed(t, watchdog, hooks);
        assert.deepEqual([(await box.bash("claude-code")).verdict, box.notes()], ["deny", ["ran"]], code);
      }
    });

    // Node does not exit while a request of its own is under way, and nothing ends it once the Worker has gone.
    const stuckInRequest = { skip: watchdog.hasAddon === false, timeout: 20_000 };
    const STUCK = {
      "has returned": `[{ handler: () => void fs.readFile("pipe", () => {}) }, ${DENY}]`,
      "is waiting for it": `[{ timeoutMs: 200, handler: () => fs.promises.readFile("pipe") }, ${DENY}]`,
    };
    for (const [what, handlers] of Object.entries(STUCK)) {
      test(
        `a read that never returns does not hold back the reply, if its handler ${what}`,
        stuckInRequest,
        async (t) => {
          const box = await installed(t, watchdog, `hooks: { PreToolUse: ${handlers} }`);
          execFileSync("mkfifo", [box.path("pipe")]);
          const writer = fs.openSync(box.path("pipe"), "r+");
          t.after(() => fs.closeSync(writer));
          assert.equal((await box.bash("claude-code")).verdict, "deny");
        },
      );
    }

    test("a guard answers with no folder for temporary files", async (t) => {
      const box = await installed(t, watchdog, GUARD);
      assert.equal((await box.bash("claude-code", "rm x", { env: { TMPDIR: box.path("missing") } })).verdict, "deny");
    });

    test("a Worker is started only where nothing else can end a handler", async (t) => {
      const hooks = `hooks: { PreToolUse: { handler: () => note(process.moduleLoadList) } }`;
      const box = await installed(t, watchdog, hooks);
      await box.bash("claude-code");
      assert.equal(box.notes()[0].includes("NativeModule worker_threads"), watchdog.hasAddon === false);
    });
  });
}

test("after Node has crashed in one handler, the launcher runs the next", posix, async (t) => {
  const box = machine(t, { scope: "user" });
  await box.install(`hooks: { PreToolUse: [{ handler() { process.kill(process.pid, "SIGKILL"); } }, ${DENY}] }`);
  assert.equal((await box.bash("claude-code")).verdict, "deny");
});

test("the addon's timer takes the calls that a runner in someone's project makes", posix, (t) => {
  const box = machine(t);
  const second = "process.stdout.write(fs.readFileSync(0)); process.exitCode = 2";
  const start = `const timer = require("@agent-connector/core/runner").timer();
    timer.start(process.execPath, ["-e", ${JSON.stringify(second)}], timer.readInput(10_000));
    fs.writeSync(1, "printed");`;
  const run = (rest) => {
    const { status, stdout, stderr } = box.node(["-e", start + rest], { input: '{"a":1}' });
    return [status, stdout, stderr];
  };
  assert.deepEqual(run('timer.set(10, "checkpoint"); for (;;);'), [2, 'checkpoint\n{"a":1}', "printed"]);
  assert.deepEqual(run('timer.set(60_000, ""); timer.stop(); fs.writeSync(1, "reply")'), [0, "reply", "printed"]);
});
