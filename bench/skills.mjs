// What a source of real size costs: `add`, `update` and `uninstall` of a folder of skills, and an idle `store sync`.

import assert from "node:assert/strict";
import { bin, compare, cpuOf, line, NODE_ALONE, reportPeak, runOnce, scratch } from "./measure.mjs";
import { SEVEN, writeSkills } from "./reference.mjs";

const box = scratch();
const changed = ({ stdout }) => assert.match(stdout, /changed [\d,]+ files?/i);
const unchanged = ({ stdout }) => assert.match(stdout, /nothing to do|changed nothing/i);

const READ_ALL = `const fs = require("node:fs");
for (const folder of process.argv.slice(1))
  for (const entry of fs.readdirSync(folder, { recursive: true, withFileTypes: true }))
    if (entry.isFile()) fs.readFileSync(entry.parentPath + "/" + entry.name);`;

/** These only read the same files, or only remove them, and so show the disk's share. */
function floorsOf([add, , update], source) {
  return [
    {
      name: "Node alone: read the source and the copies",
      args: ["-e", READ_ALL, source, box.projectDir],
      before: () => runOnce(box, add),
    },
    {
      name: "`rm -r` of the updated copies, against the add",
      command: "/bin/rm",
      args: ["-r", box.projectDir],
      before: () => runOnce(box, update),
      against: add,
      check: box.empty,
    },
  ];
}

// A connector may have 10,000 files, so the large case is as near to ten times the first as that allows.
for (const [count, runs, isBudgeted] of [
  [20, 7, false],
  [200, 15, true],
  [1200, 3, false],
]) {
  const budget = (most) => (isBudgeted ? most : undefined);
  const write = (version) => writeSkills(box, `source-${count}/skills`, count, version);
  const args = [bin, "add", `${box.dir}/source-${count}`, "--id", "acme", "--targets", SEVEN.join()];
  const add = { name: "Add", args, before: () => [box.empty(), write("1.0.0")], check: changed, most: budget(10) };
  const against = { against: add, check: changed, most: budget(2) };
  const cases = [
    add,
    { name: "The same again, nothing to do", args, check: unchanged, most: budget(4) },
    {
      name: "Update with all of it changed, against the add",
      args: [bin, "update"],
      before: () => write("2.0.0"),
      ...against,
    },
    { name: "Uninstall, against the add", args: [bin, "uninstall", "acme"], ...against },
  ];
  const floors = isBudgeted ? floorsOf(cases, `${box.dir}/source-${count}`) : [];
  compare(`${count} skills of 8 files each, into ${SEVEN.length} hosts`, box, runs, [NODE_ALONE, ...cases, ...floors]);
  for (const each of cases) reportPeak(box, each, budget(200));
}

console.log("\nAn idle `store sync`; the median CPU time of 5");
const sync = { name: "store sync", args: [bin, "store", "sync", "--targets", SEVEN.join()] };
let smallest;
for (const count of [100, 1000]) {
  box.empty();
  writeSkills(box, "home/.agents/skills", count);
  runOnce(box, { ...sync, check: changed });
  const ms = cpuOf(box, { ...sync, check: unchanged }, 5);
  smallest ??= ms;
  line(
    `${count} skills`,
    `${ms.toFixed(1).padStart(8)} ms ${(ms / smallest).toFixed(2).padStart(6)} ×`,
    ms / smallest,
    12,
  );
}
reportPeak(box, sync, 200);
