// These are the parts of a manifest that the runner reads. crates/launcher/src/manifest.rs has the format.

import type { HostId } from "../../index.js";
import type { Protocol } from "../generated/calls.js";

export interface Handler {
  matcher?: string;
  timeoutMs?: number;
  denyOnError?: boolean;
}

export interface Manifest {
  connector: string;
  package?: string;
  module: string;
  runner?: string;
  launcher?: unknown;
  hooks?: Record<string, { deadlineMs: number; handlers: Handler[] }>;
  statusline?: { deadlineMs: number };
  servers?: string[];
  muted?: string[];
  /** The first release wrote none, and left this knowledge to the addon. */
  protocol?: Protocol;
}

/** This is one run of a saved command. Every release's run.cjs may pass it to js/runner.ts, so its shape is frozen. */
export interface Start {
  verb: string;
  host: HostId;
  /** This holds the event, or the action's id and its flags. */
  rest: string[];
  manifest: Manifest;
  module: string;
  folder: string;
  projectDir?: string;
}
