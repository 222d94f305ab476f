// The packages' versions, and the loader of the addon.

import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { ownTarget, TARGETS } from "../../scripts/targets.mjs";
import { root, scratch } from "../support/index.mjs";

const require = createRequire(import.meta.url);
const manifest = require("../../package.json");

test("the crate, the package and each platform's package have one version", () => {
  assert.equal(/^version = "(.*)"/m.exec(readFileSync(join(root, "Cargo.toml"), "utf8"))[1], manifest.version);
  for (const target of TARGETS) {
    const { name, version, os, cpu, libc, scripts } = require(`../../npm/${target}/package.json`);
    assert.deepEqual(
      { name, version, scripts },
      { name: `${manifest.name}-${target}`, version: manifest.version, scripts: undefined },
    );
    assert.equal([os, cpu, libc ?? []].flat().join("-").replace("glibc", "gnu"), target);
  }
});

test("importing loads no addon and writes nothing", (t) => {
  const box = scratch(t, { "~/.codex": { folder: true } });
  box.linkPackage();
  const before = box.snapshot();
  const { stdout } = box.node(["-p", `require("${manifest.name}"); Object.keys(require.cache).join("\\n")`]);
  assert.match(stdout, /index\.js/);
  assert.doesNotMatch(stdout, /\.node$/m);
  assert.deepEqual(box.snapshot(), before);
});

test("each entry point gives `import` the very things that it gives `require`", async () => {
  for (const entry of ["", "/cli", "/test", "/store"]) {
    assert.deepEqual(
      { ...(await import(manifest.name + entry)) },
      Object.fromEntries(Object.entries(require(manifest.name + entry))),
    );
  }
});

/** What the first call says in a project that has the main package and these files of the platform's. */
function firstCall(t, platformFiles, preamble = "") {
  const platform = `node_modules/${manifest.name}-${ownTarget()}`;
  const box = scratch(
    t,
    Object.fromEntries(Object.entries(platformFiles).map(([name, text]) => [`${platform}/${name}`, text])),
  );
  for (const name of ["package.json", "dist"])
    cpSync(join(root, name), box.path(`node_modules/${manifest.name}/${name}`), { recursive: true });
  const script = `${preamble}; const { hosts } = require("${manifest.name}");
    try { console.log(hosts()[0].id) } catch (error) { console.log(error.code, error.message) }`;
  const { status, stdout, stderr } = box.node(["-e", script]);
  assert.equal(status, 0, stderr);
  return stdout;
}
const ofVersion = (version) => ({ "package.json": JSON.stringify({ version }) });

test("a missing platform package is named", (t) => {
  assert.match(firstCall(t, {}), new RegExp(`^binary-missing ${manifest.name}-${ownTarget()}, .* --omit=optional`));
});

test("a platform package of another version is refused", (t) => {
  assert.match(firstCall(t, ofVersion("0.0.1")), /^binary-missing .* is 0\.0\.1/);
});

test("an addon that cannot be loaded gives the system's own reason", (t) => {
  const said = firstCall(t, { ...ofVersion(manifest.version), "agent-connector.node": "not a library" });
  assert.match(said, /^binary-unloadable .*cannot load it: .*(too short|mach-o|Win32|format|bad)/is);
});

test("a platform with no package is told which have one", (t) => {
  const said = firstCall(t, {}, `Object.defineProperty(process, "arch", { value: "riscv64" })`);
  assert.match(said, /^binary-missing .* no binary for \w+-riscv64.*linux-x64-musl/);
});
