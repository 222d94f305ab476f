// Generated from the Rust library by `npm run generate`. Do not edit.

import type {
  Action,
  Change,
  Code,
  DetectedHost,
  Diagnosis,
  EditedText,
  HistoryEntry,
  HostInfo,
  Installation,
  ListedBlock,
  Report,
  Scope,
  Surface,
} from "../../types/results.js";
import type { HostId } from "../../types/host-id.js";
import type { ResourceKind, SessionRole } from "../../types/store-results.js";

/** Maps each call of the addon to its types. */
export interface Calls {
  add: { request: SourceRequest; reply: Report };
  addBriefly: { request: SourceRequest; reply: BriefReport };
  bundle: { request: Request; reply: Report };
  detect: { request: Request; reply: Array<DetectedHost> };
  disable: { request: SwitchRequest; reply: Report };
  doctor: { request: Request; reply: Diagnosis };
  edits: { request: Request; reply: Edits | null };
  enable: { request: SwitchRequest; reply: Report };
  explain: { request: Request; reply: Array<Change> };
  hasAgentFiles: { request: Request; reply: boolean };
  history: { request: Request; reply: Array<HistoryEntry> };
  hookPlan: { request: HookPlanRequest; reply: HookPlan };
  hookSample: { request: HookSample; reply: Json };
  hostIds: { request: Array<string>; reply: Array<HostId> };
  hosts: { request: null; reply: Array<HostInfo> };
  ingest: { request: Request; reply: Ingested };
  initTeam: { request: Request; reply: TeamStart };
  install: { request: Request; reply: Report };
  installBriefly: { request: Request; reply: BriefReport };
  installedModule: { request: Request; reply: string | null };
  listBlocks: { request: ListBlocks; reply: Array<ListedBlock> };
  loadConnector: { request: LoadRequest; reply: LoadedConnector };
  loadSkill: { request: string; reply: Json };
  parseRows: { request: Array<string> | null; reply: null };
  percentWritten: { request: null; reply: number | null };
  preview: { request: SourceRequest; reply: Preview };
  projectDefinition: { request: SourceRequest; reply: LoadedConnector | null };
  protocol: { request: ProtocolRequest; reply: Protocol };
  prune: { request: Request; reply: Report };
  questions: { request: Request; reply: Array<Input> };
  removeBlock: { request: RemoveBlock; reply: EditedText };
  revert: { request: Request; reply: Report };
  runLifecycle: { request: Request; reply: LifecycleResult };
  sandboxSigns: { request: Request; reply: Array<InstallSign | null> };
  skillFile: { request: Json; reply: string };
  status: { request: Request; reply: Array<Installation> };
  store: { request: StoreRequest; reply: Json };
  tally: { request: Array<Change>; reply: Tally };
  uninstall: { request: Request; reply: Report };
  uninstallBriefly: { request: Request; reply: BriefReport };
  update: { request: SourceRequest; reply: Report };
  updateBriefly: { request: SourceRequest; reply: BriefReport };
  upsertBlock: { request: UpsertBlock; reply: EditedText };
  validate: { request: Json; reply: null };
}

export type SourceRequest = {
  system: System;
  options: Options;
  /**
   * A call has a source to add, or else the id of a connector to update.
   */
  source?: string | null;
  id?: string | null;
  seen?: Seen | null;
  isList?: boolean | null;
};

/**
 * A brief report has counts in place of the thousands of changes that JavaScript would have to parse.
 */
export type BriefReport = {
  /**
   * It keeps the changes that have a backup or have no surface, and all of them where a source has moved on.
   */
  report: Report;
  tally: Tally;
};

export type Request = {
  system: System;
  options: Options;
  /**
   * This is a definition, an id, or nothing.
   */
  connector?: unknown;
  /**
   * Only the calls that read one host name it.
   */
  host?: string;
};

export type SwitchRequest = { call: Request; items: Array<string> };

export type Edits = { edits: Array<Edit>; warnings: Array<string> };

export type HookPlanRequest = { connector: Json; event: HookEventName; inputs: { [key in string]: string } };

/**
 * These are the parts of a manifest that come from the connector, and the folder of its own files.
 */
export type HookPlan = {
  handlers: unknown[];
  servers: Array<string>;
  variables: { [key in string]: string };
  references: { [key in string]: string };
  root: string | null;
};

export type HookSample = { host: string; event: HookEventName; input: object };

/**
 * This is a value whose shape the TypeScript side declares.
 */
export type Json = unknown;

export type Ingested = { config: unknown; warnings: Array<string> };

/**
 * This says what was found, and what became of it.
 */
export type TeamStart = { report: Report; found: TeamFound };

export type ListBlocks = { text: string };

export type LoadRequest = { folder: string; plugin?: string; withoutSkillFiles: boolean };

export type LoadedConnector = { config: unknown; warnings: Array<string> };

export type Preview = {
  commit: string | null;
  /**
   * A marketplace of several has only these, until one is named.
   */
  plugins: Array<Offer>;
  connector: Offer | null;
  items: Array<Offer>;
  isInstalled: boolean;
  /**
   * These are the things that wait for the user's trust.
   */
  risks: Array<string>;
  changed: Array<string>;
  digest: string | null;
  questions: Array<Input>;
  warnings: Array<string>;
};

export type ProtocolRequest = { host: string; connectorId: string };

/**
 * A protocol holds all that the runner knows of one host.
 */
export type Protocol = {
  /**
   * The first is for the host itself. The others are for its guests, which run its hook file too.
   */
  hooks: Array<HookProtocol>;
  statusline?: { [key in string]: Array<string> };
  /**
   * An author may name the host by one of these in `statusline.hosts`.
   */
  aliases?: Array<string>;
};

export type Input = {
  name: string;
  description: string;
  secret: boolean;
  /**
   * An empty list allows any text.
   */
  choices: Array<string>;
  default: string | null;
  required: boolean;
  /**
   * This variable supplies a secret.
   */
  env: string | null;
};

export type RemoveBlock = { text: string; id: string };

export type LifecycleResult = {
  report: Report;
  /**
   * The script was one for an uninstall.
   */
  removing: boolean;
};

export type InstallSign =
  { kind: "folder"; path: string } | { kind: "program"; path: string } | { kind: "file"; path: string };

export type StoreRequest = { system: System; options: Options; call: StoreCall };

export type Tally = {
  /**
   * These are the surfaces that have a change, and so the columns of the `rows`.
   */
  surfaces: Array<Surface>;
  rows: Array<HostRow>;
  /**
   * These are the kinds of change that the rows show.
   */
  actions: Array<Action>;
  /**
   * The warnings come before the errors.
   */
  notes: Array<NoteGroup>;
  filesWritten: number;
  errors: number;
};

export type UpsertBlock = { text: string; block: NewBlock; options: UpsertOptions };

/**
 * This tells how a fetch is going. The first for each repository has no `progress`, and comes before any connection.
 */
export type Fetching = {
  /**
   * This is the repository's URL.
   */
  location: string;
  /**
   * This is Git's own line, such as "Receiving objects: 40%".
   */
  progress: string | null;
};

/**
 * A system describes the calling process. The library looks nothing up by itself.
 */
export type System = {
  /**
   * This is the user's home folder.
   */
  home: string;
  /**
   * This is the working folder, from which the project is found.
   */
  cwd: string;
  /**
   * These are the environment variables.
   */
  env: Record<string, string | undefined>;
  /**
   * This is the operating system, which decides where hosts keep their files.
   */
  os: Os;
  /**
   * Only hooks, a status line and actions at user scope need these programs.
   */
  programs: Programs;
};

export type Options = {
  scope?: Scope;
  projectDir?: string;
  homeDir?: string;
  env?: Record<string, string | undefined>;
  targets?: Names;
  dryRun?: boolean;
  force?: boolean;
  surfaces?: Array<Surface>;
  link?: boolean;
  /**
   * The secrets are checked later, since serde would quote a value of the wrong type.
   */
  secrets?: unknown;
  /**
   * These are checked later too, since some are secrets.
   */
  inputs?: unknown;
  only?: Names;
  probe?: boolean;
  /**
   * This is the history entry to revert, or the id to give a source.
   */
  id?: string;
  ref?: string;
  path?: string;
  plugin?: string;
  namespace?: string | false;
  bestEffort?: boolean;
  trust?: boolean;
  locked?: boolean;
  everywhere?: boolean;
  outDir?: string;
  formats?: Array<string>;
};

/**
 * A person has seen this of a source, and a later call must install nothing else in its name.
 */
export type Seen = { commit?: string | null; digest?: string | null };

export type Edit = {
  /**
   * The path is as the author would type it: `commands[0].prompt`.
   */
  path: string;
  /**
   * This is absent for something that the user added.
   */
  defined?: unknown;
  /**
   * This is absent for something that the user removed.
   */
  found?: unknown;
  diff: string;
};

export type HookEventName =
  | "SessionStart"
  | "SessionEnd"
  | "UserPromptSubmit"
  | "PreToolUse"
  | "PostToolUse"
  | "PostToolUseFailure"
  | "PermissionRequest"
  | "Notification"
  | "Stop"
  | "SubagentStart"
  | "SubagentStop"
  | "PreCompact"
  | "PostToolBatch"
  | "StopFailure"
  | "PostCompact"
  | "PermissionDenied"
  | "UserPromptExpansion"
  | "Setup"
  | "CwdChanged"
  | "FileChanged"
  | "InstructionsLoaded"
  | "ConfigChange";

export type TeamFound = {
  id: string;
  /**
   * The items' plain files are in this folder.
   */
  folder: string;
  hosts: Array<HostId>;
  taken: Array<TakenItem>;
  /**
   * These instruction files stay the team's own.
   */
  instructions: Array<string>;
  disagreements: Array<Disagreement>;
};

export type Offer = { name: string; description: string | null };

export type HookProtocol = {
  host: HostId;
  /**
   * The host's own entries name this manifest.
   */
  runsAs: string;
  guest?: GuestSigns;
  projectVariable?: string;
  payload: { [key in string]: Array<string> };
  /**
   * This is printed when there is nothing to say.
   */
  silence: string;
  /**
   * This reply shows `<message>` to the user.
   */
  message?: unknown;
  /**
   * A command gets the payload as it is, and the host gets the parts of its output that only it knows.
   */
  native?: boolean;
  /**
   * This maps the host's name for a tool to Claude Code's names.
   */
  tools: { [key in string]: Array<string> };
  splitTools: { [key in string]: SplitTool };
  mcpTool?: string;
  inputs: { [key in string]: { [key in string]: string } };
  appliedKeys: { [key in string]: Array<string> };
  events: { [key in HookEventName]?: EventProtocol };
};

/**
 * A store call is a verb with its operands. The verbs are those of the command line: `sessions-search`.
 */
export type StoreCall =
  | { verb: "discover"; operands: { search: Search } }
  | { verb: "list"; operands: { kinds?: Array<ResourceKind> } }
  | { verb: "adopt"; operands: { kind: ResourceKind; name: string; path?: string } }
  | { verb: "adopt-all"; operands: { search: Search } }
  | { verb: "remove"; operands: { kind: ResourceKind; name: string } }
  | { verb: "link"; operands: { kind: ResourceKind; name: string } }
  | { verb: "unlink"; operands: { kind: ResourceKind; name: string } }
  | { verb: "sync" }
  | { verb: "mcp-list" }
  | { verb: "mcp-add"; operands: { name: string; server: unknown } }
  | { verb: "mcp-remove"; operands: { name: string } }
  | { verb: "mcp-adopt" }
  | { verb: "mcp-link"; operands: { name: string } }
  | { verb: "mcp-unlink"; operands: { name: string } }
  | { verb: "mcp-sync" }
  | { verb: "mcp-doctor" }
  | { verb: "permissions-init" }
  | { verb: "permissions-show" }
  | { verb: "permissions-sync" }
  | { verb: "hooks-list" }
  | { verb: "hooks-add"; operands: { file: string } }
  | { verb: "hooks-link"; operands: { name?: string } }
  | { verb: "hooks-unlink"; operands: { name: string } }
  | { verb: "plugins-list" }
  | { verb: "plugins-export" }
  | { verb: "plans-list" }
  | { verb: "plans-import" }
  | { verb: "memories-list"; operands: { project?: string } }
  | { verb: "memories-pull"; operands: { project?: string } }
  | { verb: "memories-push"; operands: { project?: string } }
  | { verb: "projects-list" }
  | { verb: "projects-snapshot"; operands: { dir?: string } }
  | { verb: "projects-sync" }
  | { verb: "projects-remove"; operands: { key: string } }
  | { verb: "sessions-list"; operands: { filter: ListFilter } }
  | { verb: "sessions-search"; operands: { query: string; bounds: ListFilter; filter: TranscriptFilter } }
  | { verb: "sessions-export"; operands: { source: string; id?: string } }
  | { verb: "sessions-import"; operands: { target: string; file: string } }
  | { verb: "sessions-sync"; operands: { route: Route } };

export type HostRow = {
  host: HostId;
  /**
   * A cell is null where the host lacks the surface.
   */
  cells: Array<Array<ItemCount> | null>;
};

/**
 * A group holds the warnings, or the errors, that have one code and one surface.
 */
export type NoteGroup = {
  action: Action;
  code: Code;
  surface: Surface | null;
  hosts: Array<HostId>;
  /**
   * These are the first of the distinct notes, each with its file unless the detail names that.
   */
  first: Array<[string | null, string]>;
  /**
   * This is the number of distinct notes.
   */
  count: number;
};

export type NewBlock = { id: string; content: string };

export type UpsertOptions = { force?: boolean };

/**
 * An operating system decides where hosts keep their files.
 */
export type Os = "linux" | "macos" | "windows";

/**
 * These are the programs that a saved command at user scope needs.
 */
export type Programs = {
  /**
   * This is the Node that is running.
   */
  node: string;
  /**
   * This is the launcher among the package's binaries.
   */
  launcher: string;
};

export type Names = Array<string> | string;

export type TakenItem = { selector: string; paths: Array<string> };

/**
 * Two hosts have different items under one name. The definition takes the first.
 */
export type Disagreement = { selector: string; versions: [ItemVersion, ItemVersion] };

/**
 * A payload is a guest's if it has one of these fields while the variable is set.
 */
export type GuestSigns = { fields: Array<string>; variable?: string };

export type SplitTool = {
  key: string;
  /**
   * This maps each value of the key to Claude Code's name for the tool.
   */
  tools: { [key in string]: string };
};

export type EventProtocol = {
  /**
   * A handler gets these fields.
   */
  fields: Array<string>;
  realOnlyWith?: string;
  /**
   * A case that is left out gets silence.
   */
  replies: { [key in ReplyCase]?: ReplyForm };
};

export type Search = {
  /**
   * These folders are walked in place of the home. Their paths are absolute.
   */
  roots?: Array<string>;
  kinds?: Array<ResourceKind>;
  /**
   * The search looks only where hosts do, and walks nothing but `roots`.
   */
  fast?: boolean;
};

export type ListFilter = {
  source?: string;
  project?: string;
  since?: string | Date;
  until?: string | Date;
  limit?: number;
};

export type TranscriptFilter = {
  role?: SessionRole;
  file?: string;
  tool?: string;
  regex?: boolean;
  caseSensitive?: boolean;
  /**
   * This many matches are shown for each session.
   */
  hits?: number;
  /**
   * An excerpt has this many characters.
   */
  excerpt?: number;
};

/**
 * A route names a session to pass from one host to another.
 */
export type Route = { source: string; target: string; id?: string; context?: Depth; note?: string };

/**
 * It counts items and not files, so a skill with two resources is one. Warnings and errors are only marked, with 0.
 */
export type ItemCount = { action: Action; items: number };

export type ItemVersion = { path: string; text: string };

/**
 * A case is what the handlers of one event have said together. Context may come with any other.
 */
export type ReplyCase =
  "nothing" | "deny" | "ask" | "allow" | "rewrite" | "askRewrite" | "allowRewrite" | "partialRewrite" | "context";

/**
 * This is the reply for one case.
 */
export type ReplyForm = {
  /**
   * A string that is exactly `<reason>`, `<context>` or `<input>` stands for that value.
   */
  template?: unknown;
  /**
   * The tool has run, and the host takes no denial then. So the reason goes to the model as context.
   */
  asContext?: boolean;
  /**
   * This is the reason where the handlers gave none.
   */
  defaultReason?: string;
  /**
   * This tells the user and the model why the decision is not the handlers'.
   */
  explanation?: string;
  /**
   * Only `simulate` needs these, so a manifest has none.
   */
  losses?: Array<string>;
};

export type Depth = "brief" | "full";
