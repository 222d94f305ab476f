import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./scratch.mjs";

const docs = readdirSync(join(root, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"));
export const PAGES = ["README.md", ...docs.map((name) => `docs/${name.replaceAll("\\", "/")}`)];

const FENCED = /^```(\w*)\n(.*?)^```$/gms;
const read = (page) => readFileSync(join(root, page), "utf8").replaceAll("\r\n", "\n");

/** The fenced code of a page, or of one section. A sample whose first line is `// <file>` has that `name`. */
export function samples(page, section) {
  const text = read(page);
  const part = section ? text.split(/^## /m).find((candidate) => candidate.startsWith(`${section}\n`)) : text;
  return [...part.matchAll(FENCED)].map(([, language, code]) => ({
    language,
    code,
    name: /^(?:#!.*\n)?\/\/ (\S+\.\w+)\n/.exec(code)?.[1],
  }));
}

/** The code in a page's sentences and tables. */
export function spans(page) {
  const prose = read(page).replace(FENCED, "");
  return [...prose.matchAll(/`([^`]+)`/g)].map(([, code]) => code);
}
