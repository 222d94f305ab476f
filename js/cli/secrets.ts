import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { messageOf } from "../api/errors.js";
import { usageError, type Call, type Flags } from "./verb.js";

export const SECRETS_FLAG = {
  "secrets-file": { value: "<path>", help: "Values for ${secret:NAME}: NAME=value lines, or a JSON object" },
} satisfies Flags;

/** Returns the values in the file that --secrets-file names. No message quotes the file. */
export function readSecrets(flags: Call["flags"]): Record<string, string> | undefined {
  const path = flags["secrets-file"] as string | undefined;
  if (path === undefined) return undefined;
  const wrong = (cause: string) => usageError(`Cannot read the secrets in ${path}: ${cause}.`);

  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw wrong(messageOf(error));
  }
  let secrets: object;
  try {
    secrets = /^\s*[{[]/.test(text) ? JSON.parse(text) : parseEnv(text);
  } catch {
    throw wrong("it is not valid JSON");
  }
  // Node 20 takes a line of spaces for the start of the next name.
  const entries = Object.entries(secrets).map(([name, value]) => [name.trim(), value] as const);
  const isValid = ([name, value]: readonly [string, unknown]) =>
    /^[A-Za-z_]\w*$/.test(name) && typeof value === "string";
  if (entries.length === 0 || !entries.every(isValid)) {
    throw wrong("it must hold NAME=value lines, or a JSON object of strings");
  }
  return Object.fromEntries(entries);
}
