// Finds the addon and the launcher: built in place under native/, or in this platform's package.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { name, version } from "../../package.json";
import targets from "../../npm/targets.json";
import { failure, messageOf } from "./errors.js";

const ADDON = "agent-connector.node";

let folder: string | undefined;

/** Returns the folder that holds the addon and the launcher. */
export function binariesDir(): string {
  const inPlace = join(__dirname, "..", "native");
  return (folder ??= existsSync(join(inPlace, ADDON)) ? inPlace : platformPackageDir());
}

export function loadAddon(): unknown {
  const path = join(binariesDir(), ADDON);
  try {
    return require(path);
  } catch (error) {
    const message = `${path} is there, but this system cannot load it: ${messageOf(error)}`;
    throw failure("binary-unloadable", message, error);
  }
}

function platformPackageDir(): string {
  const target = currentTarget();
  if (!(target in targets)) {
    const built = Object.keys(targets).join(", ");
    const message = `${name} has no binary for ${target}, only for ${built}. With Rust, install it from its git repository.`;
    throw failure("binary-missing", message);
  }
  const wanted = `${name}-${target}`;
  let manifest: string;
  try {
    manifest = require.resolve(`${wanted}/package.json`);
  } catch (error) {
    throw failure("binary-missing", whyMissing(wanted), error);
  }
  const found = (require(manifest) as { version: string }).version;
  if (found !== version) {
    throw failure("binary-missing", `${name} is ${version}, but ${wanted} is ${found}. Install both again.`);
  }
  return dirname(manifest);
}

function whyMissing(wanted: string): string {
  if (existsSync(join(__dirname, "..", "Cargo.toml"))) return "The addon is not built. Run `npm run build`.";
  return (
    `${wanted}, which holds the binaries for this platform, is not installed. It is an optional dependency of ${name}: ` +
    "install again without --omit=optional, and not from a node_modules or lock file made for another platform."
  );
}

function currentTarget(): string {
  const target = `${process.platform}-${process.arch}`;
  return process.platform === "linux" ? `${target}-${isMusl() ? "musl" : "gnu"}` : target;
}

/** Asks which C library this very process has loaded, since a system may have both. */
function isMusl(): boolean {
  // Deno is built for glibc only, and would ask for every permission before it read /proc.
  if (process.versions.deno) return false;
  try {
    return readFileSync("/proc/self/maps", "latin1").includes("ld-musl-");
  } catch {
    // There is no /proc. The report is right too, but takes milliseconds.
    const report = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
    return report.header.glibcVersionRuntime === undefined;
  }
}
