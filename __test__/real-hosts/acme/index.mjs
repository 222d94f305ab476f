// The connector under test. Each piece of text holds a marker of its own, which the tests look for in the requests.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { defineConnector } from "@agent-connector/core";

const subagent = (name, restriction) => ({
  name: `acme-${name}`,
  description: `MARK_offer_${name}`,
  prompt: `MARK_prompt_${name}`,
  ...restriction,
});

export default defineConnector({
  id: "acme",
  version: "1.0.0",
  module: import.meta.url,
  servers: {
    "acme-local": {
      command: "node",
      args: [fileURLToPath(new URL("server.mjs", import.meta.url)), "two words"],
      // Some hosts keep names that look like secrets from their servers.
      env: { ACME_TOKEN: "${env:ACME_TOKEN}", ACME_MODE: "literal" },
    },
    "acme-remote": {
      transport: "http",
      url: "http://127.0.0.1:18080/mcp",
      headers: { Authorization: "Bearer ${env:ACME_TOKEN}" },
    },
  },
  memory: [{ content: "MARK_memory" }],
  skills: [
    { name: "acme-schema", description: 'MARK_skill: a colon, a # and "quotes"', body: "MARK_skill_body" },
    { name: "acme-manual", description: "MARK_manual", body: "MARK_manual_body", disableModelInvocation: true },
  ],
  commands: [{ name: "acme-deploy", description: "MARK_command", prompt: "MARK_command_body to {{args}} now." }],
  subagents: [
    subagent("free"),
    subagent("readonly", { readonly: true }),
    subagent("allow", { tools: { allow: ["Read", "Grep"] } }),
    subagent("deny", { tools: { deny: ["Bash", "Write", "Edit"] } }),
  ],
  hooks: {
    SessionStart: {
      handler: () => (process.env.ACME_QUIET_START ? undefined : { additionalContext: "MARK_context_SessionStart" }),
    },
    UserPromptSubmit: { handler: () => ({ additionalContext: "MARK_context_UserPromptSubmit" }) },
    PreToolUse: {
      matcher: "Bash",
      handler({ host, toolInput: { command } }) {
        fs.appendFileSync(path.join(os.homedir(), "hook-calls"), `${host}: ${command}\n`);
        return command.includes("forbidden") ? { decision: "deny", reason: "MARK_denial" } : undefined;
      },
    },
    PostToolUse: { matcher: "Bash", handler: () => ({ additionalContext: "MARK_context_PostToolUse" }) },
  },
  statusline: { render: ({ host }) => `MARK_status on ${host}` },
});
