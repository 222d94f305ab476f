// Runs the real-host suite. See docs/testing-hosts.md.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

import { cacheDir, HOST_IDS, installPrograms } from "./harness/programs.mjs";
import { requireIsolation } from "./harness/sandbox.mjs";

const USAGE = `usage: npm run test:hosts -- [--latest] [--suite <name>]... [${HOST_IDS.join(" | ")}]...`;
const here = fileURLToPath(new URL(".", import.meta.url));
const SUITES = fs.readdirSync(here).flatMap((name) => /^(.+)\.test\.mjs$/.exec(name)?.[1] ?? []);

function chosenFrom(given, known, noun) {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no ${noun} "${unknown}". There are: ${known.join(", ")}.\n${USAGE}`);
  return given.length > 0 ? given : known;
}

async function prepare() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { latest: { type: "boolean" }, suite: { type: "string", multiple: true, default: [] } },
  });
  const chosen = chosenFrom(positionals, HOST_IDS, "host");
  const suites = chosenFrom(values.suite, SUITES, "suite");
  if (!fs.existsSync(path.join(here, "../../native"))) throw new Error("Build first, with `npm run build:debug`.");
  await requireIsolation([cacheDir, os.tmpdir()]);
  return { chosen, suites, programs: installPrograms(chosen, values) };
}

async function main() {
  const { chosen, suites, programs } = await prepare();
  for (const [name, { version }] of Object.entries(programs)) console.log(`${name} ${version}`);
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "agent-connector-hosts-"));
  const files = suites.map((suite) => path.join(here, `${suite}.test.mjs`));
  const { status } = spawnSync(
    process.execPath,
    ["--test", "--test-reporter=spec", `--test-concurrency=${files.length}`, ...files],
    {
      env: { ...process.env, TMPDIR: scratch, AGENT_CONNECTOR_HOSTS: JSON.stringify({ programs, chosen }) },
      stdio: "inherit",
    },
  );
  if (status === 0) fs.rmSync(scratch, { recursive: true });
  else console.error(`The scratch homes, and every request that the hosts sent, are kept in ${scratch}`);
  return status ?? 1;
}

try {
  process.exitCode = await main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
