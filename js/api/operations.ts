import type * as api from "../../index.js";
import type { Options, Request } from "../generated/calls.js";
import { call, callAsync, system } from "./native.js";
import { fromWire, toWire } from "./wire.js";

export function request(options: Options | undefined, connector?: api.Connector | string): Request {
  return {
    system: system(),
    options: options ?? {},
    connector: typeof connector === "object" ? toWire(connector) : connector,
  };
}

/** An uninstall needs no more of a connector than its id and its scope. */
export function uninstallRequest(connector: api.Connector | string, options: Options | undefined): Request {
  const named = typeof connector === "string" ? connector : { id: connector?.id, scope: connector?.scope };
  return { ...request(options), connector: named };
}

// Each is `async`, so that a wrong call rejects and never throws.
export const install: typeof api.install = async (connector, options) =>
  callAsync("install", request(options, connector));
export const doctor: typeof api.doctor = async (connector, options) => callAsync("doctor", request(options, connector));
export const bundle: typeof api.bundle = async (connector, options) => callAsync("bundle", request(options, connector));
export const prune: typeof api.prune = async (options) => callAsync("prune", request(options));
export const status: typeof api.status = async (options) => callAsync("status", request(options));
export const detect: typeof api.detect = async (options) => callAsync("detect", request(options));
export const history: typeof api.history = async (options) => callAsync("history", request(options));
export const revert: typeof api.revert = async (options) => callAsync("revert", request(options));
export const hosts: typeof api.hosts = () => call("hosts", null);

export const uninstall: typeof api.uninstall = async (connector, options) =>
  callAsync("uninstall", uninstallRequest(connector, options));

export const ingest: typeof api.ingest = async (host, options) =>
  fromWire(await callAsync("ingest", { ...request(options), host }));

export const add: typeof api.add = async (source, options) => callAsync("add", { ...request(options), source });
export const update: typeof api.update = async (id, options) => callAsync("update", { ...request(options), id });

export const disable: typeof api.disable = async (items, options) =>
  callAsync("disable", { call: request(options), items });
export const enable: typeof api.enable = async (items, options) =>
  callAsync("enable", { call: request(options), items });
