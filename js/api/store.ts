// Each method of the store makes one call to the addon.

import type { Context } from "../../index.js";
import type { ScanProgress, SessionFilter, Store } from "../../types/store.js";
import type { StoreCall } from "../generated/calls.js";
import { callAsync, system } from "./native.js";

export function openStore(context: Context = {}): Store {
  async function run<T>(call: StoreCall, options: object = {}, listener?: (json: string) => void): Promise<T> {
    // An option given as `undefined` must not undo the context's: that could swap a scratch home for the real one.
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    const request = { system: system(), options: { ...context, ...Object.fromEntries(given) }, call };
    return (await callAsync("store", request, listener)) as T;
  }

  async function scan<T>(call: StoreCall, onProgress: SessionFilter["onProgress"]): Promise<T> {
    // Progress comes through a queue of its own, and may be overtaken by the result.
    let running = true;
    const listener = onProgress && ((json: string) => running && onProgress(JSON.parse(json) as ScanProgress));
    try {
      return await run<T>(call, {}, listener);
    } finally {
      running = false;
    }
  }

  return {
    discover: (search = {}) => run({ verb: "discover", operands: { search } }),
    list: ({ kinds, ...options } = {}) => run({ verb: "list", operands: { kinds } }, options),
    adopt: async ({ kind, name, path }, options) => run({ verb: "adopt", operands: { kind, name, path } }, options),
    adoptAll: ({ roots, kinds, fast, ...options } = {}) =>
      run({ verb: "adopt-all", operands: { search: { roots, kinds, fast } } }, options),
    link: (kind, name, options) => run({ verb: "link", operands: { kind, name } }, options),
    unlink: (kind, name, options) => run({ verb: "unlink", operands: { kind, name } }, options),
    remove: (kind, name, options) => run({ verb: "remove", operands: { kind, name } }, options),
    sync: (options) => run({ verb: "sync" }, options),
    mcp: {
      list: () => run({ verb: "mcp-list" }),
      add: (name, server, options) => run({ verb: "mcp-add", operands: { name, server } }, options),
      remove: (name, options) => run({ verb: "mcp-remove", operands: { name } }, options),
      link: (name, options) => run({ verb: "mcp-link", operands: { name } }, options),
      unlink: (name, options) => run({ verb: "mcp-unlink", operands: { name } }, options),
      adopt: (options) => run({ verb: "mcp-adopt" }, options),
      sync: (options) => run({ verb: "mcp-sync" }, options),
      doctor: (options) => run({ verb: "mcp-doctor" }, options),
    },
    permissions: {
      init: (options) => run({ verb: "permissions-init" }, options),
      show: (options) => run({ verb: "permissions-show" }, options),
      sync: (options) => run({ verb: "permissions-sync" }, options),
    },
    hooks: {
      list: () => run({ verb: "hooks-list" }),
      add: (file, options) => run({ verb: "hooks-add", operands: { file } }, options),
      link: (name, options) => run({ verb: "hooks-link", operands: { name } }, options),
      unlink: (name, options) => run({ verb: "hooks-unlink", operands: { name } }, options),
    },
    plugins: {
      list: () => run({ verb: "plugins-list" }),
      export: (options) => run({ verb: "plugins-export" }, options),
    },
    plans: {
      list: () => run({ verb: "plans-list" }),
      import: (options) => run({ verb: "plans-import" }, options),
    },
    memories: {
      list: ({ project, ...options } = {}) => run({ verb: "memories-list", operands: { project } }, options),
      pull: ({ project, ...options } = {}) => run({ verb: "memories-pull", operands: { project } }, options),
      push: ({ project, ...options } = {}) => run({ verb: "memories-push", operands: { project } }, options),
    },
    projects: {
      list: () => run({ verb: "projects-list" }),
      snapshot: (dir, options) => run({ verb: "projects-snapshot", operands: { dir } }, options),
      sync: (options) => run({ verb: "projects-sync" }, options),
      remove: (key, options) => run({ verb: "projects-remove", operands: { key } }, options),
    },
    sessions: {
      list: ({ onProgress, ...filter } = {}) => scan({ verb: "sessions-list", operands: { filter } }, onProgress),
      search: (query, { source, project, since, until, limit, onProgress, ...filter } = {}) =>
        scan(
          { verb: "sessions-search", operands: { query, bounds: { source, project, since, until, limit }, filter } },
          onProgress,
        ),
      export: (source, id) => run({ verb: "sessions-export", operands: { source, id } }),
      sync: (source, target, { id, context: depth, note, ...options } = {}) =>
        run({ verb: "sessions-sync", operands: { route: { source, target, id, context: depth, note } } }, options),
      import: (target, file, options) => run({ verb: "sessions-import", operands: { target, file } }, options),
    },
  };
}
