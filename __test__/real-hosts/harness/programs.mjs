// Installs the hosts, and the Node that they need, into a cache. Each version of each has a folder of its own.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const pinned = JSON.parse(fs.readFileSync(new URL("../versions.json", import.meta.url), "utf8"));

export const HOST_IDS = Object.keys(pinned).filter((name) => name !== "node");

// Not under the home, which the sandbox hides.
export const cacheDir = path.resolve(
  process.env.AGENT_CONNECTOR_HOSTS_CACHE || `/var/tmp/agent-connector-hosts-${process.getuid?.()}`,
);

/** Returns `{ [name]: { version, bin } }` for Node and the given hosts. */
export function installPrograms(hostIds, { latest = false } = {}) {
  fs.mkdirSync(cacheDir, { recursive: true, mode: 0o700 });
  if (fs.statSync(cacheDir).uid !== process.getuid()) {
    throw new Error(`${cacheDir} belongs to another user. Name a folder of yours in AGENT_CONNECTOR_HOSTS_CACHE.`);
  }
  const node = installProgram("node", pinned.node.version, process.env.PATH);
  // npm picks the hosts' dependencies by the Node that runs it.
  const searchPath = `${path.dirname(node.bin)}${path.delimiter}${process.env.PATH}`;
  const programs = { node };
  for (const id of hostIds) {
    programs[id] = installProgram(id, latest ? newestVersion(id) : pinned[id].version, searchPath);
  }
  return programs;
}

function newestVersion(name) {
  return execFileSync("npm", ["view", `${pinned[name].package}@latest`, "version"], { encoding: "utf8" }).trim();
}

function installProgram(name, version, searchPath) {
  const folder = path.join(cacheDir, `${name}-${version}`);
  const bin = path.join("node_modules", pinned[name].bin);
  if (!fs.existsSync(folder)) {
    const spec = `${pinned[name].package}@${version}`;
    console.log(`Installing ${spec} into ${folder}`);
    // Renamed only when whole, so that an interrupted install is never taken for a finished one.
    const partial = fs.mkdtempSync(`${folder}-partial-`);
    try {
      execFileSync("npm", ["install", "--prefix", partial, "--ignore-scripts", "--no-audit", "--no-fund", spec], {
        cwd: partial,
        env: { ...process.env, PATH: searchPath },
        stdio: ["ignore", "ignore", "inherit"],
      });
      if (!fs.existsSync(path.join(partial, bin))) throw new Error(`${spec} was installed, but has no ${bin}.`);
      fs.renameSync(partial, folder);
    } finally {
      fs.rmSync(partial, { recursive: true, force: true });
    }
  }
  return { version, bin: path.join(folder, bin) };
}
