import type { Context, Diagnosis, HostId, InstallOptions, Report, ServerDef, WriteOptions } from "../index.js";
import type {
  HookScript,
  MemoryFile,
  Permissions,
  Plan,
  Plugin,
  ProjectSnapshot,
  Resource,
  ResourceKind,
  ScanProgress,
  SearchReport,
  SessionExport,
  SessionList,
  SessionRole,
  StoredServer,
} from "./store-results.js";

export * from "./store-results.js";

/**
 * The shared store in `~/.agents`. Opening it reads nothing. The scope defaults to `"user"`; at `"project"`, links go
 * into the project's hosts. A call's own options are laid over these.
 *
 * Calls reject with the code `not-found` for a name that is not there, and `ambiguous` for one that fits several things.
 */
export function openStore(options?: Context): Store;

export interface Store {
  /** Everything in the store, in hosts' folders and in known projects, and the skills and agents elsewhere in the home. */
  discover(options?: DiscoverOptions): Promise<Resource[]>;
  /** What is in the store or tracked by it. */
  list(options?: Pick<DiscoverOptions, "kinds">): Promise<Resource[]>;
  /**
   * Copies a skill or an agent into the store, and tracks any other kind where it lies. The original stays.
   * Without `path`, the name must stand for one content.
   */
  adopt(resource: Pick<Resource, "kind" | "name"> & { path?: string }, options?: WriteOptions): Promise<Report>;
  /** Adopts what is not managed and has no conflict. By default skills and agents. */
  adoptAll(options?: DiscoverOptions & WriteOptions): Promise<Report>;
  /** Gives a skill or an agent to the targets, by default the detected hosts. */
  link(kind: ResourceKind, name: string, options?: LinkOptions): Promise<Report>;
  /** Takes it out of the targets, by default all hosts. */
  unlink(kind: ResourceKind, name: string, options?: WriteOptions): Promise<Report>;
  /** Unlinks it and deletes it from the store, after a backup. What is only tracked is only forgotten. */
  remove(kind: ResourceKind, name: string, options?: WriteOptions): Promise<Report>;
  /** Brings the hosts' copies of all skills and agents up to date. What was never linked goes to the detected hosts. */
  sync(options?: LinkOptions): Promise<Report>;

  mcp: {
    list(): Promise<StoredServer[]>;
    /** Stores a server, and links it to the `targets` if there are any. */
    add(name: string, server: ServerDef, options?: ServerOptions): Promise<Report>;
    /** Unlinks it and deletes it from the store, after a backup. */
    remove(name: string, options?: WriteOptions): Promise<Report>;
    link(name: string, options?: ServerOptions): Promise<Report>;
    unlink(name: string, options?: WriteOptions): Promise<Report>;
    /** Stores the servers that hosts and the project have, with references in place of secrets. A stored name stays. */
    adopt(options?: WriteOptions): Promise<Report>;
    sync(options?: ServerOptions): Promise<Report>;
    /** Checks the stored servers and the hosts' entries for them. It runs nothing. */
    doctor(options?: Context): Promise<Diagnosis>;
  };

  permissions: {
    /** Writes a starter `permissions.yml`. */
    init(options?: WriteOptions): Promise<Report>;
    /** The rules, and what each host would get for them. */
    show(options?: Context): Promise<Permissions>;
    sync(options?: WriteOptions): Promise<Report>;
  };

  hooks: {
    list(): Promise<HookScript[]>;
    /** Copies a script into the store. */
    add(file: string, options?: WriteOptions): Promise<Report>;
    /** Links one script, or all, into the hosts' folders for hook scripts. This alone does not make a hook run. */
    link(name?: string, options?: WriteOptions): Promise<Report>;
    unlink(name: string, options?: WriteOptions): Promise<Report>;
  };

  plugins: {
    list(): Promise<Plugin[]>;
    /** Writes the list to `plugins.yml`. */
    export(options?: WriteOptions): Promise<Report>;
  };

  plans: {
    list(): Promise<Plan[]>;
    /** Copies Antigravity's tasks, plans and walkthroughs into the store. */
    import(options?: WriteOptions): Promise<Report>;
  };

  memories: {
    list(options?: MemoryFilter): Promise<MemoryFile[]>;
    /** From the host to the store. A file that changed on both sides is a `conflict`. */
    pull(options?: MemoryFilter & WriteOptions): Promise<Report>;
    /** From the store to the host, for the projects that it knows. */
    push(options?: MemoryFilter & WriteOptions): Promise<Report>;
  };

  projects: {
    list(): Promise<ProjectSnapshot[]>;
    /** Copies a project's instruction files and memories into the store. By default the context's project. */
    snapshot(dir?: string, options?: WriteOptions): Promise<Report>;
    /** Takes every snapshot again. */
    sync(options?: WriteOptions): Promise<Report>;
    remove(keyOrDir: string, options?: WriteOptions): Promise<Report>;
  };

  sessions: {
    /** Newest first. */
    list(filter?: SessionFilter): Promise<SessionList>;
    /** Literal text in any case, with any white space for a space. An empty query leaves the choice to the filter. */
    search(query: string, filter?: SearchFilter): Promise<SearchReport>;
    /** A session as Markdown. `id` may be the start of one; without it, the newest. */
    export(source: SessionSource, id?: string): Promise<SessionExport>;
    /** Leaves a handoff for `target` in `sessions/<target>/`, readable by its owner only. */
    sync(source: SessionSource, target: SessionSource, options?: HandoffOptions): Promise<Report>;
    /** Does the same with a Markdown file. */
    import(target: SessionSource, file: string, options?: WriteOptions): Promise<Report>;
  };
}

export interface DiscoverOptions {
  /** Folders to search whole, in place of the walk through the home. */
  roots?: string[];
  kinds?: ResourceKind[];
  /** Skip the walk through the home. */
  fast?: boolean;
}

/** With `link`, hosts get a symbolic link to a skill instead of a copy. Later syncs remember it. */
export type LinkOptions = WriteOptions & Pick<InstallOptions, "link">;
export type ServerOptions = WriteOptions & Pick<InstallOptions, "secrets">;

export interface MemoryFilter {
  /** Part of the project's path or key. */
  project?: string;
}

export type SessionSource = HostId | "claude" | "copilot" | "gemini";

export interface SessionFilter {
  source?: SessionSource;
  /** Part of the project's name or folder, in any case. */
  project?: string;
  /** A bound on the start: a date (its midnight in UTC), an RFC 3339 time, or an age such as `30m`, `24h`, `7d`, `2w`. */
  since?: string | Date;
  until?: string | Date;
  /** The most sessions to return. Default: all in a list, 20 in a search. */
  limit?: number;
  /** Called at most ten times a second, and at the start of each phase. */
  onProgress?(progress: ScanProgress): void;
}

export interface SearchFilter extends SessionFilter {
  /** Match only what this side said. Tool results have the role `tool`. */
  role?: SessionRole;
  /** Only sessions that touched a file with this in its path. */
  file?: string;
  /** Only sessions that used the tool with this whole name, in any case. */
  tool?: string;
  /** The query is a regular expression. Every log is then parsed, which is much slower. */
  regex?: boolean;
  caseSensitive?: boolean;
  /** Matches returned for each session. Default 3. */
  hits?: number;
  /** Characters in an excerpt. Default 160. */
  excerpt?: number;
}

export interface HandoffOptions extends WriteOptions {
  /** The session, or the start of its id. Default: the newest. */
  id?: string;
  /** `brief`, the default, is the last 12 messages without tool traffic. `full` embeds the export. */
  context?: "brief" | "full";
  /** A word to whoever takes over. */
  note?: string;
}
