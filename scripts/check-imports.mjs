// Fails if a module of the library imports one that stands above it, or if code compares a scope.
// It checks src/ unless it is given another folder.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./run.mjs";

/** A module may import those on later lines. */
const LAYERS = [
  ["lib"],
  ["json"],
  ["store"],
  ["ops", "sessions"],
  ["engine"],
  ["read", "source"],
  ["render", "apply"],
  ["plan"],
  ["state"],
  ["handlers"],
  ["claim"],
  ["connector"],
  ["host"],
  ["edit"],
  ["fs"],
  ["report", "env"],
  ["error", "destination"],
  ["code", "hook_event", "ids", "surface", "defaults", "memo", "parallel"],
];
/** Rendering and planning meet only at `claim`. */
const KEPT_APART = { render: ["plan", "state"] };

const folder = process.argv[2] ?? join(root, "src");
const layerOf = (name) => LAYERS.findIndex((names) => names.includes(name));

/** Returns the top-level modules that a line names. `depth` is how far below the crate its own module lies. */
function importsIn(line, depth) {
  const paths = line.replace(/\/\/.*/, "").matchAll(/\b(crate::|(?:super::)+)(\{[^}]*|\w+)/g);
  const fromTop = [...paths].filter(([, start]) => start === "crate::" || start.length >= depth * "super::".length);
  return fromTop.flatMap(([, , rest]) => rest.match(/(?<=^|[{,] ?)\w+/g) ?? ["{"]);
}

const problems = [];
for (const file of readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".rs"))) {
  const parts = file.replace(/([\\/]mod)?\.rs$/, "").split(/[\\/]/);
  const [own] = parts;
  if (layerOf(own) < 0) problems.push(`${file}: give the module "${own}" its place in scripts/check-imports.mjs.`);
  const [code] = readFileSync(join(folder, file), "utf8").split(/^#\[cfg\(.*\btest\b.*\]\r?\nmod \w+ \{/m);
  for (const [index, line] of code.split("\n").entries()) {
    for (const other of importsIn(line, parts.length).filter((name) => name !== own)) {
      if (layerOf(other) > layerOf(own) && !KEPT_APART[own]?.includes(other)) continue;
      problems.push(`${file}:${index + 1}: "${own}" may not import "${other}"; move what both need further down.`);
    }
    if (/[=!]= Scope::|Scope::\w+ [=!]=/.test(line) && own !== "destination") {
      problems.push(`${file}:${index + 1}: ask the scope's destination, and do not compare scopes.`);
    }
  }
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
