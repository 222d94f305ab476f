// Reports, warnings and paths for people. The core words them: see src/screen/.

import { homedir } from "node:os";
import type { Diagnosis, Report } from "../../index.js";
import { call } from "../native.js";
import { hasColor, terminal } from "./terminal.js";

export interface Detail {
  diffs?: boolean;
  files?: boolean;
  verbose?: boolean;
}

export interface Shown {
  text: string;
  ok: boolean;
  writes: boolean;
  hasNoHosts: boolean;
}

export function onScreen(what: unknown, detail: Detail = {}) {
  const columns = terminal()?.columns || undefined;
  return { what, screen: { color: hasColor(), columns, cwd: process.cwd(), home: homedir(), ...detail } };
}

export function shown(report: Report, detail: Detail = {}): Shown {
  return call("showReport", onScreen(report, detail));
}

/** The checks that did not pass. */
export function troubleLines(checks: Diagnosis["checks"], verbose: boolean): string[] {
  const trouble = checks.filter(({ status }) => status !== "pass");
  const notes = trouble.map((check) => ({ ...check, action: check.status === "warn" ? "warn" : "error" }));
  return call("showNotes", onScreen(notes, { verbose }));
}

/** Writes the paths in a text as a person would: from the working directory, or from `~`. */
export function shorten(text: string): string {
  return call("shorten", onScreen(text));
}
