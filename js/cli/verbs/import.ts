import { resolve } from "node:path";
import type { Connector, HostId } from "../../../index.js";
import { failure } from "../../api/errors.js";
import { callAsync } from "../../api/native.js";
import { ingest, request } from "../../api/operations.js";
import { count } from "../../api/reports.js";
import type { Edit } from "../../generated/calls.js";
import { importedPackage } from "../imported.js";
import { namedConnector } from "../installed.js";
import { idFor, writePackage } from "../scaffold.js";
import { readSecrets, SECRETS_FLAG } from "../secrets.js";
import { paint, paragraphs, warningLine } from "../terminal.js";
import { CONTEXT_FLAGS, usageError, WRITE_FLAGS, type Call, type Verb } from "../verb.js";

const NOUNS = {
  servers: "server",
  commands: "command",
  skills: "skill",
  subagents: "subagent",
  memory: "memory file",
  hooks: "hook event",
  permissions: "permission list",
};

export default {
  operands: ["<host>", "[dir]"],
  flags: {
    scope: CONTEXT_FLAGS.scope,
    project: CONTEXT_FLAGS.project,
    connector: {
      value: "<module>",
      help: "Write no package; show how this installed connector was edited in the host",
    },
    ...SECRETS_FLAG,
    "dry-run": { help: "Say what would be imported, and write nothing" },
    yes: WRITE_FLAGS.yes,
  },
  async run(call) {
    const [host, dir] = call.operands as [HostId, string?];
    const connector = await namedConnector(call);
    if (!connector) await writeConnector(call, host, resolve(dir ?? `${host}-setup`));
    else if (dir === undefined) await showEdits(call, host, connector);
    else throw usageError("A connector's edits are only shown, so leave the folder out.");
    return 0;
  },
} satisfies Verb;

async function writeConnector(call: Call, host: HostId, dir: string) {
  const id = idFor(dir);
  const { config, warnings } = await ingest(host, { ...call.context, secrets: readSecrets(call.flags) });
  const found = Object.entries(config).map(([field, items]) =>
    count(Object.keys(items).length, NOUNS[field as keyof typeof NOUNS]),
  );
  if (found.length === 0) {
    const where =
      call.context.scope === "user" ? "at user scope." : "in this project. For your own setup, add --scope user.";
    throw failure("nothing-found", [`${host} has nothing to import ${where}`, ...warnings.map(warningLine)].join("\n"));
  }

  const dryRun = Boolean(call.flags["dry-run"]);
  const { source, files } = importedPackage(id, config);
  const paths = dryRun ? [] : writePackage(dir, id, source, files);
  call.show({ ok: true, connectorId: id, dryRun, paths, source, warnings }, () =>
    paragraphs(
      [`${dryRun ? "Would make" : "Made"} the connector package ${id} in ${dir}:`, `  ${found.join(", ")}`],
      warnings.map(warningLine),
      dryRun ? [] : ["Next, in that folder:", "  npm install", "  node cli.mjs install --dry-run"],
    ),
  );
}

async function showEdits(call: Call, host: HostId, connector: Connector) {
  const result = await callAsync("edits", { ...request(call.context, connector), host });
  if (!result) {
    const where = call.context.scope === "user" ? "at user scope" : "in this project";
    throw failure(
      "not-installed",
      `${connector.id} is not installed for ${host} ${where}. Check the host and --scope.`,
    );
  }
  const { edits, warnings } = result;
  const summary =
    edits.length === 0
      ? `In ${host}, ${connector.id} is as its definition says.`
      : `In ${host}, ${connector.id} has ${count(edits.length, "edit")}. What you carry into its definition reaches every host.`;
  call.show({ ok: true, connectorId: connector.id, edits, warnings }, () =>
    paragraphs([summary], ...edits.map(editLines), warnings.map(warningLine)),
  );
}

function editLines({ path, defined, found, diff }: Edit): string[] {
  if (found === undefined) return [`${paint("bold", path)} was removed`];
  const colored = (line: string) => paint(line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim", line);
  const lines = diff.split("\n").filter((line) => line !== "" && !line.startsWith("@@"));
  const heading = `${paint("bold", path)} was ${defined === undefined ? "added" : "changed"}`;
  return [heading, ...lines.map((line) => `  ${colored(line)}`)];
}
