// What the benchmarks share: a scratch folder, whole processes timed in turn, and the table.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { cpus, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const binOf = (checkout) => join(checkout, "dist", "bin.js");
export const bin = binOf(root);
/** This names another built checkout. Each case then runs on both in turn, and may be this much slower here. */
export const AGAINST = process.env.BENCH_AGAINST && fs.realpathSync(process.env.BENCH_AGAINST);
const MOST_SLOWDOWN = 1.1;
export const NODE_ALONE = { name: "node -e 0", args: ["-e", "0"] };

/** A home and a project that go when the process ends. Modules in either can import this package by its name. */
export function scratch() {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "agent-connector-bench-")));
  process.on("exit", () => fs.rmSync(dir, { recursive: true, force: true }));
  const [homeDir, projectDir] = [join(dir, "home"), join(dir, "project")];
  const write = (name, content) => {
    fs.mkdirSync(dirname(join(dir, name)), { recursive: true });
    fs.writeFileSync(join(dir, name), content);
    return join(dir, name);
  };
  const empty = () => {
    for (const folder of [homeDir, projectDir]) {
      fs.rmSync(folder, { recursive: true, force: true });
      fs.mkdirSync(folder);
    }
  };
  empty();
  fs.mkdirSync(join(dir, "node_modules", "@agent-connector"), { recursive: true });
  const useBuild = (checkout) => {
    const link = join(dir, "node_modules", "@agent-connector", "core");
    fs.rmSync(link, { force: true });
    fs.symlinkSync(checkout, link);
  };
  useBuild(root);
  return { dir, homeDir, projectDir, write, empty, useBuild };
}

/** Runs one case from start to exit. `before` and `check` are not timed. */
export function runOnce(box, { name, command = process.execPath, args, input, before, check }) {
  before?.();
  const env = { HOME: box.homeDir, PATH: dirname(process.execPath) };
  const started = performance.now();
  const result = spawnSync(command, args, { cwd: box.projectDir, env, input, encoding: "utf8", maxBuffer: 1 << 30 });
  const ms = performance.now() - started;
  assert.equal(result.status, 0, `${name} failed: ${result.error ?? result.stderr + result.stdout}`);
  check?.(result);
  return { ms, ...result };
}

/** Runs a Node case, and gives the number that `expression` has in it as it ends. */
function atExit(box, nodeCase, expression) {
  // A hook ends through `reallyExit`, and so does every other process.
  const meter = `const [fs, exit] = [require("node:fs"), process.reallyExit];
const tell = () => fs.writeSync(2, "\\n" + ${expression});
process.on("exit", tell).reallyExit = (status) => exit(status, tell());`;
  const args = ["--require", box.write("meter.cjs", meter), ...nodeCase.args];
  return Number(
    runOnce(box, { ...nodeCase, args })
      .stderr.split("\n")
      .at(-1),
  );
}

/** Prints the most memory that a Node case holds, Node included. More than `most` MB fails the benchmark. */
export function reportPeak(box, nodeCase, most) {
  // `maxRSS` would count what this process held when it forked.
  const kibibytes = atExit(
    box,
    nodeCase,
    String.raw`/VmHWM:\s*(\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))[1]`,
  );
  const peak = (kibibytes * 1024) / 1e6;
  line(`Peak memory: ${nodeCase.name.split(",")[0]}`, `${peak.toFixed(0).padStart(8)} MB         `, peak, most);
}

/** Gives the median of the milliseconds that a Node case spends on all cores. */
export function cpuOf(box, nodeCase, runs) {
  const once = () => atExit(box, nodeCase, "(process.cpuUsage().user + process.cpuUsage().system)") / 1000;
  return Array.from({ length: runs }, once).toSorted((a, b) => a - b)[runs >> 1];
}

/**
 * Prints each case's median time, and the median of its ratios to the first case. The runs of one round meet the same
 * load, so their ratio varies less than either time does. A ratio past the case's `most` fails the benchmark. A case may
 * name another that it is measured `against`, or whose time it counts `less`. One with a `command` of its own is compared
 * with the other build only if it has `otherArgs` for that.
 */
export function compare(title, box, usualRuns, cases) {
  // With the usual number, the noise between two builds is as large as the limit on their difference.
  const runs = AGAINST ? 2 * usualRuns + 1 : usualRuns;
  const builds = [AGAINST, root].filter(Boolean).map((checkout) => ({ checkout, times: cases.map(() => []) }));
  for (let round = 0; round <= runs; round++) {
    for (const { checkout, times } of round % 2 ? builds : builds.toReversed()) {
      box.useBuild(checkout);
      const time = (each) => runOnce(box, { ...each, args: argsIn(checkout, each) }).ms;
      const runAll = () => cases.map((each) => (checkout === root || isCompared(each) ? time(each) : NaN));
      // Each build is timed on the files that it wrote itself, and not on the other's.
      if (AGAINST && !cases.some(({ before }) => before)) runAll();
      runAll().forEach((ms, index) => times[index].push(ms));
    }
  }
  box.useBuild(root);
  // The first round only warms the caches.
  const median = (all) => all.slice(1).toSorted((a, b) => a - b)[runs >> 1];
  const [ours, others] = builds.toReversed().map(({ times }) => times);
  console.log(`\n${title}; medians of ${runs}`);
  for (const [index, { name, most, against = cases[0], less }] of cases.entries()) {
    const [deducted, baseline] = [ours[cases.indexOf(less)], ours[cases.indexOf(against)]];
    const ratio = median(ours[index].map((ms, round) => (ms - (deducted?.[round] ?? 0)) / baseline[round]));
    line(name, `${median(ours[index]).toFixed(1).padStart(8)} ms ${ratio.toFixed(2).padStart(6)} ×`, ratio, most);
    if (!others || index === 0 || !isCompared(cases[index])) continue;
    const slowdown = median(ours[index].map((ms, round) => ms / others[index][round]));
    line(
      "  against the other build",
      `${median(others[index]).toFixed(1).padStart(8)} ms ${slowdown.toFixed(2).padStart(6)} ×`,
      slowdown,
      MOST_SLOWDOWN,
    );
  }
}

const isCompared = ({ command, otherArgs }) => !command || otherArgs;

function argsIn(checkout, { args, otherArgs = args }) {
  return checkout === root ? args : otherArgs.map((arg) => (arg === bin ? binOf(checkout) : arg));
}

export function line(name, figure, value, most) {
  const isOver = value > most;
  console.log(`  ${name.padEnd(50)}${figure}${most ? `  ${isOver ? "OVER" : "at most"} ${most}` : ""}`);
  if (isOver) process.exitCode = 1;
}

export function hardware() {
  return `${cpus().length} × ${cpus()[0].model}, ${process.platform}, Node ${process.versions.node}`;
}
