// A scratch home and project, and the hosts run in them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { drivers, PORT } from "./drivers.mjs";
import { cacheDir } from "./programs.mjs";
import { runIsolated } from "./sandbox.mjs";

// A turn takes seconds. This is for a machine that is very busy.
const TIMEOUT_MS = 420_000;

assert.ok(process.env.AGENT_CONNECTOR_HOSTS, "Start this suite with `npm run test:hosts`.");
const { programs, chosen, isShort } = JSON.parse(process.env.AGENT_CONNECTOR_HOSTS);

const MOST_USED = ["claude-code", "codex", "copilot-cli", "gemini-cli", "opencode", "qwen-code"];

/** The hosts that this run is about. A short run takes all of them through the suites `alone` and `bundle` only. */
export const allChosenHosts = chosen;
export const chosenHosts = chosen.filter((id) => !isShort || MOST_USED.includes(id));

export class Machine {
  #runs = 0;

  /** Each of the hosts is set up for the mock model. */
  constructor(hostIds) {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "machine-")));
    this.home = path.join(this.root, "home");
    this.project = path.join(this.root, "project");
    // A copy, since the checkout may lie in the hidden home.
    this.kit = path.join(this.root, "kit");
    for (const folder of ["inside", "acme"]) {
      fs.cpSync(new URL(`../${folder}`, import.meta.url), path.join(this.kit, folder), { recursive: true });
    }
    this.env = {
      HOME: this.home,
      PATH: `${path.dirname(programs.node.bin)}:/usr/bin:/bin`,
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
      TERM: "xterm-256color",
      TMPDIR: path.join(this.root, "tmp"),
      DO_NOT_TRACK: "1",
      ACME_TOKEN: "made-up-token",
      NODE_COMPILE_CACHE: path.join(cacheDir, "compiled"),
    };
    for (const folder of [this.home, this.project, this.env.TMPDIR]) fs.mkdirSync(folder);
    execFileSync("git", ["init", "--quiet", this.project], { env: this.env });
    for (const id of hostIds) this.write(drivers[id].files ?? {});
  }

  /** "~/x" is in the home, and any other name in the project. */
  path(name) {
    return name.startsWith("~/") ? path.join(this.home, name.slice(2)) : path.resolve(this.project, name);
  }

  has(name) {
    return fs.existsSync(this.path(name));
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  /** Takes `{ name: text or JSON value }`. */
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
      const text = typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`;
      fs.writeFileSync(this.path(name), text, { mode: 0o600 });
    }
  }

  /** Sets top-level keys of a JSON file. */
  merge(name, members) {
    this.write({ [name]: { ...(this.has(name) && JSON.parse(this.read(name))), ...members } });
  }

  /** What names this machine, and no other, in a call to the public API. */
  get options() {
    return { homeDir: this.home, projectDir: this.project, env: this.env };
  }

  /** Runs our own command line in the project, and returns the JSON that it prints. */
  cli(...args) {
    const bin = fileURLToPath(new URL("../../../dist/bin.js", import.meta.url));
    return JSON.parse(execFileSync(programs.node.bin, [bin, ...args, "--json"], { cwd: this.project, env: this.env }));
  }

  /** Puts the connector and this package where npm would, and returns a function that calls the API on it. */
  addPackage(scope) {
    const modules = path.join(scope === "project" ? this.project : path.join(this.root, "global"), "node_modules");
    const connector = path.join(modules, "acme-connector");
    fs.cpSync(path.join(this.kit, "acme"), connector, { recursive: true });
    for (const part of ["package.json", "dist", "native"]) {
      const target = path.join(modules, "@agent-connector", "core", part);
      fs.cpSync(new URL(`../../../${part}`, import.meta.url), target, { recursive: true, dereference: true });
    }
    if (scope === "project") this.write({ "package.json": { devDependencies: { "acme-connector": "1.0.0" } } });
    return (name, options) => {
      const args = [path.join(connector, "call.mjs"), name, JSON.stringify({ ...this.options, scope, ...options })];
      return JSON.parse(execFileSync(programs.node.bin, args, { cwd: this.project, env: this.env }));
    };
  }

  /**
   * Runs a host until it exits, or through the `screen` steps in a terminal. Returns its `output` and the model's
   * `conversations`.
   */
  async run(hostId, args, { script = { main: [] }, env = {}, screen } = {}) {
    const [jobFile, outcomeFile] = ["job", "outcome"].map((kind) => path.join(this.root, `${this.#runs}-${kind}.json`));
    this.#runs += 1;
    const job = {
      bin: programs[hostId].bin,
      args,
      cwd: this.project,
      env: { ...this.env, PWD: this.project, ...drivers[hostId].env, ...env },
      script,
      screen,
      port: PORT,
      timeoutMs: TIMEOUT_MS,
    };
    fs.writeFileSync(jobFile, JSON.stringify(job, null, 2));
    const drive = [path.join(this.kit, "inside", "drive.mjs"), jobFile, outcomeFile];
    await runIsolated(programs.node.bin, drive, 2 * TIMEOUT_MS);
    const outcome = JSON.parse(fs.readFileSync(outcomeFile, "utf8"));
    assert.equal(outcome.status, 0, `${hostId} failed (${outcome.status}); see ${outcomeFile}\n${outcome.output}`);
    return outcome;
  }
}
