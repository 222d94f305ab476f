import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

/** Makes the scratch project, or another folder, a repository. `git(...)` returns what `spawnSync` does. */
export function repository(box, { cwd = box.project, settings = [] } = {}) {
  const env = { ...box.processEnv, PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const flags = ["user.name=t", "user.email=t@example.com", ...settings].flatMap((it) => ["-c", it]);
  const git = (...args) => spawnSync("git", [...flags, ...args], { cwd, env, encoding: "utf8" });
  git("init", "--initial-branch", "main");
  git.commit = () => {
    git("add", "--all");
    assert.equal(git("commit", "--allow-empty", "--message", "Work").status, 0);
    return git("rev-parse", "HEAD").stdout.trim();
  };
  return git;
}
