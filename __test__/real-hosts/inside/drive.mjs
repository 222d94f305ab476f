// usage: node drive.mjs <job.json> <outcome.json>
// Runs in the sandbox: starts the mock model, then one host, and saves what both saw.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

import { startModel } from "./mock-model.mjs";

if (Object.keys(os.networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Refusing to start a host with a network beyond loopback.");
}

const [jobFile, outcomeFile] = process.argv.slice(2);
const { bin, args, cwd, env, script, port, timeoutMs, screen } = JSON.parse(fs.readFileSync(jobFile, "utf8"));

async function runHeadless() {
  // A file, since a process that outlives the host would hold a pipe open.
  const logFile = `${outcomeFile}.log`;
  const log = fs.openSync(logFile, "w");
  const host = spawn(bin, args, { cwd, env, stdio: ["ignore", log, log], timeout: timeoutMs, killSignal: "SIGKILL" });
  const [status, signal] = await once(host, "exit");
  return { status: status ?? signal, output: fs.readFileSync(logFile, "utf8") };
}

/** Each step waits for a pattern on the screen, then presses its keys. */
async function runOnScreen() {
  const tmux = (...command) =>
    spawnSync("tmux", ["-S", "/run/tmux", "-f", "/dev/null", ...command], { cwd, env, encoding: "utf8" }).stdout;
  tmux("set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "150", "-y", "50", "env", bin, ...args);
  const deadline = Date.now() + timeoutMs;
  let output = "";
  for (const { until, keys = [] } of screen) {
    do {
      await sleep(250);
      output = tmux("capture-pane", "-p");
      if (Date.now() > deadline || output.includes("Pane is dead")) return { status: `never showed ${until}`, output };
    } while (!new RegExp(until).test(output));
    if (keys.length > 0) tmux("send-keys", ...keys);
  }
  return { status: 0, output };
}

const conversations = await startModel(script, port);
const outcome = await (screen ? runOnScreen() : runHeadless());
fs.writeFileSync(outcomeFile, JSON.stringify({ ...outcome, conversations }, null, 2));
process.exit(0);
