// Makes the tables of limits and of stored formats from the constants that the code holds them in.

import { code, read, table, withTables } from "./markdown.mjs";

/** Returns a constant that is written as a product of whole numbers, or as one of them shifted to the left. */
function constant(file, name) {
  const written = new RegExp(`const ${name}\\b[^=]*= (?:Duration::from_secs\\()?([\\d_ *<]+)\\)?;`).exec(
    read(file),
  )?.[1];
  if (!written) throw new Error(`${file} has no constant ${name} that is a plain number.`);
  const [product, shift = 0] = written.replaceAll("_", "").split("<<");
  return product.split("*").reduce((value, factor) => value * factor, 2 ** shift);
}

const count = (unit) => (value) => `${value.toLocaleString("en")} ${unit}`;
const BYTE_UNITS = Object.entries({ GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10, bytes: 1 });
function bytes(value) {
  const [unit, size] = BYTE_UNITS.find(([, each]) => value % each === 0);
  return `${value / size} ${unit}`;
}
const [characters, levels, seconds] = ["characters", "levels", "seconds"].map(count);

const OF_DEFINITIONS = [
  ["The files of one connector", "src/connector/size.rs", "MAX_FILES", count("files")],
  ["Their size together", "src/connector/size.rs", "MAX_BYTES", bytes],
  ["An id or a name", "src/connector/check.rs", "MAX_NAME", characters],
  ["A skill's name", "src/connector/surfaces.rs", "MAX_NAME", characters],
  ["A skill's description", "src/connector/surfaces.rs", "MAX_DESCRIPTION", characters],
  ["One memory entry", "src/connector/surfaces.rs", "MAX_BYTES", bytes],
  ["A resource's path", "src/connector/paths.rs", "MAX_PATH", bytes],
  ["One name in that path", "src/connector/paths.rs", "MAX_SEGMENT", bytes],
  ["A glob", "src/connector/globs.rs", "MAX_BYTES", bytes],
  ["What a glob's braces stand for", "src/connector/globs.rs", "MAX_ALTERNATIVES", count("patterns")],
  ["Nesting in `extra`", "src/connector/read/content.rs", "MAX_EXTRA_DEPTH", levels],
  ["The values in a definition", "js/api/wire.ts", "MAX_VALUES", count("values")],
];
const OF_FILES = [
  ["A host's file", "src/fs/disk.rs", "MAX_FILE_BYTES", bytes],
  ["A TOML or YAML file", "src/edit/mod.rs", "MAX_TREE_BYTES", bytes],
  ["Nesting in a document", "src/edit/mod.rs", "MAX_DEPTH", levels],
  ["Nesting of TOML's brackets", "src/edit/toml/mod.rs", "PARSER_MAX_DEPTH", levels],
  ["A chain of symbolic links", "src/fs/links.rs", "MAX_LINKS", count("links")],
  ["A path in a ledger", "src/state/ledger/location.rs", "MAX_PATH_BYTES", bytes],
  ["One line of a session's log", "src/sessions/read.rs", "MAX_LINE_BYTES", bytes],
];
const OF_PROGRAMS = [
  ["A hook's payload", "js/runner/streams.ts", "MAX_INPUT_BYTES", bytes],
  ["What a command hook prints", "js/runner/command.ts", "MAX_OUTPUT_BYTES", bytes],
  ["Nesting in a handler's response", "js/runner/response.ts", "MAX_DEPTH", levels],
  ["A handler's time, without `timeoutMs`", "js/runner/handlers.ts", "DEFAULT_TIMEOUT_MS", count("ms")],
  ["A server's start under `doctor --probe`", "src/ops/doctor/probe/mod.rs", "DEFAULT_LIMIT", seconds],
  ["A saved command under `doctor --probe`", "src/ops/doctor/trial.rs", "TIME_LIMIT", seconds],
  ["The wait for another run that fetches the same repository", "src/source/git.rs", "LOCK_WAIT", seconds],
];
const OF_STATE = [
  ["History", "src/state/history.rs", "MAX_ENTRIES", count("entries")],
  ["The size of history", "src/state/history.rs", "MAX_BYTES", bytes],
  ["Backups", "src/state/backups.rs", "MAX_FOLDERS", count("operations")],
  ["The size of the backups", "src/state/backups.rs", "MAX_BYTES", bytes],
  ["A fetched repository that is not used", "src/source/git.rs", "KEPT_FOR", (value) => `${value / 86_400} days`],
];

const FORMATS = [
  ["Ledger", "<records>/ledger.json", "src/state/ledger/stored.rs"],
  ["Hook manifest", "<records>/connectors/<id>/<host>.json", "crates/launcher/src/manifest.rs"],
  ["Disabled item", "<records>/connectors/<id>/disabled/", "src/state/disabled.rs"],
  ["History entry", "<state>/history/", "src/state/history.rs"],
  ["Journal", "<state>/journal*.json", "src/state/journal.rs"],
  ["List of staged files", "<project>/.agent-connector-pending.tmp", "src/state/pending.rs"],
  ["Displaced content", "<state>/displaced/", "src/state/displaced.rs"],
  ["Folder identities", "<state>/folders/", "src/state/folder_ids.rs"],
  ["Source record", "<state>/sources/", "src/state/sources.rs"],
  ["Store records", "<state>/store.json", "src/store/records.rs"],
  ["Plugin origin", "<plugin>/runtime/origin.json", "src/handlers/plugin.rs", "ORIGIN_VERSION"],
];

export function constantTables() {
  const limit = ([what, file, name, inWords]) => [what, inWords(constant(file, name))];
  const limits = [OF_DEFINITIONS, OF_FILES, OF_PROGRAMS, OF_STATE].map((it) =>
    table(["What", "Limit"], ...it.map(limit)),
  );
  const format = ([what, place, file, name = "VERSION"]) => [
    `[${what}](../../${file})`,
    code(place),
    constant(file, name),
  ];
  return {
    ...withTables("docs/reference/limits.md", limits),
    ...withTables("docs/reference/formats.md", [table(["Format", "Where", "Version"], ...FORMATS.map(format))]),
  };
}
