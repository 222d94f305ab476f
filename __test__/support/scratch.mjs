import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "./formats.mjs";
import { snapshot } from "./snapshot.mjs";

/** The repository. */
export const root = fileURLToPath(new URL("../..", import.meta.url));
const PACKAGE_FILES = ["package.json", "dist", "native"];

/**
 * A home, a project and a state folder that go when the test `t` ends. Nothing of the real environment gets in.
 * A file's name is relative to the project, or starts with `~/` for the home.
 */
export function scratch(t, files = {}) {
  const dir = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "agent-connector-")));
  t.after(() => fs.rmSync(dir, { recursive: true, force: true }));
  const [home, project, state] = ["home", "project", "state"].map((name) => join(dir, name));
  fs.mkdirSync(home);
  fs.mkdirSync(project);

  const env = { AGENT_CONNECTOR_STATE_DIR: state };
  const path = (name) => (name.startsWith("~/") ? join(home, name.slice(2)) : join(project, name));
  const box = {
    dir,
    home,
    project,
    state,
    /** Spread into any call. */
    options: { homeDir: home, projectDir: project, env },
    /** For a child process. It has no PATH, on which a real host might be found. */
    processEnv: { ...env, HOME: home, USERPROFILE: home },
    path,
    exists: (name) => fs.lstatSync(path(name), { throwIfNoEntry: false }) !== undefined,
    read: (name) => fs.readFileSync(path(name), "utf8"),
    parse: (name, format = name) => parse(format, box.read(name)),

    /** Each value is text, bytes, `{ link }`, `{ folder: true }` or `{ content, mode }`. */
    write(entries) {
      for (const [name, entry] of Object.entries(entries)) {
        fs.mkdirSync(entry.folder ? path(name) : dirname(path(name)), { recursive: true });
        // A string has a method called `link`.
        if (typeof entry.link === "string") fs.symlinkSync(entry.link, path(name));
        else if (!entry.folder) fs.writeFileSync(path(name), entry.content ?? entry);
        if (entry.mode) fs.chmodSync(path(name), entry.mode);
      }
    },

    /** The project and the home as one `snapshot`. */
    snapshot: (options) => ({ ...snapshot(project, options), ...snapshot(home, { ...options, prefix: "~/" }) }),

    /** Lets modules in the home and the project import this package by its name. */
    linkPackage() {
      fs.mkdirSync(join(dir, "node_modules", "@agent-connector"), { recursive: true });
      fs.symlinkSync(root, join(dir, "node_modules", "@agent-connector", "core"), "junction");
    },

    /** Does as `linkPackage`, but with a copy, which another user can read and a test can damage. Returns its folder. */
    copyPackage() {
      const copy = join(dir, "node_modules", "@agent-connector", "core");
      fs.rmSync(copy, { force: true });
      for (const name of PACKAGE_FILES) fs.cpSync(join(root, name), join(copy, name), { recursive: true });
      return copy;
    },

    /** Puts the built example, and this package, in the project's node_modules. Returns the path of its command. */
    addExample() {
      const copy = (from, to, names) => {
        for (const name of names) fs.cpSync(join(from, name), path(`node_modules/${to}/${name}`), { recursive: true });
      };
      copy(root, "@agent-connector/core", PACKAGE_FILES);
      copy(join(root, "examples", "acme-db"), "acme-db", ["package.json", "dist", "skills"]);
      box.write({ "package.json": '{ "devDependencies": { "acme-db": "1" } }' });
      return path("node_modules/acme-db/dist/cli.js");
    },

    /** Runs Node in the project, with closed input. Returns `{ status, stdout, stderr }`. */
    node(args, { env: more, ...options } = {}) {
      const all = { cwd: project, encoding: "utf8", env: { ...box.processEnv, ...more }, ...options };
      return spawnSync(process.execPath, args, all);
    },
    cli: (args, options) => box.node([join(root, "dist", "bin.js"), ...args], options),
  };
  box.write(files);
  return box;
}
