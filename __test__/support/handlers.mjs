// Installs a connector with handlers, and runs its commands the way that hosts do: as saved, through a shell.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { install } from "@agent-connector/core";
import { scratch } from "./scratch.mjs";

/** A module whose default export is the connector "acme", with these further fields. `note` records a value. */
export const moduleWith = (fields, id = "acme") => `
import fs from "node:fs";
import { defineConnector } from "@agent-connector/core";
const note = (value) => void fs.appendFileSync(process.env.NOTES, JSON.stringify(value) + "\\n");
export default defineConnector({ id: "${id}", module: import.meta.url, ${fields} });
`;

let imports = 0;
export const importConnector = async (path) => (await import(`${pathToFileURL(path)}?${imports++}`)).default;

/** A scratch machine whose methods work at one scope. */
export function machine(t, { scope = "project", targets = ["claude-code"], files } = {}) {
  const box = scratch(t, files);
  box.linkPackage();
  const notes = join(box.dir, "notes");
  const searchPath = [dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter);
  const hostEnv = { HOME: box.home, PATH: searchPath, NOTES: notes };
  return Object.assign(box, {
    call: { ...box.options, scope, targets },

    async install(fields, { at = "connector.mjs", id, ...options } = {}) {
      box.write({ [at]: moduleWith(fields, id) });
      box.connector = await importConnector(box.path(at));
      return install(box.connector, { ...box.call, ...options });
    },

    /** The entries for an event in the host's file. */
    entries(host, event = "PreToolUse") {
      const { project, user, events = (file) => file.hooks, names = {} } = HOSTS[host];
      const file = box.parse(scope === "user" ? user : project, "jsonc");
      return (events(file)[names[event] ?? event] ?? []).flatMap((group) => group.hooks ?? [group]);
    },
    command(host, event) {
      const entry = box.entries(host, event).at(-1);
      return entry.command ?? entry.bash;
    },

    /** Resolves once the command's output has closed, which is when a host goes on. */
    sh(command, input = "", { env, cwd = box.project, keepOpen = false, shell = ["/bin/sh", "-c"] } = {}) {
      const [program, ...flags] = shell;
      const child = spawn(program, [...flags, command], {
        cwd,
        env: { ...hostEnv, ...env },
      });
      const result = { stdout: "", stderr: "" };
      child.stdout.setEncoding("utf8").on("data", (text) => (result.stdout += text));
      child.stderr.setEncoding("utf8").on("data", (text) => (result.stderr += text));
      child.stdin.on("error", () => {}).write(typeof input === "string" ? input : JSON.stringify(input));
      if (!keepOpen) child.stdin.end();
      return new Promise((resolve) => child.on("close", (status) => resolve({ status, ...result })));
    },

    /** Sends a shell command to the host's PreToolUse hook. `verdict` is what that host makes of the reply. */
    async bash(host, command = "ls", options) {
      const result = await box.sh(box.command(host), HOSTS[host].bash(command), options);
      const reply = result.stdout ? JSON.parse(result.stdout) : {};
      return { ...result, reply, verdict: result.status === 0 ? HOSTS[host].verdict(reply) : "crashed" };
    },

    /** Loads a generated module as its host would. What it starts until the test ends gets the scratch environment. */
    plugin(name) {
      const own = process.env;
      process.env = hostEnv;
      t.after(() => (process.env = own));
      return import(`data:text/javascript,${encodeURIComponent(box.read(name))}`);
    },

    notes: () => (existsSync(notes) ? readFileSync(notes, "utf8").trimEnd().split("\n").map(JSON.parse) : []),
  });
}

const snakeCase = (tool_name) => (command) => ({ session_id: "s1", cwd: "/work", tool_name, tool_input: { command } });
const specific = (reply) => reply.hookSpecificOutput?.permissionDecision;

/** Written from what the hosts were seen to send and obey, and not from the rows. */
export const HOSTS = {
  "claude-code": {
    project: ".claude/settings.json",
    user: "~/.claude/settings.json",
    bash: snakeCase("Bash"),
    verdict: specific,
  },
  codex: { project: ".codex/hooks.json", user: "~/.codex/hooks.json", bash: snakeCase("Bash"), verdict: specific },
  "gemini-cli": {
    project: ".gemini/settings.json",
    user: "~/.gemini/settings.json",
    names: { PreToolUse: "BeforeTool", PostToolUse: "AfterTool", UserPromptSubmit: "BeforeAgent", Stop: "AfterAgent" },
    bash: snakeCase("run_shell_command"),
    verdict: (reply) => reply.decision,
  },
  cursor: {
    project: ".cursor/hooks.json",
    user: "~/.cursor/hooks.json",
    names: { PreToolUse: "preToolUse", SessionStart: "sessionStart" },
    bash: (command) => ({
      conversation_id: "s1",
      cursor_version: "2.0.77",
      workspace_roots: ["/work"],
      tool_name: "Shell",
      tool_input: { command },
    }),
    verdict: (reply) => reply.permission,
  },
  "qwen-code": {
    project: ".qwen/settings.json",
    user: "~/.qwen/settings.json",
    bash: snakeCase("run_shell_command"),
    verdict: specific,
  },
  "copilot-cli": {
    project: ".github/hooks/acme.json",
    user: "~/.copilot/hooks/acme.json",
    names: { PreToolUse: "preToolUse", SessionStart: "sessionStart" },
    bash: (command) => ({ sessionId: "s1", cwd: "/work", toolName: "bash", toolArgs: JSON.stringify({ command }) }),
    verdict: (reply) => reply.permissionDecision,
  },
  droid: {
    project: ".factory/hooks.json",
    user: "~/.factory/hooks.json",
    events: (file) => file,
    bash: snakeCase("Execute"),
    verdict: specific,
  },
};

export const SCOPES = ["project", "user"];

/** For tests that run a command through /bin/sh. */
export const posix = { skip: process.platform === "win32" };

/** Denies `rm`, and says nothing of any other command. */
export const GUARD = `hooks: { PreToolUse: { matcher: "Bash", handler({ toolInput }) {
  if (toolInput.command.startsWith("rm")) return { decision: "deny", reason: "No removing." };
} } }`;

export const warnings = (report, code) =>
  report.changes.filter((change) => change.action === "warn" && (!code || change.code === code));
export const writes = (report) => report.changes.filter(({ action }) => !["skip", "warn"].includes(action));

/** Makes the user's ledger take `command` for the PreToolUse entry that we wrote for a host. It knows one by its hash. */
export function recordCommand(box, host, command) {
  const path = join(box.state, "ledger.json");
  const ledger = JSON.parse(readFileSync(path, "utf8"));
  const isEntry = ({ name, owners }) => name === "PreToolUse" && Object.values(owners).flat().includes(host);
  const { slot } = Object.values(ledger.files)
    .flatMap(({ slots }) => slots)
    .find(isEntry);
  slot.id = createHash("sha256").update(JSON.stringify(command)).digest("hex").slice(0, 16);
  writeFileSync(path, JSON.stringify(ledger));
}
