import { readFileSync } from "node:fs";

/** Maps each target that has a package under npm/ to Rust's name for it. */
export const TRIPLES = JSON.parse(readFileSync(new URL("../npm/targets.json", import.meta.url), "utf8"));
export const TARGETS = Object.keys(TRIPLES);

/** Returns the target of this machine. */
export function ownTarget() {
  const target = `${process.platform}-${process.arch}`;
  if (process.platform !== "linux") return target;
  return `${target}-${process.report.getReport().header.glibcVersionRuntime ? "gnu" : "musl"}`;
}
