// Loads the connector's module, that of a hook, or the copy of this package that the connector uses.

import type { Connector } from "../../index.js";
import { importDefault } from "../api/import.js";
import type { Timer } from "./addon.js";
import type { Start } from "./manifest.js";

/** While this global is set, `defineConnector` checks nothing: install did, and a check would need the addon. */
const LOADING = Symbol.for("agent-connector.loading-handlers");

export async function load({ module, manifest }: Start): Promise<Connector> {
  Reflect.set(globalThis, LOADING, true);
  const loaded = defaultExport(module).finally(() => Reflect.deleteProperty(globalThis, LOADING));
  const connector = (await loaded) as Connector | undefined;
  if (connector?.id === manifest.connector) return connector;
  throw new Error(`The default export of ${module} is not the connector "${manifest.connector}".`);
}

/** Returns js/runner.ts, of whichever release is installed. */
export function packageRunner({ module, manifest }: Start): { main(start: Start): void; timer(): Timer | undefined } {
  const { createRequire } = require("node:module") as typeof import("node:module");
  return createRequire(module)(manifest.runner ?? "@agent-connector/core/runner");
}

export async function defaultExport(path: string): Promise<unknown> {
  const exported = (await importDefault(path)) as { default?: unknown } | undefined;
  // A module compiled to CommonJS has its default export one level down.
  return exported?.default ?? exported;
}
