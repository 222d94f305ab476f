// Runs a command hook in a shell, as Claude Code does.

import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { outcomeOfExit, payloadsOf, type Exit } from "./claude.js";
import { endDescendants } from "./descendants.js";
import { TIMED_OUT, type Hook, type Step } from "./hook.js";
import type { CommandRun } from "./manifest.js";
import type { Event } from "./payload.js";
import { combine, type Outcome, type Response } from "./response.js";

const MAX_OUTPUT_BYTES = 16 << 20;
/** A process that the command left running may hold its pipes, so they get only this long to close. */
const DRAIN_MS = 100;

export interface CommandPlace {
  root: string;
  data: string;
  /** No install has made the data folder. */
  makesData?: boolean;
  variables?: Record<string, string>;
  /** This gets what a command that failed has printed to stderr. */
  onStderr(text: string): void;
}

/** The command runs once for each payload, until it denies. */
export async function runCommand(
  run: CommandRun,
  hook: Hook,
  step: Step,
  place: CommandPlace,
  timeoutMs: number,
): Promise<Outcome> {
  const { cwd: agentFolder, projectDir } = (hook.original as Event).fields as Record<string, string | undefined>;
  const cwd = [agentFolder, projectDir].find((folder) => folder && existsSync(folder)) ?? process.cwd();
  const slashed = (path: string): string => (process.platform === "win32" ? path.replaceAll("\\", "/") : path);
  const env = {
    ...process.env,
    ...place.variables,
    CLAUDE_PLUGIN_ROOT: slashed(place.root),
    CLAUDE_PLUGIN_DATA: slashed(place.data),
    CLAUDE_PROJECT_DIR: slashed(projectDir ?? cwd),
    // Python would leave files in the copy, which an uninstall could not tell from the user's.
    PYTHONDONTWRITEBYTECODE: "1",
  };
  if (place.makesData) mkdirSync(place.data, { recursive: true });
  const due = Date.now() + timeoutMs;
  let [said, failure]: [Response, string?] = [{}];
  for (const { text, isWholeCall } of payloadsOf(hook, step.toolInput, cwd)) {
    const exit = await execute(run, text, { cwd, env }, due - Date.now());
    const outcome = "stdout" in exit ? outcomeOfExit(hook.call.event, exit, isWholeCall) : exit;
    if (outcome.failure && "stderr" in exit) place.onStderr(exit.stderr);
    [said, failure] = [combine(said, outcome.response ?? {}), failure ?? outcome.failure];
    if (said.decision === "deny" || outcome === TIMED_OUT) break;
  }
  return { response: said, failure };
}

function execute(
  { command, background }: CommandRun,
  input: string,
  options: { cwd: string; env: NodeJS.ProcessEnv },
  timeoutMs: number,
): Promise<Exit | Outcome> {
  const { spawn } = require("node:child_process") as typeof import("node:child_process");
  const output = background ? "ignore" : "pipe";
  return new Promise<Exit | Outcome>((resolve) => {
    const stdio = ["pipe", output, output] as ["pipe", "pipe", "pipe"];
    const child = spawn(shell(), ["-c", command], { ...options, stdio, detached: background, windowsHide: true });
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    let size = 0;
    let timer = setTimeout(() => (background ? finish({}) : giveUp(TIMED_OUT)), timeoutMs);
    const finish = (result: Exit | Outcome): void => {
      clearTimeout(timer);
      child.removeAllListeners("exit").unref();
      for (const stream of child.stdio) stream?.destroy();
      resolve(result);
    };
    const giveUp = (outcome: Outcome): void => {
      endDescendants(child.pid);
      child.kill("SIGKILL");
      finish(outcome);
    };
    child.on("error", () => finish({ failure: "could not start a shell" }));
    // A command need not read its input.
    child.stdin.on("error", () => {}).end(input);
    if (background) return void child.stdin.on("close", () => finish({}));
    const collect = (chunks: Buffer[]) => (chunk: Buffer) => {
      chunks.push(chunk);
      if ((size += chunk.length) > MAX_OUTPUT_BYTES) giveUp({ failure: "printed more than 16 MiB" });
    };
    child.stdout.on("data", collect(stdout));
    child.stderr.on("data", collect(stderr));
    const text = (chunks: Buffer[]): string => Buffer.concat(chunks).toString().trim();
    const ended = (): void => finish({ status: child.exitCode, stdout: text(stdout), stderr: text(stderr) });
    child.on("close", ended).on("exit", () => {
      clearTimeout(timer);
      timer = setTimeout(() => setImmediate(ended), DRAIN_MS);
    });
  }).catch(() => ({ failure: "could not start a shell" }));
}

/** On Windows this is Git Bash. The `bash` on the PATH there would start another system. */
function shell(): string {
  if (process.platform !== "win32") return ["/bin/bash", "/usr/local/bin/bash"].find(existsSync) ?? "/bin/sh";
  const { CLAUDE_CODE_GIT_BASH_PATH: named, PATH = "", ProgramFiles = "" } = process.env;
  const folders = [...PATH.split(delimiter), join(ProgramFiles, "Git", "cmd")];
  const git = folders.find((folder) => ["git.exe", "../bin/bash.exe"].every((name) => existsSync(join(folder, name))));
  return named || (git ? join(git, "../bin/bash.exe") : "sh");
}
