// These are each host's own commands for plugins. The one that installs comes from the bundle's report.

import assert from "node:assert/strict";
import fs from "node:fs";
import { hosts } from "../../../dist/index.js";

const [PLUGIN, MARKETPLACE] = ["planner@planner-marketplace", "planner-marketplace"];

const fromMarketplace = (verb) => ({
  list: ["plugin", "list"],
  async remove(run) {
    await run("plugin", verb, PLUGIN);
    await run("plugin", "marketplace", "remove", MARKETPLACE);
  },
});

const asExtension = { list: ["extensions", "list"], remove: (run) => run("extensions", "uninstall", "planner") };

/** Such a host has no command for it, so a user takes the entry out of its settings. */
const inSettings = (folder) => ({
  remove(_, { machine }) {
    for (const name of fs.readdirSync(machine.path(folder)).filter((it) => /^(opencode|kilo)\.jsonc?$/.test(it))) {
      machine.write({ [`${folder}/${name}`]: {} });
    }
  },
});

/** `agree` answers the questions of an install. `server` is a server's name in the names of its tools. */
export const PLUGIN_COMMANDS = {
  "claude-code": {
    ...fromMarketplace("uninstall"),
    // Given the whole tree, it would judge the other hosts' files too.
    validate: (tree) =>
      [".claude-plugin/marketplace.json", "plugins/claude"].map((it) => [
        "plugin",
        "validate",
        "--strict",
        `${tree}/${it}`,
      ]),
    server: (name) => `plugin_planner_${name}`,
  },
  codex: fromMarketplace("remove"),
  "copilot-cli": fromMarketplace("uninstall"),
  droid: {
    list: ["plugin", "list"],
    // It names a marketplace after its folder.
    async remove(run) {
      await run("plugin", "uninstall", "planner@tree", "--scope", "user");
      await run("plugin", "marketplace", "remove", "tree");
    },
  },
  "gemini-cli": {
    ...asExtension,
    validate: (tree) => [["extensions", "validate", tree]],
    agree: ["--consent", "--skip-settings"],
  },
  "qwen-code": { ...asExtension, agree: ["--consent"] },
  opencode: inSettings("~/.config/opencode"),
  "kilo-cli": inSettings("~/.config/kilo"),
  pi: { list: ["list"], remove: (run, { tree }) => run("remove", tree) },
};

export async function installBundle(machine, hostId, { nextSteps }) {
  const start = `${hosts().find(({ id }) => id === hostId).name}: `;
  const line = nextSteps.find((step) => step.startsWith(start));
  assert.ok(line, `The report has no command for ${hostId}.`);
  for (const command of line.slice(start.length).split(" && ")) {
    const args = [...command.split(" ").slice(1), ...(PLUGIN_COMMANDS[hostId].agree ?? [])];
    await machine.run(hostId, args, { env: { GEMINI_CLI_TRUST_WORKSPACE: "true" } });
  }
}
