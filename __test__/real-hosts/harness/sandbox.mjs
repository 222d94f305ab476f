// Starts commands in isolation, and checks that the isolation is real.
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const script = fileURLToPath(new URL("sandbox.sh", import.meta.url));
const homes = [...new Set([os.userInfo().homedir, os.homedir()])].filter((home) => fs.existsSync(home));
// Sockets of the user's session, and the hosts' machine-wide settings.
const systemFolders = ["/run", "/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode", "/etc/qwen-code"];

/** Resolves to what the command printed, and rejects if it fails. */
export async function runIsolated(command, args, timeout) {
  const words = [...homes, ...systemFolders, "--", command, ...args];
  return (await promisify(execFile)(script, words, { timeout, killSignal: "SIGKILL" })).stdout;
}

/** Rejects, with what to do, unless hosts can be isolated and can still see each of `folders`. */
export async function requireIsolation(folders) {
  if (process.platform !== "linux" || process.arch !== "x64") {
    throw new Error("The real hosts are only run on Linux x64, whose namespaces isolate them.");
  }
  for (const folder of folders) {
    const hider = [...homes, ...systemFolders].find((hidden) => !path.relative(hidden, folder).startsWith(".."));
    if (hider) {
      throw new Error(
        `${folder} is inside ${hider}, which is hidden from the hosts. ` +
          "Point AGENT_CONNECTOR_HOSTS_CACHE and TMPDIR at folders outside it.",
      );
    }
  }
  const cause = await runIsolated("/usr/bin/find", [...homes, "-mindepth", "1", "-maxdepth", "1"]).then(
    (visible) => visible && "the home is still visible",
    (error) => error.stderr?.trim() || error.message,
  );
  if (cause) {
    throw new Error(
      `No host was started, because none can be isolated here (${cause}). ` +
        "The suite needs unshare and mount (util-linux), ip (iproute2), and either root or unprivileged user namespaces.",
    );
  }
}
