import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Connector, ConnectorConfig, LoadedConnector, SkillDef } from "../../index.js";
import { failure } from "./errors.js";
import { call } from "./native.js";
import { checkedCopy, fromWire } from "./wire.js";

/** The runner says so while it loads a connector for its handlers, which start often and may have no addon. */
const isLoadedForHandlers = (): boolean => Reflect.has(globalThis, Symbol.for("agent-connector.loading-handlers"));

// A connector carries no mark of having been checked. Every operation checks it again, so one that another copy of
// this package made is as good as ours.
export function defineConnector(config: ConnectorConfig): Connector {
  if (isLoadedForHandlers()) return config as Connector;
  return checkedCopy(config, (wire) => call("validate", wire)) as Connector;
}

export function loadSkill(dir: string | URL): SkillDef {
  const folder = folderOf(dir, "loadSkill takes the skill's folder");
  const load = (): SkillDef => fromWire(call("loadSkill", folder));
  return isLoadedForHandlers() ? onFirstUse({} as SkillDef, load) : load();
}

export function loadConnector(dir: string | URL, { plugin }: { plugin?: string } = {}): LoadedConnector {
  const folder = folderOf(dir, "loadConnector takes a folder");
  const load = (withoutSkillFiles: boolean): LoadedConnector =>
    fromWire(call("loadConnector", { folder, plugin, withoutSkillFiles }));
  if (!isLoadedForHandlers()) return load(false);
  const { config, warnings } = load(true);
  if (config.skills) config.skills = onFirstUse([], () => load(false).config.skills ?? []);
  return { config, warnings };
}

/** Returns what acts as the result of `load`, and calls that only when something looks into it. */
function onFirstUse<T extends object>(empty: T, load: () => T): T {
  let filled: T | undefined;
  const trapFor = (_: object, name: keyof typeof Reflect): unknown => {
    filled ??= Object.assign(empty, load());
    return Reflect[name];
  };
  return new Proxy(empty, new Proxy({}, { get: trapFor }));
}

function folderOf(dir: string | URL, advice: string): string {
  const name = typeof dir === "string" ? dir : dir?.href;
  if (!name) throw failure("invalid-option", `${advice}, as a path or a file URL.`);
  return resolve(typeof dir !== "string" || name.startsWith("file:") ? fileURLToPath(name) : name);
}
