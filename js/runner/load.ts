// Loads the connector's module.

import { pathToFileURL } from "node:url";
import type { Connector } from "../../index.js";
import type { Start } from "./manifest.js";

/** While this global is set, `defineConnector` checks nothing: install did, and a check would need the addon. */
const LOADING = Symbol.for("agent-connector.loading-handlers");

export async function load({ module, manifest }: Start): Promise<Connector> {
  Reflect.set(globalThis, LOADING, true);
  const loaded = import(pathToFileURL(module).href).finally(() => Reflect.deleteProperty(globalThis, LOADING));
  const exported = ((await loaded) as { default?: { default?: unknown } }).default;
  // A module compiled to CommonJS has its default export one level down.
  const connector = (exported?.default ?? exported) as Connector | undefined;
  if (connector?.id === manifest.connector) return connector;
  throw new Error(`The default export of ${module} is not the connector "${manifest.connector}".`);
}
