import { mkdir, mkdtemp, readdir, readFile, readlink, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import type { Context } from "../../index.js";
import type * as api from "../../types/test.js";
import { failure } from "../api/errors.js";
import { call } from "../api/native.js";
import { request } from "../api/operations.js";

/** A project keeps its ledger in this folder. */
const PROJECT_STATE = ".agent-connector";

export const sandbox: typeof api.sandbox = async ({ hosts = [], files = {} } = {}) => {
  const dir = await realpath(await mkdtemp(join(tmpdir(), "agent-connector-sandbox-")));
  const dispose = () => rm(dir, { recursive: true, force: true });
  const [homeDir, projectDir, programs] = [join(dir, "home"), join(dir, "project"), join(dir, "bin")];
  const options: Context & { homeDir: string; projectDir: string } = {
    homeDir,
    projectDir,
    env: { AGENT_CONNECTOR_STATE_DIR: join(dir, "state"), PATH: programs },
  };

  try {
    await Promise.all([homeDir, projectDir].map((folder) => mkdir(folder)));
    const signs = call("sandboxSigns", request({ ...options, targets: hosts }));
    // Some hosts leave no sign on a machine, and can only be named.
    if (signs.includes(null)) options.targets = hosts;
    for (const { kind, path } of signs.filter((sign) => sign !== null)) {
      if (kind === "folder") await mkdir(path, { recursive: true });
      else if (kind === "file") await write(path, "");
      else await write(join(programs, path), "", 0o755);
    }
    for (const [name, text] of Object.entries(files)) {
      await write(name.startsWith("~/") ? inside(homeDir, name.slice(2)) : inside(projectDir, name), text);
    }
  } catch (error) {
    await dispose();
    throw error;
  }

  const tree = async () =>
    Object.fromEntries([...(await filesUnder(projectDir, "")), ...(await filesUnder(homeDir, "~/"))]);
  return { options, tree, dispose };
};

function inside(root: string, name: string): string {
  const path = resolve(root, name);
  if (path.startsWith(root + sep)) return path;
  throw failure(
    "invalid-option",
    `files: "${name}" is not inside the sandbox. Name it from the project, or from "~/".`,
  );
}

async function write(path: string, text: string, mode?: number): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text, { mode });
}

async function filesUnder(folder: string, prefix: string): Promise<[string, string][]> {
  const found: [string, string][] = [];
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const [name, path] = [prefix + entry.name, join(folder, entry.name)];
    if (name === PROJECT_STATE) continue;
    if (entry.isDirectory()) found.push(...(await filesUnder(path, `${name}/`)));
    else found.push([name, entry.isSymbolicLink() ? `-> ${await readlink(path)}` : await readFile(path, "utf8")]);
  }
  return found;
}
