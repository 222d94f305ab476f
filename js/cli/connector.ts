// Finds and loads the connector's module.

import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, resolve } from "node:path";
import type { Connector, Context } from "../../index.js";
import { codeOf, failure, messageOf } from "../api/errors.js";
import { importDefault } from "../api/import.js";
import { call } from "../api/native.js";
import { request } from "../api/operations.js";
import { fromWire, withModule } from "../api/wire.js";
import { print, warningLine } from "./terminal.js";
import { usageError } from "./verb.js";

export const DEFAULT_MODULE = "agent-connector.config";
export const DEFINITION_FILE = "agent-connector.json";
const EXTENSIONS = ["mjs", "js", "cjs", "mts", "ts"];

const isFile = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile() === true;

/** Returns the connector that --connector names, the working directory's module, or the project's JSON definition. */
export async function chosenConnector(given: string | undefined, context: Context): Promise<Connector> {
  const module = given ?? EXTENSIONS.map((extension) => `${DEFAULT_MODULE}.${extension}`).find(isFile);
  if (module !== undefined && basename(module) !== DEFINITION_FILE) return importConnector(findModule(module));
  const loaded = projectConnector(context, given && dirname(resolve(given)));
  if (!loaded) {
    throw usageError(
      given
        ? `There is no ${given}.`
        : `There is no ${DEFAULT_MODULE}.mjs here, and no ${DEFINITION_FILE} in the project. Name the connector with --connector <module>.`,
    );
  }
  return loaded;
}

/** Returns the JSON definition in the folder `source`, or else that of the project, if there is one. */
export function projectConnector(context: Context, source?: string): Connector | undefined {
  const load = (projectDir?: string) => call("projectDefinition", { ...request({ projectDir }), source });
  const loaded = (source ? undefined : load()) ?? load(context.projectDir);
  print(loaded?.warnings.map(warningLine) ?? [], "stderr");
  return loaded ? fromWire(loaded.config) : undefined;
}

/** `given` is a file, a package's folder, or a package that the working directory can import. */
export function findModule(given: string): string {
  if (isFile(given)) return resolve(given);
  try {
    return createRequire(resolve("package.json")).resolve(given);
  } catch (error) {
    const cause =
      codeOf(error) === "MODULE_NOT_FOUND" ? "it is neither a file nor an installed package" : messageOf(error);
    throw usageError(`Cannot find the connector "${given}" from ${process.cwd()}: ${cause}.`);
  }
}

export async function importConnector(path: string): Promise<Connector> {
  let exported: Connector | { default: Connector } | undefined;
  try {
    exported = (await importDefault(path)) as typeof exported;
  } catch (error) {
    if (codeOf(error) === "invalid-connector" || codeOf(error)?.startsWith("binary-")) throw error;
    throw failure("unloadable-connector", `Cannot load ${path}: ${whyUnloadable(path, error)}`, error);
  }
  if (typeof exported !== "object" || exported === null) {
    throw failure("unloadable-connector", `${path} must have the result of defineConnector as its default export.`);
  }
  // TypeScript, compiling to CommonJS, puts the default export one level down.
  return withModule("default" in exported ? exported.default : exported, path);
}

function whyUnloadable(path: string, error: unknown): string {
  if (path.endsWith(".json")) return `it is no module. A definition in JSON must be named ${DEFINITION_FILE}.`;
  const isUncompiled = codeOf(error) === "ERR_UNKNOWN_FILE_EXTENSION";
  return messageOf(error) + (isUncompiled ? ". Compile it to JavaScript, or use a newer Node." : "");
}
