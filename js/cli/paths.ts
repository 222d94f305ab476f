import { homedir } from "node:os";
import { sep } from "node:path";

/** Writes the paths in a text as a person would: from the working directory, or from `~`. */
export function shorten(text: string): string {
  return replaceFolder(replaceFolder(text, process.cwd(), ""), homedir(), `~${sep}`);
}

function replaceFolder(text: string, folder: string, short: string): string {
  // It has to start a path, since "/home/me" is also in "/mnt/home/me".
  return text.replaceAll(folder + sep, (found, at: number) =>
    /^[\s"'`(]?$/.test(text.charAt(at - 1)) ? short : found,
  );
}
