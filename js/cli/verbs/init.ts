import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { call as callCore } from "../../api/native.js";
import { request } from "../../api/operations.js";
import { DEFAULT_MODULE } from "../connector.js";
import { hasPackageFile, idFor, writePackage } from "../scaffold.js";
import { startTeam } from "../team.js";
import { paragraphs } from "../terminal.js";
import { usageError, WRITE_FLAGS, type Verb } from "../verb.js";

const starter = (id: string) => `import { createRequire } from "node:module";
import { defineConnector } from "@agent-connector/core";

export default defineConnector({
  id: "${id}",
  version: createRequire(import.meta.url)("./package.json").version,
  module: import.meta.url,
  // server: { command: "npx", args: ["-y", "your-mcp-server"] },
  skills: [
    {
      name: "${id}",
      description: "Use when the task involves ${id}.",
      body: "Say here, step by step, how to work with ${id}.",
    },
  ],
  memory: [{ content: "This project uses ${id}." }],
});
`;

export default {
  operands: ["[dir]"],
  flags: {
    team: { help: "Make a team's set-up from the agent files that the project has" },
    targets: { ...WRITE_FLAGS.targets, help: "The team's hosts (default: those with files in the project)" },
    "dry-run": { help: "Show what a team's set-up would be, and write nothing" },
    yes: WRITE_FLAGS.yes,
    verbose: WRITE_FLAGS.verbose,
  },
  async run(call) {
    const dir = resolve(call.operands[0] ?? ".");
    if (call.flags.team) return startTeam(call, call.operands[0] && dir);
    // A folder that has a package.json, a README or the like is a repository to set up, unless it holds a connector.
    if (hasPackageFile(dir) && !existsSync(join(dir, `${DEFAULT_MODULE}.mjs`))) return startTeam(call, dir);
    if (call.flags.targets || call.flags["dry-run"]) throw usageError("--targets and --dry-run go with --team.");
    const id = idFor(dir);
    const hasAgentFiles = existsSync(dir) && callCore("hasAgentFiles", request({ projectDir: dir }));
    const paths = writePackage(dir, id, starter(id));
    call.show({ ok: true, connectorId: id, paths }, () =>
      paragraphs(
        [`Made the connector package ${id} in ${dir}:`, `  ${paths.map((path) => basename(path)).join(", ")}`],
        ["Next, in that folder:", "  npm install", "  npm test", "  node cli.mjs install --dry-run"],
        hasAgentFiles
          ? [`This folder has agent files. To share those with a team instead, run \`${call.program} init --team\`.`]
          : [],
      ),
    );
    return 0;
  },
} satisfies Verb;
