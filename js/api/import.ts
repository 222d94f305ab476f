import { pathToFileURL } from "node:url";
import { codeOf } from "./errors.js";

/** `require` saves a tenth of Node's start, but knows nothing of the loaders that a flag may have set up. */
export async function importDefault(path: string): Promise<unknown> {
  // A project's saved command has the one flag `-e`.
  const flags = process.execArgv.slice(process.execArgv[0] === "-e" ? 2 : 0);
  if (flags.length === 0 && !process.env["NODE_OPTIONS"] && process.features.require_module && path.endsWith(".mjs")) {
    try {
      return (require(path) as { default: unknown }).default;
    } catch (error) {
      // Node cannot require some modules, such as one with a top-level `await`. None of the code has run then.
      if (!codeOf(error)?.startsWith("ERR_REQUIRE_")) throw error;
    }
  }
  return ((await import(pathToFileURL(path).href)) as { default: unknown }).default;
}
