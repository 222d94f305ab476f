// Makes the TypeScript side of the boundary from the library's own types.

const NOTICE = "// Generated from the Rust library by `npm run generate`. Do not edit.";
/** A public file declares these types, and whatever they need that no earlier file has. */
const PUBLIC = {
  "types/results.d.ts": "Code Report Diagnosis HostInfo Installation DetectedHost HistoryEntry EditedText ListedBlock",
  "types/store-results.d.ts": `Resource StoredServer Permissions HookScript Plugin Plan MemoryFile ProjectSnapshot
    SessionList SessionExport SearchReport ScanProgress`,
};
/** These types are declared elsewhere. */
const DECLARED = { HostId: "types/host-id.d.ts", ServerDef: "index.d.ts" };

const namesIn = (text) => new Set(text.replace(/\/\*.*?\*\/|"[^"]*"/gs, "").match(/\b[A-Z]\w+/g));

export function typeFiles({ types, calls, codes, surfaces }) {
  const fileOf = { ...DECLARED };

  /** Adds the declarations that `text` needs, and imports those that another file has. */
  function withTypes(file, roots, text = "") {
    const needed = namesIn(roots);
    const own = [];
    const imports = {};
    for (const name of needed) {
      if (fileOf[name]) (imports[fileOf[name]] ??= []).push(name);
      if (fileOf[name] || !types[name]) continue;
      fileOf[name] = file;
      own.push(types[name]);
      for (const inner of namesIn(types[name])) needed.add(inner);
    }
    const top = "../".repeat(file.split("/").length - 1);
    const importLine = ([from, names]) =>
      `import type { ${names.sort()} } from "${top}${from.replace(".d.ts", ".js")}";`;
    return [file, [NOTICE, Object.entries(imports).map(importLine).join("\n"), text, ...own].join("\n\n")];
  }

  const members = Object.entries(calls).map(
    ([name, [request, reply]]) => `${name}: { request: ${request}; reply: ${reply} };`,
  );
  const callMap = `/** Maps each call of the addon to its types. */\nexport interface Calls {\n${members.join("\n")}\n}`;
  const surfaceFacts = surfaces.map(({ surface, field, form, kind }) => ({ surface, field, form, kind }));
  const hostLimits = codes.filter((it) => it.class === "host-limit").map((it) => it.code);
  return Object.fromEntries([
    ...Object.entries(PUBLIC).map(([file, roots]) => withTypes(file, roots)),
    withTypes("js/generated/calls.ts", `${callMap} Fetching`, callMap),
    withTypes(
      "js/generated/codes.ts",
      "",
      `/** These codes describe a host, and come by the hundred. */\nexport const HOST_LIMITS: readonly string[] = ${JSON.stringify(hostLimits)};`,
    ),
    withTypes(
      "js/generated/surfaces.ts",
      "",
      `/** The surfaces are in the order of installation. */\nexport const SURFACES = ${JSON.stringify(surfaceFacts)} as const;`,
    ),
  ]);
}
