// Loads the connector's module, or that of a hook.

import type { Connector } from "../../index.js";
import { importDefault } from "../api/import.js";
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

export async function defaultExport(path: string): Promise<unknown> {
  const exported = (await importDefault(path)) as { default?: unknown } | undefined;
  // A module compiled to CommonJS has its default export one level down.
  return exported?.default ?? exported;
}
